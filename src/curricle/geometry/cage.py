"""The birdcage score: parallel bars on a ring, one for each step, that carry the output."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from curricle.base import arrays
from curricle.base.arrays import NEGLIGIBLE, Floats
from curricle.geometry.components import pca
from curricle.geometry.steps import Steps, per_sample, step_means, trial_steps

# Fixed on the built cases in tests/geometry/test_cage.py, never on trained networks.
BIRDCAGE_THRESHOLD = 0.5
_MIN_TRIALS = 10  # with fewer, a bar can be fitted to noise
_LAP_RESOLUTION = 20


@dataclass(frozen=True)
class Birdcage:
    """Five properties of a birdcage, each from 0 to 1. The score is the weakest of them."""

    separation: float  # 0.5 where successive bars are two of their standard deviations apart
    ring: float  # 1 for steady steps round a circle, 0.6 for a 3:1 ellipse, 0 along a line
    parallel: float  # mean cosine between bars; 0.5 where they splay 45 degrees from the axis
    readout: float  # 1 - RMS error / SD of the output, when read from position along its bar
    compactness: float  # the share of the variance in three PCs
    laps: float  # round the ring in one trial, to the nearest 0.05; 0 where there is no ring

    @property
    def parts(self) -> dict[str, float]:
        names = ("separation", "ring", "parallel", "readout", "compactness")
        return {name: getattr(self, name) for name in names}

    @property
    def score(self) -> float:
        return min(self.parts.values())

    @property
    def is_birdcage(self) -> bool:
        return self.score > BIRDCAGE_THRESHOLD


def birdcage(states: ArrayLike, time: ArrayLike, output: ArrayLike) -> Birdcage:
    """Score `states` (samples, units) as a birdcage, seen in their top three PCs.

    `time` (samples,) is the step in the trial, from 0; `output` (samples,) is what the bars should
    carry. Step t's bar is the least-squares line `centre[t] + slope[t] * output`. Steps may share
    a bar, so a cage of six bars that is circled twice in twelve steps is a birdcage, with two laps.
    """
    points, compactness = _three_components(states)
    time = trial_steps(time, len(points), repeats=_MIN_TRIALS)
    output = per_sample("output", output, len(points))
    output = (output - output.mean()) / output.std()

    centres = step_means(points, time)
    offsets, level = points - centres[time], output - step_means(output, time)[time]
    level_variance = step_means(level**2, time)
    slopes = _ratio(step_means(offsets * level[:, None], time), level_variance[:, None])
    directions = slopes * np.sqrt(_ratio(1.0, np.sum(slopes**2, axis=1, keepdims=True)))
    # Bars count by the output's variance along them: a stub has no direction to speak of.
    axis = _ratio(level_variance, level_variance.sum()) @ directions
    plane = np.linalg.svd(axis[None])[2][1:].T

    position = np.sum(offsets * directions[time], axis=1)
    carried = _ratio(step_means(position * level, time) ** 2, step_means(position**2, time))
    unexplained = max(0.0, 1 - float(_ratio(carried.sum(), level_variance.sum())))
    residuals = offsets - slopes[time] * level[:, None]
    ring, laps = _ring(centres @ plane)
    return Birdcage(
        separation=_separation(centres @ plane, residuals @ plane, time),
        ring=ring,
        parallel=min(1.0, float(axis @ axis)),
        readout=1 - unexplained**0.5,
        compactness=compactness,
        laps=laps,
    )


def _three_components(states: ArrayLike) -> tuple[Floats, float]:
    """States in three PCs, scaled to a total variance of 1, and the share of it that they keep."""
    states = arrays.real("states", states, "samples", "units")
    kept = min(3, *states.shape)
    found = pca(states, components=kept)
    points = np.pad(found.points / np.sqrt(found.variance.sum()), ((0, 0), (0, 3 - kept)))
    return points, min(1.0, float(found.explained[:kept].sum()))


def _separation(centres: Floats, residuals: Floats, time: Steps) -> float:
    """Along the gap between successive bars, the share of their variance that the gap makes."""
    gaps = np.diff(centres, axis=0)
    products = (residuals[:, :, None] * residuals[:, None, :]).reshape(-1, 4)
    covariance = step_means(products, time).reshape(-1, 2, 2)
    squared = np.sum(gaps**2, axis=1)
    both_bars = covariance[:-1] + covariance[1:]
    within = _ratio(np.einsum("ti,tij,tj->t", gaps, both_bars, gaps), squared)
    return float(_ratio(squared / 4, squared / 4 + within / 2).mean())


def _ring(centres: Floats) -> tuple[float, float]:
    """The variance of `centres` (steps, 2) that the best steady rotation explains, and its laps.

    What the opposite rotation explains is taken off, since a line is half of each.
    """
    steps = len(centres)
    path = (centres - centres.mean(axis=0)) @ np.array([1, 1j])
    padded = _LAP_RESOLUTION * steps
    bins = np.arange(_LAP_RESOLUTION, padded // 2)  # from one lap to half a lap a step
    power = abs(np.fft.fft(path, padded)) ** 2
    # A circle of a fractional number of laps has a mean, which centring takes from its norm.
    norms = steps - abs(np.fft.fft(np.ones(steps), padded)[bins]) ** 2 / steps
    net = abs(power[bins] - power[-bins]) / norms
    share = _ratio(net, np.sum(abs(path) ** 2))
    if share.max() <= NEGLIGIBLE**0.5:
        return 0.0, 0.0
    return min(1.0, float(share.max())), float(bins[share.argmax()] / _LAP_RESOLUTION)


def _ratio(above: Floats | float, variance: Floats | float) -> Floats:
    """A quotient, or zero where the variance is only rounding: what is absent earns no score."""
    return above / np.where(variance > NEGLIGIBLE, variance, np.inf)
