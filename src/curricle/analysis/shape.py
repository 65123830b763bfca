"""The shape of a network's activity."""

from curricle import geometry
from curricle.analysis.subject import Row, Subject
from curricle.base.errors import InputError


def dimension(subject: Subject) -> Row:
    """The participation ratio, and the share of the variance in three PCs."""
    pca = geometry.pca(subject.rates, components=1)
    return {"participation_ratio": pca.participation_ratio, "in_3_pcs": pca.explained[:3].sum()}


def birdcage(subject: Subject) -> Row:
    """The birdcage score and its parts, for a task with timed trials and one output."""
    if subject.task.output_width != 1:
        raise InputError("a birdcage's bars carry one output, and this task has several")
    cage = geometry.birdcage(subject.rates, subject.label("time"), subject.targets)
    return {"is_birdcage": cage.is_birdcage, "score": cage.score, **cage.parts, "laps": cage.laps}


def phase_of(subject: Subject) -> geometry.Phase:
    """The population's phase, with a single output's direction removed."""
    remove = subject.targets if subject.task.output_width == 1 else None
    return geometry.phase(subject.rates, subject.label("time"), remove=remove)


def phase(subject: Subject) -> list[Row]:
    """The population's angle, in radians, at each time in the trial."""
    found = phase_of(subject)
    whole = {"turns": found.turns, "planarity": found.planarity, "locking": found.locking}
    return [{"time": time, "angle": angle, **whole} for time, angle in enumerate(found.angle)]
