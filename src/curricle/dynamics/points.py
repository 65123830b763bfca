"""What a search for fixed points finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
lazy from scipy.optimize import linear_sum_assignment

from curricle.base.arrays import Floats
from curricle.dynamics.system import System

Complexes = NDArray[np.complex128]

MARGIN = 1e-6  # an eigenvalue this near the unit circle is marginal, as float32 weights leave it


def largest_first(eigenvalues: NDArray[Any]) -> NDArray[np.intp]:
    """The order of falling modulus, with the upper of a conjugate pair first."""
    return np.lexsort((-eigenvalues.imag, -abs(eigenvalues)))


@dataclass(frozen=True, eq=False)
class Point:
    """A fixed or slow point. Its linearisation is worked out when first asked for."""

    state: Floats  # (units,)
    speed: float  # the residual |F(h) - h|
    _source: System | Floats = field(repr=False)  # a thousand Jacobians would not fit in memory

    @property
    def jacobian(self) -> Floats:
        """dF/dh, as (to, from)."""
        source = self._source
        return source.jacobian(self.state) if isinstance(source, System) else source

    @cached_property
    def eigenvalues(self) -> Complexes:
        """The Jacobian's eigenvalues, largest modulus first."""
        values = scipy.linalg.eigvals(self.jacobian)
        return values[largest_first(values)]

    @cached_property
    def right_eigenvectors(self) -> Complexes:
        """Unit columns R in the order of `eigenvalues`: J R = R diag(eigenvalues)."""
        values, vectors = scipy.linalg.eig(self.jacobian)
        # Sorting again could order eigenvalues of equal modulus differently.
        _, order = linear_sum_assignment(abs(self.eigenvalues[:, None] - values))
        return vectors[:, order].astype(np.complex128)

    @cached_property
    def left_eigenvectors(self) -> Complexes:
        """Rows L with L J = diag(eigenvalues) L and L R = I, if J can be diagonalised."""
        return np.linalg.pinv(self.right_eigenvectors).astype(np.complex128)

    @property
    def unstable_dims(self) -> int:
        """The number of eigenvalues outside the unit circle."""
        return int(np.sum(abs(self.eigenvalues) > 1 + MARGIN))

    @property
    def marginal_dims(self) -> int:
        """The number of eigenvalues on the unit circle."""
        return int(np.sum(abs(abs(self.eigenvalues) - 1) <= MARGIN))

    @property
    def stability(self) -> Literal["stable", "marginal", "saddle", "source"]:
        if self.unstable_dims:
            return "source" if self.unstable_dims == len(self.state) else "saddle"
        return "marginal" if self.marginal_dims else "stable"

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel between processes as arrays alone."""
        return Point, (self.state, self.speed, self.jacobian)


@dataclass(frozen=True, eq=False)
class Manifold:
    """A connected set on which the state barely moves: a line, ring or plane attractor."""

    dimension: int
    states: Floats  # (samples, units), as far as the starts reach
    speeds: Floats  # (samples,)
    edges: NDArray[np.intp]  # (samples - 1, 2), a tree that joins neighbouring samples
    slowest: Point
    exact: bool  # every sample is a fixed point; otherwise the state drifts along it


@dataclass(frozen=True, eq=False, repr=False)
class FixedPoints(Sequence[Point]):
    """The fixed points found, as a sequence. An exact continuum counts as one of them."""

    points: tuple[Point, ...]
    slow: tuple[Point, ...]  # local minima of the speed, off the manifolds, slowest first
    manifolds: tuple[Manifold, ...]
    index_sum: int | None  # of sign det(I - J); None if some point has an eigenvalue of 1

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, index: Any) -> Any:
        return self.points[index]

    @property
    def stable(self) -> tuple[Point, ...]:
        return tuple(point for point in self.points if point.stability == "stable")

    @property
    def index_check(self) -> str:
        """What the index sum, which is 1 for any bounded map, says about this search."""
        if self.index_sum is None:
            return "the index check does not apply: a point has an eigenvalue of 1"
        if self.index_sum == 1:
            return "the indices add up to 1, though pairs of points may still be missing"
        return (
            f"the indices add up to {self.index_sum}, not 1: if the map is bounded, "
            "a point was missed; add starts, or spread them wider"
        )

    def __repr__(self) -> str:
        return (
            f"<FixedPoints: {len(self)} fixed ({len(self.stable)} stable), {len(self.slow)} slow, "
            f"{len(self.manifolds)} manifolds; {self.index_check}>"
        )
