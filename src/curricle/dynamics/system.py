"""A map h -> h' with its Jacobian, orbits and tangent dynamics: NumPy in, NumPy out.

Every compiled function has one shape per network, so a population compiles each of them once.
"""

from dataclasses import dataclass
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.tree_util import Partial
from numpy.typing import ArrayLike

from curricle.base import arrays
from curricle.base.arrays import Floats
from curricle.dynamics.steps import Step, promoted

CHUNK = 128  # states, or steps, in one compiled call


def doubles(name: str, values: ArrayLike, *axes: str) -> Floats:
    """A checked float64 copy of `values`."""
    return arrays.finite(name, values, *axes).astype(np.float64)


@dataclass(frozen=True, eq=False)
class System:
    """An autonomous map. Under a periodic input, it is the map over one whole period."""

    step: Partial
    inputs: Floats | None = None

    @classmethod
    def of(cls, step: Step, state: Floats, inputs: ArrayLike | None = None) -> Self:
        if inputs is None:
            return cls(promoted(step, state))
        inputs = doubles("inputs", inputs, "steps", "channels")
        return cls(promoted(step, state, inputs[0]), inputs)

    @property
    def stride(self) -> int:
        """The steps in one application of the map."""
        return 1 if self.inputs is None else len(self.inputs)

    def velocity(self, states: Floats) -> Floats:
        """F(h) - h for one state (units,) or many (n, units)."""
        if states.ndim == 1:
            return self._run(_velocity, states)
        padded = np.resize(states, (len(states) + -len(states) % CHUNK, states.shape[1]))
        parts = padded.reshape(-1, CHUNK, states.shape[1])
        return np.concatenate([self._run(_velocities, part) for part in parts])[: len(states)]

    def jacobian(self, state: Floats) -> Floats:
        """dF/dh, as (to, from)."""
        return self._run(_jacobian, state)

    def repeated(self, state: Floats, times: int) -> tuple[Floats, Floats]:
        """The state after `times` applications, and its Jacobian."""
        return self._run(_repeated, state, times)

    def orbit(self, state: Floats, length: int) -> Floats:
        """The next `length` states."""
        states = np.empty((length, len(state)))
        for start in range(0, length, CHUNK):
            part = self._run(_orbit, state)
            states[start : start + CHUNK], state = part[: length - start], part[-1]
        return states

    def every_step(self, states: Floats) -> Floats:
        """Successive states of the map, with the steps between them put back."""
        if self.inputs is None:
            return states
        return np.concatenate([self._run(_within_period, state) for state in states])

    def stretch(self, state: Floats, frame: Floats, every: int) -> tuple[Floats, ...]:
        """Carry a frame (k, units) through CHUNK applications, with a QR `every` so many steps.

        Returns the state, the frame, each vector's log growth, and the most by which the strongest
        direction outgrew the weakest between two QRs.
        """
        return self._run(_stretch, state, frame, every)

    def _run(self, compiled: Step, *arguments: Any) -> Any:
        with jax.enable_x64(True):
            result = compiled(self.step, self.inputs, *arguments)
        return tuple(map(np.asarray, result)) if isinstance(result, tuple) else np.asarray(result)


def _advance(step: Partial, inputs: Array | None, state: Array) -> Array:
    if inputs is None:
        return step(state)
    return lax.scan(lambda h, x: (step(h, x), None), state, inputs)[0]


@jax.jit
def _velocity(step: Partial, inputs: Array | None, state: Array) -> Array:
    return _advance(step, inputs, state) - state


_velocities = jax.jit(jax.vmap(_velocity, (None, None, 0)))
_jacobian = jax.jit(jax.jacfwd(_advance, 2))


def _push(step: Step, state: Array, vectors: Array) -> tuple[Array, Array]:
    state, linear = jax.linearize(step, state)
    return state, jax.vmap(linear)(vectors)


@jax.jit
def _repeated(step: Partial, inputs: Array | None, state: Array, times: int) -> tuple[Array, Array]:
    advance = Partial(_advance, step, inputs)
    start = state, jnp.eye(len(state))
    state, columns = lax.fori_loop(0, times, lambda _, carry: _push(advance, *carry), start)
    return state, columns.T


@jax.jit
def _orbit(step: Partial, inputs: Array | None, state: Array) -> Array:
    return lax.scan(lambda h, _: (_advance(step, inputs, h),) * 2, state, length=CHUNK)[1]


@jax.jit
def _within_period(step: Partial, inputs: Array, state: Array) -> Array:
    return lax.scan(lambda h, x: (step(h, x), h), state, inputs)[1]


@jax.jit
def _stretch(
    step: Partial, inputs: Array | None, state: Array, frame: Array, every: int
) -> tuple[Array, Array, Array, Array]:
    def orthonormalised(vectors: Array, growth: Array, spread: Array) -> tuple[Array, ...]:
        q, r = jnp.linalg.qr(vectors.T)
        sizes = abs(jnp.diag(r))
        return q.T, growth + jnp.log(sizes), jnp.maximum(spread, abs(r).max() / sizes.min())

    def one_step(time: Array, carry: Any) -> Any:
        state, vectors, *totals = carry
        driven = step if inputs is None else lambda h: step(h, inputs[time % len(inputs)])
        state, vectors = _push(driven, state, vectors)
        due = (time + 1) % every == 0
        return state, *lax.cond(due, orthonormalised, lambda *same: same, vectors, *totals)

    start = state, frame, jnp.zeros(len(frame)), jnp.ones(())
    return lax.fori_loop(0, CHUNK * (1 if inputs is None else len(inputs)), one_step, start)
