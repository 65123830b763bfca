"""Measures that pair samples and ignore how the units are rotated, so any two models compare.

Throughout, X and Y are x and y, each (samples, units), centred and scaled to Frobenius norm 1.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from curricle.base import arrays
from curricle.base.arrays import NEGLIGIBLE, Centred, Floats
from curricle.base.errors import InputError
from curricle.similarity.representation import Representation, States, represent


def cka(x: States, y: States, *, debiased: bool = False) -> float:
    """Centred linear kernel alignment, |X'Y|^2 / (|X'X| |Y'Y|). A similarity: 1 means the same.

    With few samples for the units, the plain form reads well above 0 on unrelated data.
    `debiased` uses the unbiased estimate of each term, which scatters round 0 and can be negative.
    """
    x, y = represent("x", x), represent("y", y)
    x.check_paired(y)
    xx, yy = np.vdot(x.gram, x.gram), np.vdot(y.gram, y.gram)
    if x.is_wide and y.is_wide:
        xy = np.vdot(x.gram, y.gram)
    else:
        cross = x.cross(y)
        xy = np.vdot(cross, cross)
    if debiased:
        if x.samples < 4:
            raise InputError(f"debiased CKA is undefined on {x.samples} samples; pass 4 or more")
        xx, yy, xy = xx - _bias(x, x), yy - _bias(y, y), xy - _bias(x, y)
        if min(xx, yy) <= NEGLIGIBLE:
            raise InputError(
                f"{(x if xx < yy else y).name} has no structure that samples share, "
                "so debiased CKA is undefined; pass more distinct samples"
            )
    return min(1.0, float(xy / (xx * yy) ** 0.5))


def procrustes_distance(x: States, y: States) -> float:
    """The least |XQ - Y| over orthogonal Q: sqrt(2 - 2 |X'Y|_nuclear). A metric, 0 to sqrt(2).

    The narrower set counts as padded with silent units. Values under 1e-6 are rounding.
    """
    cross = represent("x", x).narrow.cross(represent("y", y).narrow)
    return float(np.sqrt(max(0.0, 2 - 2 * np.linalg.svd(cross, compute_uv=False).sum())))


def svcca_similarity(x: States, y: States, *, variance: float = 0.99) -> float:
    """The mean canonical correlation between the PCs that hold `variance` of each; 0 to 1."""
    if not 0 < variance <= 1:
        raise InputError(f"variance is {variance}; pass a share above 0 and at most 1")
    a, b = represent("x", x).narrow, represent("y", y).narrow
    a.check_paired(b)
    left, right = _whitener(a, variance), _whitener(b, variance)
    if len(left) * a.units + len(right) * b.units < a.units * b.units:  # the cheaper order
        whitened = a.project(left).T @ b.project(right) * (a.total**-0.5 * b.total**-0.5)
    else:
        whitened = left @ a.cross(b) @ right.T
    return min(1.0, float(np.linalg.svd(whitened, compute_uv=False).mean()))


@dataclass(frozen=True, eq=False)
class Alignment:
    """A rigid map from one model's units to another's."""

    rotation: Floats  # (source units, target units); may reflect
    source_mean: Floats
    target_mean: Floats

    def apply(self, states: ArrayLike) -> Floats:
        """Any states of the source model (..., units), in the target's coordinates."""
        states = arrays.with_units("states", states, len(self.source_mean))
        return (states - self.source_mean) @ self.rotation + self.target_mean


def procrustes_alignment(source: ArrayLike, target: ArrayLike) -> Alignment:
    """The rotation and shift, without scaling, that bring `source` closest to `target`.

    Both are (samples, units). Two seeds share no coordinates; this gives them some.
    """
    x, y = Centred("source", source), Centred("target", target)
    if x.units != y.units:
        raise InputError(
            f"source has {x.units} units and target {y.units}; pad the narrower with units of zero"
        )
    left, _, right = np.linalg.svd(x.cross(y))
    return Alignment(left @ right, x.mean, y.mean)


def _bias(x: Representation, y: Representation) -> float:
    """|X'Y|^2 less n (n - 3) times the unbiased HSIC, which needs only the kernels' diagonals."""
    n = x.samples
    return n / (n - 2) * float(x.kernel_diagonal @ y.kernel_diagonal) - 1 / ((n - 1) * (n - 2))


def _whitener(x: Centred, variance: float) -> Floats:
    """The fewest leading axes that hold `variance`, each divided by the spread along it."""
    shares, axes = x.spectrum
    kept = min(x.rank, int(np.searchsorted(np.cumsum(shares), variance)) + 1)
    return axes[:kept] / np.sqrt(shares[:kept, None])
