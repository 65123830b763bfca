"""Measures that compare principal axes. They need the same units, but not the same samples."""

import numpy as np

from curricle.base import arrays
from curricle.base.arrays import Centred, Floats
from curricle.base.errors import InputError
from curricle.similarity.representation import States, represent


def pc_similarity(x: States, y: States, *, components: int = 3) -> float:
    """The mean of |u_i . v_i| over the top PCs of x and y (samples, units), matched by order.

    A similarity, 0 to 1. PCs of nearly equal variance, such as a ring's two, turn freely in their
    plane and lower it by chance; `subspace_overlap` does not mind that.
    """
    return min(1.0, float(abs(np.diag(_cosines(x, y, components))).mean()))


def subspace_overlap(x: States, y: States, *, components: int = 3) -> float:
    """|U'V|^2 / k, for U and V the top k PCs of x and y (samples, units).

    A similarity: 1 for the same subspace, 0 for orthogonal ones, k / units by chance.
    """
    return min(1.0, float(np.sum(_cosines(x, y, components) ** 2)) / components)


def _cosines(x: States, y: States, components: int) -> Floats:
    x, y = represent("x", x), represent("y", y)
    if x.units != y.units:
        raise InputError(
            f"{x.name} has {x.units} units and {y.name} {y.units}, so their axes do not compare; "
            "pass the same units, or use cka or procrustes_distance"
        )
    return _leading_axes(x, components) @ _leading_axes(y, components).T


def _leading_axes(x: Centred, components: int) -> Floats:
    """Axes past the rank would point wherever rounding took them, so they are refused."""
    if arrays.count("components", components) > x.rank:
        raise InputError(
            f"{x.name} varies along only {x.rank} axes; pass components={x.rank} or fewer"
        )
    return x.spectrum[1][:components]
