"""Samples grouped by their time in the trial."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csc_array

from curricle.base import arrays
from curricle.base.arrays import Floats
from curricle.base.errors import InputError

Steps = NDArray[np.intp]


def per_sample(name: str, values: ArrayLike, samples: int) -> Floats:
    """One varying number for each sample, from shape (samples,) or (samples, 1)."""
    if np.shape(values)[1:] == (1,):
        values = np.ravel(values)
    values = arrays.finite(name, values, "samples")
    arrays.refuse_constant(name, values[:, None])
    if len(values) != samples:
        raise InputError(f"{name} has {len(values)} values for {samples} states; pass one for each")
    return values.astype(np.float64)


def trial_steps(time: ArrayLike, samples: int, *, repeats: int = 1) -> Steps:
    """Labels 0 to T-1 for a trial long enough to go round a ring, each seen `repeats` times."""
    time = per_sample("time", time, samples)
    steps, seen = np.unique(time, return_counts=True)
    if not np.array_equal(steps, np.arange(len(steps))):
        raise InputError(
            f"time takes {len(steps)} values from {steps[0]:g} to {steps[-1]:g}; "
            "pass the step in the trial, counted from 0 with no gaps"
        )
    if len(steps) < 3:
        raise InputError("a trial of 2 steps cannot go round a ring; pass trials of 3 or more")
    if seen.min() < repeats:
        raise InputError(
            f"step {seen.argmin()} has only {seen.min()} samples; pass {repeats} trials or more"
        )
    return time.astype(np.intp)


def step_means(values: Floats, time: Steps) -> Floats:
    """The mean of `values` (samples,) or (samples, k) at each step: (steps,) or (steps, k)."""
    seen = np.bincount(time)
    if values.ndim == 1:
        return np.bincount(time, values) / seen
    membership = csc_array((np.ones(len(time)), time, np.arange(len(time) + 1)))
    return membership @ values / seen[:, None]
