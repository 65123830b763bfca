"""Sine generation, after Sussillo and Barak (2013)."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from curricle.base.errors import InputError
from curricle.base.settings import NonNegative
from curricle.tasks.durations import Duration, Lasting, span
from curricle.tasks.task import Batch
from curricle.tasks.trials import GO, Period, Plan, TrialTask

# The period at which the input is 1. It is fixed so that a level means the same in every stage.
_UNIT_CYCLE = 10


class Sine(TrialTask):
    """From the go cue on, produce a sine wave whose frequency a constant input sets.

    The wave is sin(2 pi t / T), with t = 1 on the cue's first step and T uniform over `cycle`. The
    input is 10 / T.
    """

    kind = "sine"
    senses = ("frequency",)
    shown = (Period.REACTION, Period.RESPONSE)
    reaction: Duration = 0
    response: Lasting = 32
    noise: NonNegative = 0.0
    cycle: Lasting = (10, 20)

    @model_validator(mode="after")
    def _check_cycle(self) -> Self:
        if span(self.cycle)[0] < 3:
            raise InputError("a shorter wave is zero on every step; make cycle at least 3")
        return self

    @property
    def output_width(self) -> int:
        return 1

    @property
    def default_criterion(self) -> dict[str, Any]:
        return {"below": 0.05, "epochs": 3}

    def plan(self, rng: np.random.Generator, levels: NDArray[Any]) -> Plan:
        cycle = rng.uniform(*span(self.cycle), levels.shape[1:2])
        levels[0, :, GO] = _UNIT_CYCLE / cycle[:, None]
        return Plan(np.ones((1, len(cycle))), {"cycle": cycle})

    def sample(self, rng: np.random.Generator, batch_size: int, steps: int) -> Batch:
        batch = super().sample(rng, batch_size, steps)
        speed = (2 * np.pi / batch.labels["cycle"]).astype(np.float32)
        batch.targets[..., 0] *= np.sin(speed * batch.inputs[..., 0].cumsum(axis=1))
        return batch
