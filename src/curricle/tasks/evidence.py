"""The paper's two tasks on a stream of noisy evidence: add it up, or keep time beside it."""

from abc import abstractmethod
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from curricle.base.settings import NonNegative, Number
from curricle.tasks.durations import Lasting, span
from curricle.tasks.task import Batch, Task, by_position, random_signs


class _Evidence(Task):
    """Trials of `length` steps, back to back.

    Channel 0 is N(+-`mean`, `sigma`^2), with the sign drawn anew for each trial. Channel 1 is 1 on
    a trial's first step. Trials of one length are all whole. If `length` is a range, they fill the
    sequence, which cuts the last one short.
    """

    length: Lasting
    mean: NonNegative = 0.3
    sigma: NonNegative = 0.6

    @property
    def channels(self) -> tuple[str, ...]:
        return by_position(2)

    @property
    def longest_trial(self) -> int:
        return span(self.length)[1]

    @abstractmethod
    def answer(self, stimuli: NDArray[Any], time: NDArray[Any]) -> NDArray[Any]:
        """The targets for stimuli (sequences, steps), given each step's time in its trial."""

    def cues(self, time: NDArray[Any]) -> NDArray[Any] | int:
        return time == 0

    def sample(self, rng: np.random.Generator, batch_size: int, steps: int) -> Batch:
        if isinstance(self.length, int):
            sign = random_signs(rng, (batch_size, steps // self.length)).repeat(self.length, axis=1)
            trial, time = np.divmod(np.arange(sign.shape[1]), self.length)
        else:
            sign, trial, time = _uneven_trials(rng, batch_size, steps, *self.length)
        stimuli = self.sigma * rng.standard_normal(sign.shape, np.float32) + self.mean * sign
        inputs = np.empty((*sign.shape, 2), np.float32)
        inputs[..., 0], inputs[..., 1] = stimuli, self.cues(time)
        labels = {"time": time, "trial": trial, "sign": sign}
        return Batch(inputs, self.answer(stimuli, time), labels=labels)


def _uneven_trials(
    rng: np.random.Generator, batch_size: int, steps: int, shortest: int, longest: int
) -> tuple[NDArray[Any], ...]:
    """Each step's sign, trial and time in that trial, as (sequences, steps)."""
    trials = (batch_size, -(-steps // shortest))
    ends = np.minimum(rng.integers(shortest, longest + 1, trials).cumsum(axis=1), steps)
    lengths = np.diff(ends, prepend=0)
    sign, trial, start = (
        np.broadcast_to(each, trials).repeat(lengths.ravel()).reshape(batch_size, steps)
        for each in (random_signs(rng, trials), np.arange(trials[1]), ends - lengths)
    )
    return sign, trial, np.arange(steps) - start


class Integrate(_Evidence):
    """Report the sum of the evidence since the trial began, this step included."""

    kind = "integrate"

    @property
    def output_width(self) -> int:
        return 1

    def answer(self, stimuli: NDArray[Any], time: NDArray[Any]) -> NDArray[Any]:
        if isinstance(self.length, int):
            return stimuli.reshape(-1, self.length).cumsum(axis=1).reshape(*stimuli.shape, 1)
        running = stimuli.cumsum(dtype=float)
        before_trial = (running - stimuli.ravel())[np.arange(running.size) - time.ravel()]
        return (running - before_trial).astype(np.float32).reshape(*stimuli.shape, 1)


class Count(_Evidence):
    """Ignore the evidence and report the cosine and sine of the phase of the trial.

    The phase turns once in `period` steps, by default the longest trial, and each cue resets it.
    With `cue` off nothing marks a trial, so the phase runs on from the start of the sequence.
    """

    kind = "count"
    period: Annotated[Number, Field(gt=1)] | None = None
    cue: bool = True

    @property
    def output_width(self) -> int:
        return 2

    def cues(self, time: NDArray[Any]) -> NDArray[Any] | int:
        return super().cues(time) if self.cue else 0

    def answer(self, stimuli: NDArray[Any], time: NDArray[Any]) -> NDArray[Any]:
        steps = np.arange(self.longest_trial if self.cue else stimuli.shape[1])
        phase = 2 * np.pi * steps / (self.period or self.longest_trial)
        circle = np.stack([np.cos(phase), np.sin(phase)], axis=-1).astype(np.float32)
        targets = np.empty((*stimuli.shape, 2), np.float32)
        targets[:] = circle.take(time, axis=0) if self.cue else circle
        return targets
