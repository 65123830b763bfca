"""Checks on the arrays that analyses take, and the second moments of checked samples."""

import math
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from curricle.base.errors import InputError

Floats = NDArray[np.float64]

# A share of the variance this small is rounding, even in states that were stored as float32.
NEGLIGIBLE = 1e-11


def real(name: str, values: ArrayLike, *axes: str) -> NDArray[Any]:
    """`values` as a non-empty float array with the named axes. Floats are not copied."""
    shape = f"({', '.join(axes)})"
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} is ragged; pass one array of shape {shape}") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {array.dtype} values; pass real numbers of shape {shape}")
    if array.ndim != len(axes) or array.size == 0:
        raise InputError(f"{name} has shape {array.shape}; pass a non-empty array of shape {shape}")
    return array if array.dtype.kind == "f" else array.astype(np.float64)


def finite(name: str, values: ArrayLike, *axes: str) -> NDArray[Any]:
    """As `real`, and refused if it holds NaN or infinity."""
    array = real(name, values, *axes)
    if not np.isfinite(array).all():
        first = np.argwhere(~np.isfinite(array))[0].tolist()
        raise InputError(
            f"{name} holds NaN or infinity, first at {first}; "
            "leave those values out, or check whether the model diverged"
        )
    return array


def refuse_constant(name: str, samples: NDArray[Any]) -> None:
    """Raise if all rows of `samples` are equal to rounding."""
    rounding = 4 * np.finfo(samples.dtype).eps * abs(samples[0])
    # The second row nearly always settles it.
    if not any((abs(rows - samples[0]) > rounding).any() for rows in (samples[1:2], samples)):
        raise InputError(f"{name} is constant, so there is nothing to measure; pass data that vary")


def with_units(name: str, values: ArrayLike, units: int) -> NDArray[Any]:
    """`values` as a finite array (..., units)."""
    shape = np.shape(values)
    if shape[-1:] != (units,):
        raise InputError(f"{name} has shape {shape}; pass {units} units on the last axis")
    return finite(name, values, *["samples"] * (len(shape) - 1), "units")


def count(name: str, value: int, *, least: int = 1) -> int:
    """`value`, which must be a whole number."""
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise InputError(f"{name} is {value!r}; pass a whole number of at least {least}")
    return int(value)


class Centred:
    """Finite, varying samples (samples, units), standing for X: those less their mean, in float64.

    X = data - offset is not built, since that costs as much as most products with it. Only a
    mean large enough to cancel more than two digits is subtracted beforehand.
    """

    def __init__(self, name: str, values: ArrayLike) -> None:
        array = real(name, values, "samples", "units")
        self.name = name
        self.samples, self.units = array.shape
        self.data = np.ascontiguousarray(array, dtype=np.float64)
        power = float(np.vdot(self.data, self.data))
        if not math.isfinite(power):
            finite(name, array, "samples", "units")
            raise InputError(f"{name} is too large to square; check whether the model diverged")
        refuse_constant(name, array)
        weights = np.full(self.samples, 1 / self.samples)
        self.mean = self.offset = weights @ self.data
        if self.samples * (self.mean @ self.mean) > 0.99 * power:
            self.data = self.data - self.mean
            self.offset, power = weights @ self.data, float(np.vdot(self.data, self.data))
        self.total = power - self.samples * float(self.offset @ self.offset)  # |X|^2
        if self.total < 1e-280:
            raise InputError(f"{name} varies too little to square; scale it up")

    @property
    def is_wide(self) -> bool:
        """Whether a units-by-units matrix would be larger than the data."""
        return self.units > self.samples

    def dense(self) -> Floats:
        """X itself."""
        return self.data - self.offset

    def project(self, axes: Floats) -> Floats:
        """X axes', for `axes` (k, units)."""
        return self.data @ axes.T - axes @ self.offset

    def cross(self, other: "Centred") -> Floats:
        """X'Y / (|X| |Y|), of shape (units, other's units)."""
        self.check_paired(other)
        product = self.data.T @ other.data
        product -= self.samples * self.offset[:, None] * other.offset
        product *= self.total**-0.5 * other.total**-0.5
        return product

    def check_paired(self, other: "Centred") -> None:
        if self.samples != other.samples:
            raise InputError(
                f"{self.name} has {self.samples} samples and {other.name} {other.samples}; "
                "pass responses to the same inputs, in the same order, as (samples, units)"
            )

    @cached_property
    def scatter(self) -> Floats:
        """X'X / |X|^2."""
        return self.cross(self)

    @cached_property
    def gram(self) -> Floats:
        """The smaller of X'X and XX', over |X|^2. They have the same non-zero eigenvalues."""
        if not self.is_wide:
            return self.scatter
        centred = self.dense()
        return centred @ centred.T / self.total

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        """Each principal axis's share of the variance, largest first, and the axes as rows."""
        if self.is_wide:
            axes, singular_values, _ = np.linalg.svd(self.dense().T, full_matrices=False)
            return singular_values**2 / self.total, axes.T
        shares, axes = np.linalg.eigh(self.scatter)
        return np.maximum(shares[::-1], 0.0), axes.T[::-1]

    @property
    def rank(self) -> int:
        """How many principal axes hold more than rounding."""
        return int(np.count_nonzero(self.spectrum[0] > NEGLIGIBLE))
