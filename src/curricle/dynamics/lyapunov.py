"""Lyapunov exponents, by carrying an orthonormal frame along an orbit."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from curricle.base import arrays
from curricle.base.arrays import Floats
from curricle.base.errors import InputError
from curricle.dynamics.steps import Step
from curricle.dynamics.system import CHUNK, System, doubles

_MOST_STEPS_A_QR = 16
_MOST_SPREAD = 1e11


def lyapunov_spectrum(
    step: Step,
    start: ArrayLike,
    *,
    inputs: ArrayLike | None = None,
    top: int | None = None,
    steps: int = 8192,
    discard: int = 1024,
) -> Floats:
    """The Lyapunov exponents of the orbit from `start` (units,): largest first, per step.

    They are the means of log |R_ii| over `steps` steps that follow `discard` others, where
    J[t] Q[t] = Q[t+1] R[t]. Both counts are rounded up to whole blocks. `top` asks for the leading
    few alone, which is much faster. With `inputs` (period, channels), which repeat, `step` is
    (h, x) -> h'. A direction that the map wipes out has an exponent of minus infinity.
    """
    start = doubles("start", start, "units")
    top = len(start) if top is None else arrays.count("top", top)
    if top > len(start):
        raise InputError(f"top is {top}, but there are {len(start)} exponents; ask for no more")
    system = System.of(step, start, inputs)
    block = CHUNK * system.stride
    skipped = -(-arrays.count("discard", discard, least=0) // block)
    kept = -(-arrays.count("steps", steps) // block)
    total = np.zeros(top)
    for state, growth in islice(log_growth(system, start, top), skipped, skipped + kept):
        total += growth
        if not np.isfinite(state).all() or np.isnan(total).any():
            raise InputError("the orbit overflows, so it has no exponents; try another start")
    return np.sort(total / (kept * block))[::-1]


def log_growth(system: System, state: Floats, count: int) -> Iterator[tuple[Floats, Floats]]:
    """After each CHUNK of the orbit: the state, and the log growth of `count` nested directions."""
    # A frame along the units could lie in an invariant subspace, and miss the leading exponents.
    frame = np.linalg.qr(np.random.default_rng(0).normal(size=(len(state), count))).Q.T
    # A QR costs many steps, so it is put off for as long as rounding spares the weakest direction.
    every = _MOST_STEPS_A_QR
    while True:
        *ends, growth, spread = system.stretch(state, frame, every)
        if every > 1 and not spread < _MOST_SPREAD:
            every //= 2
        else:
            state, frame = ends
            if every < _MOST_STEPS_A_QR and spread < _MOST_SPREAD**0.5:
                every *= 2
            yield state, growth
