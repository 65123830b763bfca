"""Levenberg-Marquardt descent on the speed |F(h) - h| of one state."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import cdist

from curricle.base.arrays import Floats
from curricle.dynamics.system import System

_ROUNDING = 8 * np.finfo(np.float64).eps


def length(vectors: Floats) -> Any:
    """Euclidean length along the last axis."""
    return np.sqrt(np.vecdot(vectors, vectors))


def spread_out(states: Floats, count: int, *, apart: float = 0.0) -> list[int]:
    """Up to `count` rows, more than `apart` apart, each the farthest from those before it."""
    chosen = [0]
    distance = cdist(states[:1], states)[0]
    while len(chosen) < count and distance.max() > apart:
        chosen.append(int(distance.argmax()))
        distance = np.minimum(distance, cdist(states[chosen[-1:]], states)[0])
    return chosen


@dataclass(frozen=True, eq=False)
class Landscape:
    """The speed of a map, with the yardsticks that the starts give for "near" and "slow"."""

    system: System
    scale: float  # the starts' root-mean-square distance from their mean
    rate: float  # the root-mean-square singular value of J - I
    slow_rate: float
    tolerance: float

    @classmethod
    def around(cls, system: System, starts: Floats, slow: float, tolerance: float) -> Self:
        centre = starts.mean(axis=0)
        size = float(length(centre))
        scale = float(np.sqrt(np.mean(length(starts - centre) ** 2)))
        if scale <= 1e-3 * size or not scale:  # one state, in effect
            scale = size or 1.0
        identity = np.eye(len(centre))
        slopes = [system.jacobian(state) - identity for state in starts[:: -(-len(starts) // 8)]]
        rates = [np.linalg.norm(slope) / np.sqrt(len(centre)) for slope in slopes]
        rate = float(np.median([rate for rate in rates if 1e-12 < rate < np.inf] or [1.0]))
        return cls(system, scale, rate, slow * rate, tolerance)

    @property
    def slow_speed(self) -> float:
        return self.slow_rate * self.scale

    def slope(self, state: Floats) -> Floats:
        """J - I, the Jacobian of the velocity."""
        slope = self.system.jacobian(state).copy()
        slope.flat[:: len(state) + 1] -= 1
        return slope

    def is_fixed(self, states: Floats, velocities: Floats) -> np.ndarray:
        return length(velocities) <= np.maximum(self.tolerance, _ROUNDING * length(states))

    def is_flat(self, slope: Floats, rate: float) -> bool:
        """Whether the velocity changes by less than `rate` per unit length in some direction."""
        return _factor(slope.T @ slope, -(rate**2)) is None

    def descend(
        self, state: Floats, velocity: Floats, *, least_damping: float = 0.0
    ) -> Iterator[tuple[Floats, Floats]]:
        """Ever slower states with their velocities, to a fixed point or a minimum of the speed.

        Each step solves (A'A + damping I) d = -A'v, with A = J - I. Directions in which A is
        smaller than the root of `least_damping` are left almost as they were.
        """
        floor = max(least_damping, 1e-15 * self.rate**2)
        damping = max(floor, 1e-3 * self.rate**2)
        while np.isfinite(velocity).all() and not self.is_fixed(state, velocity):
            slope = self.slope(state)
            normal, gradient, cost = slope.T @ slope, slope.T @ velocity, velocity @ velocity
            for _ in range(16):
                if (factor := _factor(normal, damping)) is not None:
                    move = -lapack.dpotrs(factor, gradient)[0]
                    trial = self.system.velocity(state + move)
                    if (gain := cost - trial @ trial) > 0:
                        break
                damping *= 5
            else:
                return
            agreement = gain / (move @ (damping * move - gradient))
            damping = max(floor, damping * max(0.05, 1 - (2 * agreement - 1) ** 3))
            state, velocity = state + move, trial
            yield state, velocity
            # Only a slow minimum is reported, so only that is worth locating well.
            if gain < (1e-9 if cost < self.slow_speed**2 else 1e-4) * cost:
                return


def _factor(normal: Floats, shift: float) -> Floats | None:
    """The Cholesky factor of normal + shift I, if that is positive definite."""
    shifted = normal.copy()
    shifted.flat[:: len(normal) + 1] += shift
    factor, failed = lapack.dpotrf(shifted.T, clean=False, overwrite_a=True)
    return None if failed else factor
