"""Checks on the arrays that analyses take, and the second moments of checked samples."""

from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from curricle.base.errors import InputError

Floats = NDArray[np.float64]

# A share of the variance this small is rounding, even in states that were stored as float32.
NEGLIGIBLE = 1e-11
_PROBE = 16  # rows that gauge the spread of the samples against their mean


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
    """Raise if all rows of the matrix `samples` are equal to rounding."""
    if abs(samples.item(0) - samples.item(-1, 0)) > 0.01 * abs(samples.item(0)):
        return  # two numbers nearly always settle it
    if (abs(samples - samples[0]) <= 4 * np.finfo(samples.dtype).eps * abs(samples[0])).all():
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
        weights = np.full(self.samples, 1 / self.samples)
        with np.errstate(all="ignore"):
            self.mean = self.offset = weights @ self.data
            probe = self.data[:: 1 + self.samples // _PROBE] - self.mean
        spread, shift = np.vdot(probe, probe) / len(probe), np.vdot(self.mean, self.mean)
        if not spread + shift < 1e250:
            finite(name, array, "samples", "units")
            raise InputError(f"{name} is too large to square; check whether the model diverged")
        if shift >= 100 * spread or spread < 1e-250:
            refuse_constant(name, array)
            self.data = self.data - self.mean
            self.offset = weights @ self.data
            if self.total < 1e-250:
                raise InputError(f"{name} varies too little to square; scale it up")

    @cached_property
    def total(self) -> float:
        """|X|^2, the squared Frobenius norm."""
        return float(np.vdot(self.data, self.data) - self.samples * (self.offset @ self.offset))

    @property
    def is_wide(self) -> bool:
        """Whether a units-by-units matrix would be larger than the data."""
        return self.units > self.samples

    def dense(self) -> Floats:
        """X itself."""
        return self.data - self.offset

    def project(self, axes: Floats) -> Floats:
        """X axes', for `axes` (k, units)."""
        return (axes @ self.data.T - (axes @ self.offset)[:, None]).T

    def cross(self, other: Centred) -> Floats:
        """X'Y / (|X| |Y|), of shape (units, other's units)."""
        self.check_paired(other)
        return self._product(other) * (self.total**-0.5 * other.total**-0.5)

    def _product(self, other: Centred) -> Floats:
        return self.data.T @ other.data - self.samples * self.offset[:, None] * other.offset

    def check_paired(self, other: Centred) -> None:
        if self.samples != other.samples:
            raise InputError(
                f"{self.name} has {self.samples} samples and {other.name} {other.samples}; "
                "pass responses to the same inputs, in the same order, as (samples, units)"
            )

    @cached_property
    def scatter(self) -> Floats:
        """X'X / |X|^2."""
        product = self._product(self)
        self.total = float(product.trace())  # saves a pass over the samples
        return product / self.total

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
