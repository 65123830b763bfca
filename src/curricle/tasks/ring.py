"""Respond toward a direction or away from it, after Yang et al. (2019) and Driscoll et al. (2024).

The four tasks have the same inputs and share one readout, so only a rule tells pro from anti.
"""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from curricle.tasks.durations import Duration
from curricle.tasks.task import TOLERANCE, Batch
from curricle.tasks.trials import Period, Plan, TrialTask

_LARGEST_ERROR = np.pi / 10


class _Ring(TrialTask):
    """Stimulus and answer are the cosine and sine of a uniformly drawn angle."""

    senses = ("cos", "sin")
    toward: ClassVar[bool] = True

    @property
    def output_width(self) -> int:
        return 2

    @property
    def readout_kind(self) -> str:
        return "ring:2"

    def plan(self, rng: np.random.Generator, levels: NDArray[Any]) -> Plan:
        angle = rng.uniform(0, 2 * np.pi, levels.shape[1:2])
        direction = np.array([np.cos(angle), np.sin(angle)])
        levels[:, :, self.shown] = direction[..., None]
        return Plan(direction if self.toward else -direction, {"angle": angle})

    def matches(self, outputs: NDArray[Any], batch: Batch) -> NDArray[np.bool_]:
        """An output longer than the tolerance is an answer, and right if within 18 degrees."""
        length = np.hypot(outputs[..., 0], outputs[..., 1])
        along = np.einsum("sto,sto->st", outputs, batch.targets)
        aimed = (length > TOLERANCE) & (along > length * np.cos(_LARGEST_ERROR))
        return np.where(batch.scored, aimed, length < TOLERANCE)


class DelayPro(_Ring):
    """At the go cue, point toward a stimulus that stays on."""

    kind = "delay_pro"
    shown = (Period.STIMULUS, Period.REACTION, Period.RESPONSE)
    stimulus: Duration = (10, 30)


class DelayAnti(DelayPro):
    """At the go cue, point away from a stimulus that stays on."""

    kind = "delay_anti"
    toward = False


class MemoryPro(_Ring):
    """After a delay, point toward where a stimulus was."""

    kind = "memory_pro"
    shown = (Period.STIMULUS,)
    stimulus: Duration = (5, 10)
    delay: Duration = (5, 20)


class MemoryAnti(MemoryPro):
    """After a delay, point away from where a stimulus was."""

    kind = "memory_anti"
    toward = False
