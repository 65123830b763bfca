"""Euclidean distances between two models' trajectories through the same trials."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from curricle.base import arrays
from curricle.base.arrays import Floats
from curricle.base.errors import InputError

_BLOCK = 2**15  # numbers subtracted at a time, so that their differences stay in cache


@dataclass(frozen=True, eq=False)
class TrajectoryDistances:
    """Each is a metric, in the states' own units."""

    per_step: Floats  # (steps,) |x - y|, averaged over trials
    mean: float  # of `per_step`
    between_means: float  # |mean state of x - mean state of y|


def trajectory_distances(x: ArrayLike, y: ArrayLike) -> TrajectoryDistances:
    """Distances between x and y, each (trials, steps, units), which must share coordinates."""
    return between(trajectories("x", x), trajectories("y", y))


def trajectories(name: str, values: ArrayLike) -> NDArray[Any]:
    """`values`, checked."""
    checked = arrays.finite(name, values, "trials", "steps", "units")
    arrays.refuse_constant(name, checked.reshape(-1, checked.shape[-1]))
    return checked


def between(x: NDArray[Any], y: NDArray[Any]) -> TrajectoryDistances:
    """`trajectory_distances` of arrays that have been checked."""
    if x.shape != y.shape:
        raise InputError(
            f"the trajectories have shapes {x.shape} and {y.shape}; "
            "pass the same trials, steps and units"
        )
    trials, steps, units = x.shape
    x, y = x.reshape(-1, units), y.reshape(-1, units)
    squares, shift = np.empty(len(x)), np.zeros(units)
    ones = np.ones(max(1, _BLOCK // units))
    for start in range(0, len(x), len(ones)):
        rows = slice(start, start + len(ones))
        difference = np.subtract(x[rows], y[rows], dtype=np.float64)
        squares[rows] = np.vecdot(difference, difference)
        shift += ones[: len(difference)] @ difference
    per_step = np.sqrt(squares).reshape(trials, steps).mean(axis=0)
    between_means = float(np.linalg.norm(shift)) / len(x)
    return TrajectoryDistances(per_step, float(per_step.mean()), between_means)
