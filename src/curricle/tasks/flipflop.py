"""The n-bit flip-flop."""

from typing import Annotated

import numpy as np
from pydantic import Field

from curricle.base.settings import Fraction, Natural
from curricle.tasks.task import Batch, Task, by_position


class FlipFlop(Task):
    """Hold the sign of each channel's last pulse.

    Each channel gets a pulse of +1 or -1 on the first step, and then with `probability` per step.
    """

    kind = "flipflop"
    bits: Annotated[Natural, Field(le=32)] = 2
    probability: Fraction = 0.1

    @property
    def channels(self) -> tuple[str, ...]:
        return by_position(self.bits)

    @property
    def output_width(self) -> int:
        return self.bits

    def sample(self, rng: np.random.Generator, batch_size: int, steps: int) -> Batch:
        chance = rng.random((batch_size, self.bits, steps), np.float32)
        chance[..., 0] *= self.probability
        pulsed = chance < self.probability
        pulsed[..., 0] = True
        at = np.flatnonzero(pulsed)
        signs = np.where(chance.ravel()[at] < self.probability / 2, np.float32(-1), np.float32(1))
        held = signs.repeat(np.diff(at, append=chance.size)).reshape(chance.shape)
        state = ((held > 0) << np.arange(self.bits)[:, None]).sum(axis=1)
        pulses = np.where(pulsed, held, np.float32(0))
        return Batch(pulses.swapaxes(1, 2), held.swapaxes(1, 2), labels={"state": state})
