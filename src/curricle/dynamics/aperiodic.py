"""Whether a stretch of orbit that does not repeat lies on an invariant circle, or is chaotic."""

from itertools import islice

import numpy as np
from scipy.spatial.distance import cdist

from curricle.base.arrays import Floats
from curricle.dynamics.descent import length
from curricle.dynamics.lyapunov import log_growth
from curricle.dynamics.outcome import Attractor
from curricle.dynamics.spectra import bump, strongest_frequency, turning_rate
from curricle.dynamics.system import CHUNK, System

_KEPT = 2048  # states in the result
_CHAOS_STEPS = 4096


def last_stretch(system: System, window: Floats) -> Floats:
    """The states that stand for an orbit that does not repeat."""
    return system.every_step(window[-max(CHUNK, _KEPT // system.stride) :].copy())


def as_circle(system: System, window: Floats) -> Attractor | None:
    """The invariant circle, if the states in order of phase draw a closed curve that stays put."""
    centred = window - window.mean(axis=0)
    radius = np.sqrt(np.mean(length(centred) ** 2))
    if window.shape[1] < 2 or radius <= 1e-7 * max(1.0, length(window[-1])):
        return None
    rate = turning_rate(window)
    # Near a rational rate the orbit lingers on a few arcs, so each half must get all the way round.
    halves = np.array_split(window, 2)
    if any(_widest_gap(half, rate) > 0.4 * radius for half in halves):
        return None
    if any(abs(turning_rate(half) - rate) > 2e-5 for half in halves):
        return None
    gap = _widest_gap(window, rate) / radius
    if not (gap < 0.2 and (_attracts(system, window) or (gap < 0.02 and _is_steady(centred)))):
        return None
    states = last_stretch(system, window)
    return Attractor(
        "invariant circle", states, rotation_number=_per_step(rate, states, system), exponent=0.0
    )


def are_one_circle(old: Attractor, new: Attractor, stride: int) -> bool:
    """Near a rational rate, two orbits on one circle linger on different arcs of it."""
    rate, other = (stride * (one.rotation_number or 0) for one in (old, new))
    own, theirs = old.states[::stride], new.states[::stride][-64:]
    near = cdist(theirs, own).min(axis=1).max() <= _widest_gap(own, rate)
    return bool(near and abs(rate - other) < 1e-6)


def _widest_gap(states: Floats, rate: float) -> float:
    """The longest side of the closed polygon through the states in order of phase."""
    curve = states[np.argsort(rate * np.arange(len(states)) % 1)]
    return float(length(curve - np.roll(curve, 1, axis=0)).max())


def _attracts(system: System, window: Floats) -> bool:
    """Whether all directions but one contract within the window. A spiral contracts two alike."""
    total = np.zeros(2)
    for _, growth in islice(log_growth(system, window[0], 2), 1, len(window) // CHUNK):
        total += growth
        if total[1] < -10 - 3 * abs(total[0]):
            return True
    return False


def _is_steady(centred: Floats) -> bool:
    """Whether a circle that does not attract, such as a pure rotation's, keeps its size."""
    early, late = (bump(len(half)) @ length(half) ** 2 for half in np.array_split(centred, 2))
    return bool(abs(late - early) < 1e-11 * late)


def _per_step(rate: float, states: Floats, system: System) -> float:
    """Turns per step. Seen once per period of the input, whole turns and their sense are lost."""
    stride = system.stride
    if stride == 1:
        return rate
    by_period = states.reshape(-1, stride, states.shape[1])
    rough = stride * strongest_frequency((by_period - by_period.mean(axis=0)).reshape(states.shape))
    aliases = [turns + round(rough - turns) for turns in (rate, -rate)]
    return min(aliases, key=lambda turns: abs(turns - rough)) / stride


def as_chaos(system: System, window: Floats) -> Attractor | None:
    """Chaos, if a long stretch keeps its size and pulls neighbours apart in every quarter."""
    if len(window) < max(8 * CHUNK, _CHAOS_STEPS // system.stride):
        return None
    early, late = (half.std(axis=0).sum() for half in np.array_split(window, 2))
    if not 0.5 * early < late < 2 * early:
        return None
    quarters = np.zeros(4)
    blocks = log_growth(system, window[0], 1)
    each = len(window) // (4 * CHUNK)
    for quarter in range(4):
        quarters[quarter] = sum(growth[0] for _, growth in islice(blocks, each))
        if not quarters[quarter] > 8:
            return None
    return Attractor(
        "chaos",
        last_stretch(system, window),
        exponent=float(quarters.sum() / (4 * each * CHUNK * system.stride)),
    )
