"""What training changed: the scores, the weights and the representation."""

from typing import Any

import numpy as np

from curricle import rank as ranks
from curricle import similarity as measures
from curricle.analysis.subject import Row, Subject
from curricle.base.errors import InputError, suggest
from curricle.tasks import Task

_MATRICES = {"recurrent": "w_rec", "input": "w_in", "readout": "w_out"}


def scores(subject: Subject, *, on: Task | None = None, steps: int | None = None) -> Row:
    """Loss and accuracy on unseen sequences of the stage's task, or `on` another."""
    found = subject.network.evaluate(on or subject.task, steps=steps or subject.lesson.steps)
    return {"loss": found.loss, "accuracy": found.accuracy}


def forgetting(subject: Subject) -> list[Row]:
    """The scores on each earlier task as the stage began, at each snapshot, and as it ended."""
    *past, now = subject.history
    # An intervention repeats the task before it, which keeps the name that it was trained under.
    first = {lesson.task.fingerprint(): lesson for lesson in reversed(past)}
    # An intervention takes no updates, so both of its ends are at update 0.
    later = [moment for moment in now.networks.items() if moment[0]] or [(0, now.final)]
    rows = []
    for earlier in reversed(first.values()):
        for update, network in [(0, now.start), *later]:
            found = network.with_head(earlier.final.head).evaluate(
                earlier.task, steps=earlier.steps
            )
            named = {"earlier_task": earlier.name, "update": update}
            rows.append(named | {"loss": found.loss, "accuracy": found.accuracy})
    return rows


def _change(subject: Subject, weights: str, since: int) -> dict[str, Any]:
    """The arguments that `curricle.rank` takes."""
    if weights not in _MATRICES:
        raise InputError(f"weights: {weights!r} is unknown; {suggest(weights, _MATRICES)}")
    name, network = _MATRICES[weights], subject.network

    def loss(matrix: Any) -> float:
        return network.with_weights(**{name: matrix}).score(subject.task, subject.batch).loss

    return {
        "before": getattr(subject.before(since), name),
        "after": getattr(network, name),
        "loss": loss,
        "threshold": subject.lesson.threshold,
        "converged": subject.lesson.converged,
    }


def rank(
    subject: Subject, *, weights: str = "recurrent", since: int = -1, rule: Any = "solved"
) -> Row:
    """The least rank that keeps the task solved, of the change since a stage began.

    `rank` counts from the start of stage `since`, by default this one, and `total_rank` from
    initialisation. Both are missing for a network that did not converge.
    """
    own = ranks.minimum_rank(**_change(subject, weights, since), rule=rule)
    if since % len(subject.history) == 0:
        return {"rank": own, "total_rank": own}
    return {
        "rank": own,
        "total_rank": ranks.minimum_rank(**_change(subject, weights, 0), rule=rule),
    }


def rank_curve(subject: Subject, *, weights: str = "recurrent", since: int = -1) -> list[Row]:
    """The loss with that change cut to each rank, from 0."""
    curve = ranks.rank_curve(**_change(subject, weights, since))
    values = np.append(np.nan, curve.singular_values)
    return [
        {"rank": k, "loss": loss, "singular_value": values[k], "solved": loss <= curve.limit}
        for k, loss in enumerate(curve.losses)
    ]


def similarity(subject: Subject, *, since: int = -1) -> Row:
    """Activity as stage `since` began against activity now, on this stage's inputs."""
    earlier, shared = subject.simulate(subject.before(since)), subject.settled.all(axis=0)
    pair = (earlier.rates[subject.settled].astype(float), subject.rates)
    paths = (earlier.rates[:, shared], subject.run.rates[:, shared])
    components = min(3, subject.network.units)
    return {
        "cka": measures.cka(*pair),
        "procrustes_distance": measures.procrustes_distance(*pair),
        "svcca_similarity": measures.svcca_similarity(*pair),
        "pc_similarity": _unless_flat(measures.pc_similarity, pair, components),
        "subspace_overlap": _unless_flat(measures.subspace_overlap, pair, components),
        "trajectory_distance": measures.trajectory_distances(*paths).mean,
        "dynamics_distance": measures.dynamics_distance(*paths),
    }


def _unless_flat(measure: Any, pair: tuple[Any, Any], components: int) -> float | None:
    """Activity with too few dimensions has no third PC, but the other measures still stand."""
    try:
        return measure(*pair, components=components)
    except InputError:
        return None
