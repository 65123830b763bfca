"""Tasks with one trial a sequence: watch, wait for the go cue, answer."""

from abc import abstractmethod
from enum import IntEnum
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curricle.base.settings import NonNegative
from curricle.tasks.answers import after_waiting
from curricle.tasks.durations import Duration, Lasting, span
from curricle.tasks.task import Batch, Task


class Period(IntEnum):
    """The values of the label `period`, in their order in a trial. A task may lack some."""

    FIXATION = 0
    STIMULUS = 1
    DELAY = 2
    PROBE = 3
    REACTION = 4
    RESPONSE = 5
    PADDING = 6


# Waiting takes most of a trial, so each step of it weighs less than a step of the answer.
_LOSS_WEIGHTS = np.array([0.2, 0.2, 0.2, 0.2, 0, 1, 0], np.float32)
GO = slice(Period.REACTION, Period.PADDING)


class Plan(NamedTuple):
    """What the trials of a batch ask for.

    Attributes:
        answers: The target of the response period, (outputs, trials).
        labels: A value for each trial, by name.
        rest: The target before it, one value or (outputs, 1, 1).
    """

    answers: NDArray[Any]
    labels: dict[str, NDArray[Any]]
    rest: NDArray[Any] | float = 0.0


class TrialTask(Task):
    """The channel `go` is 1 in the reaction period, which is free of loss, and in the response.

    Each period lasts as long as the option of its name says. Only the response is scored, and it
    is wrong if the network was not still at rest just before the cue.
    """

    senses: ClassVar[tuple[str, ...]]  # the channels that carry a stimulus, and so noise
    shown: ClassVar[tuple[Period, ...]] = (Period.STIMULUS, Period.PROBE)

    fixation: Duration = (3, 8)
    reaction: Duration = 2
    response: Lasting = 5
    noise: NonNegative = 0.1

    @abstractmethod
    def plan(self, rng: np.random.Generator, levels: NDArray[Any]) -> Plan:
        """Draw trials, and write their inputs into `levels` (channels but go, trials, periods)."""

    @property
    def channels(self) -> tuple[str, ...]:
        return ("go", *self.senses)

    @cached_property
    def _spans(self) -> tuple[tuple[int, int], ...]:
        return tuple(span(getattr(self, period.name.lower(), 0)) for period in Period)

    @property
    def longest_trial(self) -> int:
        return sum(longest for _, longest in self._spans)

    @property
    def default_criterion(self) -> dict[str, Any]:
        return {"accuracy": 0.9, "epochs": 3}

    def matches(self, outputs: NDArray[Any], batch: Batch) -> NDArray[np.bool_]:
        """Whether each step's outputs are near enough to its targets."""
        return super().correct(outputs, batch)

    def correct(self, outputs: NDArray[Any], batch: Batch) -> NDArray[np.bool_]:
        return after_waiting(self.matches(outputs, batch), batch)

    def sample(self, rng: np.random.Generator, batch_size: int, steps: int) -> Batch:
        shape, width = (batch_size, self.longest_trial), len(self.channels)
        shortest, longest = np.array(self._spans).T
        lengths = shortest + (rng.random((batch_size, len(Period))) * (longest - shortest + 1))
        lengths = lengths.astype(np.intp)
        lengths[:, Period.PADDING] = shape[1] - lengths.sum(axis=1)

        # All but the noise is constant within a period: fill one table, and stretch it in time.
        table = np.zeros((width + self.output_width + 3, *lengths.shape), np.float32)
        plan = self.plan(rng, table[1:width])
        table[0, :, GO] = 1
        table[width:-3] = plan.rest
        table[width:-3, :, Period.RESPONSE] = plan.answers
        table[-3, :, self.shown] = self.noise
        table[-2], table[-1] = _LOSS_WEIGHTS, np.arange(len(Period))
        rows = table.reshape(len(table), -1).repeat(lengths.ravel(), axis=1).reshape(-1, *shape)
        inputs, targets, (noise, mask, period) = rows[:width], rows[width:-3], rows[-3:]

        noisy = np.flatnonzero(noise > 0)
        for sense in inputs[1 : 1 + len(self.senses)]:
            sense.ravel()[noisy] += self.noise * rng.standard_normal(len(noisy), np.float32)
        labels = {name: label[:, None] for name, label in plan.labels.items()}
        return Batch(
            inputs.transpose(1, 2, 0),
            targets.transpose(1, 2, 0),
            mask[..., None],
            scored=period == Period.RESPONSE.value,
            labels={"time": np.arange(shape[1]), "period": period.astype(int), **labels},
        )
