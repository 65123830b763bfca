"""Whether a stretch of orbit is on its way to a fixed point or a periodic orbit."""

import numpy as np
import scipy.linalg

from curricle.base.arrays import Floats
from curricle.dynamics.descent import length
from curricle.dynamics.outcome import Attractor
from curricle.dynamics.points import Complexes, largest_first
from curricle.dynamics.spectra import strongest_frequency
from curricle.dynamics.system import System

_LONGEST_GUESS = 64  # a longer period is tried only once the orbit has all but closed
_LONGEST = 2048


def as_cycle(system: System, window: Floats) -> Attractor | None:
    """The fixed point or periodic orbit that `window` (steps, units) has reached or will reach."""
    size = max(1.0, float(length(window[-1])))
    for period in _likely_periods(window, size):
        if (state := _close(system, window[-1], period, size)) is None:
            continue
        orbit = np.vstack([state, system.orbit(state, period)])
        least = 1 + int(np.argmax(length(orbit[1:] - state) <= 1e-7 * size))
        if (multipliers := _multipliers_if_reached(system, window, state, least, size)) is None:
            continue
        states = system.every_step(orbit[:least])
        return Attractor(
            "fixed point" if len(states) == 1 else "periodic orbit",
            states,
            period=len(states),
            multipliers=multipliers,
            rotation_number=strongest_frequency(states) if len(states) > 1 else None,
            exponent=float(np.log(abs(multipliers[0])) / len(states)),
        )
    return None


def _likely_periods(window: Floats, size: float) -> list[int]:
    """1, the first near return, and the first exact one."""
    recent = window[-min(len(window) // 2, _LONGEST) - 1 :]
    gaps = length(recent[-2::-1] - recent[-1])
    near = np.flatnonzero(gaps[:_LONGEST_GUESS] < 0.05 * gaps[:_LONGEST_GUESS].max())
    exact = np.flatnonzero(gaps < 1e-7 * size)
    return sorted({1, *(int(lag) + 1 for lag in (*near[:1], *exact[:1]))})


def _close(system: System, state: Floats, period: int, size: float) -> Floats | None:
    """Newton's method on F^period(h) = h, given up as soon as it loses ground."""
    last = np.inf
    for _ in range(10):
        image, monodromy = system.repeated(state, period)
        gap = length(image - state)
        if gap <= 1e-13 * size * period:
            return state
        if not gap < last:
            break
        last = gap
        # The shift keeps a multiplier of exactly 1 from making the system singular.
        state = state + np.linalg.solve((1 + 1e-13) * np.eye(len(state)) - monodromy, image - state)
    return None


def _multipliers_if_reached(
    system: System, window: Floats, state: Floats, period: int, size: float
) -> Complexes | None:
    """The cycle's multipliers, if the orbit is on it or closes in as its linearisation says."""
    monodromy = system.repeated(state, period)[1]
    offsets = window[::-period] - state  # latest first
    distance, periods = length(offsets[0]), len(offsets) // 2
    arrived = distance <= 1e-8 * size
    error = 0.0
    if not arrived:
        error = length(np.linalg.matrix_power(monodromy, periods) @ offsets[periods] - offsets[0])
    if not (error <= 0.1 * distance and np.isfinite(monodromy).all()):
        return None
    multipliers = scipy.linalg.eigvals(monodromy)
    radius = abs(multipliers).max()
    if arrived:  # an orbit that only passes an unstable cycle is not at rest
        at_rest = length(offsets[:periods] - offsets[0]).max() <= 1e-14 * length(window[-1])
        reached = radius <= 1 + 1e-12 or at_rest
    else:
        reached = radius < 1 - 1e-12 and error < 0.1 * (1 - radius**periods) * distance
    return multipliers[largest_first(multipliers)] if reached else None
