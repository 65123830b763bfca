"""Losses, written once for NumPy and JAX, and the scores of a set of outputs."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curricle.tasks.task import Batch, Task

_EXCLUDED_LOGIT = -1e30
_MOST_CONSTANTS = 16


class Scores(NamedTuple):
    """Over all sequences, and for the worst member of a mixture (else the same again)."""

    loss: float
    accuracy: float
    worst_loss: float
    worst_accuracy: float


def weighted_errors(objective: str, outputs: Any, targets: Any, mask: Any) -> tuple[Any, Any]:
    """Weighted errors and their weights. The loss is the ratio of their sums.

    Under the cross-entropy a masked output takes no part in the softmax.
    """
    if objective == "mse":
        return mask * (outputs - targets) ** 2, mask
    xp = outputs.__array_namespace__()
    logits = xp.where(mask > 0, outputs, _EXCLUDED_LOGIT)
    logits = logits - xp.max(logits, axis=-1, keepdims=True)
    surprise = xp.log(xp.sum(xp.exp(logits), axis=-1, keepdims=True)) - logits
    return mask * targets * surprise, mask * targets


def score(task: Task, batch: Batch, outputs: NDArray[Any]) -> Scores:
    """Score outputs (sequences, steps, outputs) on a full batch."""
    scored = np.asarray(batch.scored)
    with np.errstate(all="ignore"):  # a diverged network scores NaN
        errors, weights = weighted_errors(task.objective, outputs, batch.targets, batch.mask)
        parts = (errors, weights, task.correct(outputs, batch) & scored, scored)
        sums = np.array([part.reshape(len(part), -1).sum(axis=1, dtype=float) for part in parts])
        members = batch.labels["task"][:, 0] if "task" in batch.labels else np.zeros(len(outputs))
        each = np.array([sums[:, members == member].sum(axis=1) for member in np.unique(members)])
        error, weight, right, asked = each.T
        return Scores(
            float(error.sum() / weight.sum()),
            float(right.sum() / asked.sum()),
            float((error / weight).max()),
            float((right / asked).min()),
        )


def constant_scores(task: Task, batch: Batch) -> list[Scores]:
    """The scores of silence, of the constant with the least loss, and of the commonest answers."""
    width, mask = batch.targets.shape[-1], np.asarray(batch.mask)
    mean = (mask * batch.targets).sum(axis=(0, 1)) / np.maximum(mask.sum(axis=(0, 1)), 1e-30)
    asked = batch.targets[np.asarray(batch.scored)]
    answers, counts = np.unique(asked[:: 1 + len(asked) // 1000], axis=0, return_counts=True)
    constants = np.vstack([mean, answers[np.argsort(-counts)[:_MOST_CONSTANTS]]])
    if task.objective != "mse":
        constants = np.log(np.maximum(constants, 1e-30))
    return [
        score(task, batch, np.broadcast_to(constant, batch.targets.shape))
        for constant in (np.zeros(width), *constants)
    ]
