"""Cheap measures of how ready a network is for a task that it has yet to train on."""

import numpy as np

from curricle.analysis.subject import Row, Subject
from curricle.networks import Simulation

# Without it the fit leans on directions too faint for any trained readout to use.
_RIDGE = 1e-3


def readout_error(run: Simulation) -> float:
    """The share of the targets' variance that a linear readout of the rates leaves unexplained.

    It is a ridge regression, weighted by the loss mask, fitted on half of the sequences and scored
    on the others.
    """
    weights = np.where(run.settled, run.mask.mean(axis=-1), 0)
    first_half = np.arange(len(weights))[:, None] < len(weights) // 2
    (rates, targets, share), (new_rates, new_targets, new_share) = (
        (run.rates[steps].astype(float), run.targets[steps], weights[steps] / weights[steps].sum())
        for steps in ((weights > 0) & first_half, (weights > 0) & ~first_half)
    )
    centre, offset = share @ rates, share @ targets
    weighted = (rates - centre).T * share
    gram = weighted @ (rates - centre) + _RIDGE * np.eye(len(centre))
    readout = np.linalg.solve(gram, weighted @ (targets - offset))
    missed = new_targets - offset - (new_rates - centre) @ readout
    return float((new_share @ missed**2).sum() / (new_share @ (new_targets - offset) ** 2).sum())


def readiness(subject: Subject) -> Row:
    """The network as the subject's stage began, on that stage's task."""
    start, initial = subject.lesson.start, subject.history[0].start
    run = subject.simulate(start)
    return {
        "readout_error": readout_error(run),
        "activity": float(run.rates[run.settled].var(axis=0).mean()),
        "weight_change": float(np.linalg.norm(start.w_rec - initial.w_rec)),
    }
