"""The paper's two tasks on a stream of noisy evidence: add it up, or keep time beside it."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curricle.base.settings import Natural, NonNegative
from curricle.tasks.task import Batch, Task, by_position


class _Evidence(Task):
    """Whole trials of `length` steps, back to back.

    Channel 0 is N(+-`mean`, `sigma`^2), with the sign drawn anew for each trial. Channel 1 is 1 on
    a trial's first step.
    """

    length: Natural
    mean: NonNegative = 0.3
    sigma: NonNegative = 0.6

    @property
    def channels(self) -> tuple[str, ...]:
        return by_position(2)

    @property
    def longest_trial(self) -> int:
        return self.length

    @abstractmethod
    def answer(self, stimuli: NDArray[Any]) -> NDArray[Any]:
        """The targets (..., length, outputs) for the stimuli (..., length) of whole trials."""

    def sample(self, rng: np.random.Generator, batch_size: int, steps: int) -> Batch:
        trials = (batch_size, steps // self.length)
        signs = np.where(rng.random(trials, np.float32) < 0.5, np.float32(-1), np.float32(1))
        sign = signs.repeat(self.length, axis=1)
        stimuli = self.sigma * rng.standard_normal(sign.shape, np.float32) + self.mean * sign
        trial, time = np.divmod(np.arange(sign.shape[1]), self.length)
        inputs = np.empty((*sign.shape, 2), np.float32)
        inputs[..., 0], inputs[..., 1] = stimuli, time == 0
        targets = self.answer(stimuli.reshape(*trials, self.length)).reshape(*sign.shape, -1)
        return Batch(inputs, targets, labels={"time": time, "trial": trial, "sign": sign})


class Integrate(_Evidence):
    """Report the sum of the evidence since the trial began, this step included."""

    kind = "integrate"

    @property
    def output_width(self) -> int:
        return 1

    def answer(self, stimuli: NDArray[Any]) -> NDArray[Any]:
        return stimuli.cumsum(axis=-1)[..., None]


class Count(_Evidence):
    """Ignore the evidence and report the cosine and sine of the phase of the trial."""

    kind = "count"

    @property
    def output_width(self) -> int:
        return 2

    def answer(self, stimuli: NDArray[Any]) -> NDArray[Any]:
        phase = 2 * np.pi * np.arange(self.length) / self.length
        circle = np.stack([np.cos(phase), np.sin(phase)], axis=-1).astype(np.float32)
        return np.tile(circle, (*stimuli.shape[:-1], 1, 1))
