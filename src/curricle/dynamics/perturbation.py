"""Trajectories from given states, and how they recover from a push."""

from dataclasses import dataclass
from functools import partial

import jax
import numpy as np
from jax import Array, lax
from jax.tree_util import Partial
from numpy.typing import ArrayLike

from curricle.base import arrays
from curricle.base.arrays import Floats
from curricle.base.errors import InputError
from curricle.dynamics.descent import length
from curricle.dynamics.steps import Step
from curricle.dynamics.system import System, doubles


@dataclass(frozen=True, eq=False)
class Recovery:
    """How far pushed trajectories are from unpushed ones. Step 0 is the push."""

    sizes: Floats  # (sizes,)
    along: Floats  # (sizes, starts, steps + 1), the signed offset along the push
    distance: Floats  # likewise, the whole offset; a lasting shift of phase shows only here

    @property
    def remaining(self) -> Floats:
        """The mean share of each push that is left along its direction, (sizes, steps + 1)."""
        return self.along.mean(axis=1) / self.sizes[:, None]


def trajectories(
    step: Step, starts: ArrayLike, *, steps: int, inputs: ArrayLike | None = None
) -> Floats:
    """The states (n, steps + 1, units) from `starts` (n, units), which come first.

    With `inputs` (period, channels), which repeat, `step` is (h, x) -> h'.
    """
    starts = doubles("starts", starts, "starts", "units")
    return _paths(System.of(step, starts[0], inputs), starts, steps)


def recovery(
    step: Step,
    starts: ArrayLike,
    direction: ArrayLike,
    *,
    sizes: ArrayLike = (-1.0, 1.0),
    steps: int = 30,
    inputs: ArrayLike | None = None,
) -> Recovery:
    """Push each of `starts` (n, units) along `direction` (units,) by each length in `sizes`."""
    starts = doubles("starts", starts, "starts", "units")
    direction, sizes = doubles("direction", direction, "units"), doubles("sizes", sizes, "sizes")
    if direction.shape != starts[0].shape or not direction.any():
        raise InputError(f"direction must be {starts.shape[1]} values that are not all zero")
    if not sizes.all():
        raise InputError("sizes holds a zero, which is no push; leave it out")
    direction /= length(direction)
    system = System.of(step, starts[0], inputs)
    unpushed = _paths(system, starts, steps)
    along, distance = [], []
    for size in sizes:
        offsets = _paths(system, starts + size * direction, steps) - unpushed
        along.append(offsets @ direction)
        distance.append(length(offsets))
    return Recovery(sizes, np.array(along), np.array(distance))


def _paths(system: System, starts: Floats, steps: int) -> Floats:
    steps, inputs = arrays.count("steps", steps), system.inputs
    if inputs is not None:
        inputs = inputs[np.arange(steps) % len(inputs)]
    with jax.enable_x64(True):
        later = _roll(system.step, inputs, starts, steps)
    return np.concatenate([starts[:, None], later], axis=1)


@partial(jax.jit, static_argnames="steps")
def _roll(step: Partial, inputs: Array | None, starts: Array, steps: int) -> Array:
    def advance(state: Array, x: Array | None) -> tuple[Array, Array]:
        state = step(state) if x is None else step(state, x)
        return state, state

    return jax.vmap(lambda start: lax.scan(advance, start, inputs, length=steps)[1])(starts)
