"""Accuracy for tasks that rest for most of a trial, where silence would be right on most steps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from curricle.tasks.task import Batch


def after_waiting(right: NDArray[np.bool_], batch: Batch) -> NDArray[np.bool_]:
    """`right`, less the answers of a network that was not at rest on the last step it had to be."""
    waiting = np.asarray(batch.mask).any(axis=-1) & ~np.asarray(batch.scored)
    last = np.maximum.accumulate(np.where(waiting, np.arange(right.shape[1]), -1), axis=1)
    return right & (np.take_along_axis(right, last, axis=1) | (last < 0))


def resting_target(batch: Batch) -> NDArray[Any] | None:
    """The target with which all the sequences of a full batch begin, if there is one."""
    counted = np.asarray(batch.scored)
    first = batch.targets[np.arange(len(counted)), counted.argmax(axis=1)][counted.any(axis=1)]
    return first[0] if (first == first[0]).all() else None


def answer_steps(batch: Batch, rest: NDArray[Any]) -> NDArray[np.bool_]:
    """The steps of a full batch whose target is not `rest`.

    A no-go trial has none. It is scored on its last steps, as many as an answer usually takes.
    """
    counted = np.asarray(batch.scored)
    asked = counted & (batch.targets != rest).any(axis=-1)
    answered = asked.any(axis=1, keepdims=True)
    usual = max(1, round(asked.sum() / max(1, answered.sum())))
    steps_left = counted[:, ::-1].cumsum(axis=1)[:, ::-1]
    return np.where(answered, asked, counted & (steps_left <= usual))
