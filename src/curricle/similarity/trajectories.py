"""Euclidean distances between two models' trajectories through the same trials."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from curricle.base import arrays
from curricle.base.arrays import Floats
from curricle.base.errors import InputError

_AXES = ("trials", "steps", "units")
_BLOCK = 2**16  # numbers subtracted at a time, so that their differences stay in cache


@dataclass(frozen=True, eq=False)
class TrajectoryDistances:
    """Each is a metric, in the states' own units."""

    per_step: Floats  # (steps,) |x - y|, averaged over trials
    mean: float  # of `per_step`
    between_means: float  # |mean state of x - mean state of y|


def trajectory_distances(x: ArrayLike, y: ArrayLike) -> TrajectoryDistances:
    """Distances between x and y, each (trials, steps, units), which must share coordinates."""
    x, y = arrays.real("x", x, *_AXES), arrays.real("y", y, *_AXES)
    with np.errstate(invalid="ignore"):
        found = between(x, y)
    # A search for NaN costs as much as the distances, so it waits until they show one.
    for name, values in (("x", x), ("y", y)):
        if not math.isfinite(found.mean):
            arrays.finite(name, values, *_AXES)
        arrays.refuse_constant(name, values.reshape(-1, values.shape[-1]))
    return found


def trajectories(name: str, values: ArrayLike) -> NDArray[Any]:
    """`values`, checked."""
    checked = arrays.finite(name, values, *_AXES)
    arrays.refuse_constant(name, checked.reshape(-1, checked.shape[-1]))
    return checked


def between(x: NDArray[Any], y: NDArray[Any]) -> TrajectoryDistances:
    """`trajectory_distances` of float arrays."""
    if x.shape != y.shape:
        raise InputError(
            f"the trajectories have shapes {x.shape} and {y.shape}; "
            "pass the same trials, steps and units"
        )
    trials, steps, units = x.shape
    x, y = x.reshape(-1, units), y.reshape(-1, units)
    squares, shift = np.empty(len(x)), np.zeros(units)
    ones = np.ones(min(len(x), 1 + _BLOCK // units))
    for start in range(0, len(x), len(ones)):
        rows = slice(start, start + len(ones))
        difference = np.subtract(x[rows], y[rows], dtype=np.float64)
        np.vecdot(difference, difference, out=squares[rows])
        shift += ones[: len(difference)] @ difference
    per_step = np.sqrt(squares).reshape(trials, steps).sum(axis=0) / trials
    between_means = math.sqrt(shift @ shift) / len(x)
    return TrajectoryDistances(per_step, float(per_step.sum()) / steps, between_means)
