"""Principal components of one set of states, or of several together."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from curricle.base import arrays
from curricle.base.arrays import Centred, Floats
from curricle.base.errors import InputError


@dataclass(frozen=True, eq=False)
class PCA:
    """The leading principal components, and the states in their coordinates."""

    mean: Floats  # (units,)
    axes: Floats  # (components, units), orthonormal; each one's largest loading is positive
    variance: Floats  # along every component, kept or not, largest first
    points: Floats  # (samples, components)

    @property
    def explained(self) -> Floats:
        """The share of the variance along every component, kept or not."""
        return self.variance / self.variance.sum()

    @property
    def participation_ratio(self) -> float:
        """(sum of variances)^2 / sum of squared variances: d for d equally used dimensions."""
        return float(1 / np.sum(self.explained**2))

    def project(self, states: ArrayLike) -> Floats:
        """Other states (..., units) in these coordinates (..., components)."""
        return (arrays.with_units("states", states, len(self.mean)) - self.mean) @ self.axes.T


@dataclass(frozen=True, eq=False)
class JointPCA:
    """Several sets of states in one shared set of components."""

    pca: PCA
    points: Mapping[str, Floats]  # each (samples, components)
    captured: Mapping[str, float]  # the share of each set's own variance that the components keep


def pca(states: ArrayLike, *, components: int = 3) -> PCA:
    """Principal components of `states` (samples, units): the eigenvectors of their covariance."""
    centred = Centred("states", states)
    shape = centred.data.shape
    if arrays.count("components", components) > min(shape):
        raise InputError(
            f"states of shape {shape} have no {components} components; "
            f"pass components={min(shape)} or fewer"
        )
    shares, axes = centred.spectrum
    axes = axes[:components]
    axes = axes * np.sign(axes[np.arange(components), abs(axes).argmax(axis=1)])[:, None]
    variance = shares * (centred.total / (centred.samples - 1))
    return PCA(centred.mean, axes, variance, centred.project(axes))


def joint_pca(states: Mapping[str, ArrayLike], *, components: int = 3) -> JointPCA:
    """PCA of named sets of states, each (samples, units), pooled so each sample counts once."""
    sets = {name: Centred(f"states[{name!r}]", values) for name, values in states.items()}
    units = {name: one.units for name, one in sets.items()}
    if len(set(units.values())) != 1:
        raise InputError(f"the sets have {units} units; pass one or more sets of the same units")
    pooled = pca(
        np.concatenate([np.asarray(one) for one in states.values()]), components=components
    )
    ends = np.cumsum([one.samples for one in sets.values()])
    points = dict(zip(sets, np.split(pooled.points, ends[:-1]), strict=True))
    captured = {
        name: float(points[name].var(axis=0).sum() * one.samples / one.total)
        for name, one in sets.items()
    }
    return JointPCA(pooled, points, captured)


def participation_ratio(states: ArrayLike) -> float:
    """How many dimensions `states` (samples, units) use: tr(C)^2 / tr(C^2), C their covariance."""
    gram = Centred("states", states).gram
    return float(1 / np.vdot(gram, gram))
