"""Run orbits for ever longer stretches, until each shows what it settles on."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from curricle.base import arrays
from curricle.base.arrays import Floats
from curricle.dynamics.aperiodic import are_one_circle, as_chaos, as_circle, last_stretch
from curricle.dynamics.cycles import as_cycle
from curricle.dynamics.descent import length
from curricle.dynamics.outcome import Attractor, Attractors
from curricle.dynamics.steps import Step
from curricle.dynamics.system import CHUNK, System, doubles

_WINDOW_VALUES = 2**22  # the most that one stretch holds, however long the orbit runs


def attractor(
    step: Step, start: ArrayLike, *, inputs: ArrayLike | None = None, max_steps: int = 65536
) -> Attractor:
    """What the orbit from `start` (units,) settles on, or "undecided" after about `max_steps`.

    With `inputs` (period, channels), which repeat from the first row on, `step` is (h, x) -> h'.
    A response locked to the input is then a periodic orbit whose period is a multiple of the
    input's. Periods, rotation numbers and exponents are always in steps.
    """
    start = doubles("start", start, "units")
    return _settle(System.of(step, start, inputs), start, arrays.count("max_steps", max_steps), ())


def attractors(
    step: Step, starts: ArrayLike, *, inputs: ArrayLike | None = None, max_steps: int = 65536
) -> Attractors:
    """The distinct attractors reached from `starts` (n, units). See `attractor`.

    The undecided starts share one entry, and the unbounded ones another.
    """
    starts = doubles("starts", starts, "starts", "units")
    system, max_steps = System.of(step, starts[0], inputs), arrays.count("max_steps", max_steps)
    known: list[Attractor] = []
    labels = []
    for start in starts:
        found = _settle(system, start, max_steps, known)
        same = (old for old in known if old is found or _are_same(old, found, system.stride))
        if (found := next(same, found)) not in known:
            known.append(found)
        labels.append(known.index(found))
    order = np.argsort(-np.bincount(labels), kind="stable")
    return Attractors(tuple(known[row] for row in order), np.argsort(order)[labels])


@np.errstate(all="ignore")  # an orbit may overflow, which is an outcome
def _settle(system: System, state: Floats, max_steps: int, known: Sequence[Attractor]) -> Attractor:
    limit = 1e15 * max(1.0, float(length(state)))
    longest = max(32, _WINDOW_VALUES // (CHUNK * len(state))) * CHUNK
    budget = -(-max_steps // system.stride)
    elapsed, window = CHUNK, system.orbit(state, CHUNK)
    while True:
        if not (bounded := length(window) < limit).all():
            states = np.vstack([state, window[: bounded.argmin()]])[-CHUNK:]
            reason = "the state grows without limit, or becomes NaN"
            return Attractor("undecided", states, reason=reason, unbounded=True)
        for old in known:
            if old.kind != "chaos" and _lies_on(old, window[-16:], system.stride):
                return old
        found = as_cycle(system, window)
        if not found and elapsed > CHUNK:  # the first stretch holds the transient
            found = as_circle(system, window) or as_chaos(system, window)
        if found:
            return found
        if elapsed >= budget:
            reason = f"not settled after {elapsed * system.stride:,} steps; raise max_steps"
            return Attractor("undecided", last_stretch(system, window), reason=reason)
        state = window[-1]
        window = system.orbit(state, min(elapsed, longest))
        elapsed += len(window)


def _lies_on(old: Attractor, states: Floats, stride: int) -> bool:
    """Whether `states`, a period of the input apart, are as near `old` as its own states are."""
    if old.kind == "undecided" or old.stability == "unstable":
        return False
    own = old.states[::stride]
    distances = cdist(states, own).min(axis=1)
    if old.period:
        return bool(distances.max() <= 1e-6 * max(1.0, length(own[0])))
    earlier, later = np.array_split(own, 2)
    spacing = cdist(later[:: -(-len(later) // 64)], earlier).min(axis=1)
    if old.kind == "chaos":
        return bool(np.median(distances) <= 3 * np.median(spacing))
    # An orbit that has stopped on the circle, or beside it, does not go round it.
    goes_on = length(states[-1] - states[:-1]).min() > 1e-7 * length(states[-1])
    return bool(goes_on and distances.max() <= 2 * spacing.max())


def _are_same(old: Attractor, new: Attractor, stride: int) -> bool:
    if (old.kind, old.period, old.unbounded) != (new.kind, new.period, new.unbounded):
        return False
    if new.period:
        nearest = length(old.states[::stride] - new.states[0]).min()
        return bool(nearest <= 1e-6 * max(1.0, length(new.states[0])))
    if new.kind == "invariant circle" and are_one_circle(old, new, stride):
        return True
    return new.kind == "undecided" or _lies_on(old, new.states[::stride][-64:], stride)
