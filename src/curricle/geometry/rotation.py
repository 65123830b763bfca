"""The phase of the population against time in the trial, for one network and for many."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from curricle.base.arrays import NEGLIGIBLE, Centred, Floats
from curricle.base.errors import InputError
from curricle.geometry.steps import Steps, per_sample, step_means, trial_steps

_CHANCE = 25  # squared standard errors within which a slope is taken for noise


@dataclass(frozen=True, eq=False)
class Phase:
    """How the mean state turns over a trial. Trust it where `planarity` and `locking` are high."""

    angle: Floats  # (steps,) radians, unwrapped, from 0
    turns: int  # round the centre, over one trial and the step back to its start
    planarity: float  # the share of the mean trajectory's variance that lies in the plane
    locking: float  # resultant length of single states' phases about their step's mean; 0 to 1


@dataclass(frozen=True, eq=False)
class MeanPhase:
    """Circular statistics of phase over networks, in radians."""

    angle: Floats  # (steps,) the circular mean, unwrapped
    deviation: Floats  # (steps,) the circular standard deviation
    error: Floats  # (steps,) the standard error of the circular mean; NaN for a single network
    turns: NDArray[np.int64]  # (networks,)


def phase(states: ArrayLike, time: ArrayLike, *, remove: ArrayLike | None = None) -> Phase:
    """The angle of each step's mean state in the top two PCs of those means.

    `states` is (samples, units) and `time` (samples,) the step in the trial, from 0. `remove`
    (samples,) is a variable such as the running sum, whose direction is projected out first.
    Angles start at 0 and run forwards, so networks can be compared. A ring of six states that is
    circled twice in twelve steps has two turns.
    """
    centred = Centred("states", states)
    time = trial_steps(time, centred.samples)
    means = step_means(centred.data, time) - centred.offset
    centre = means.mean(axis=0)
    path = means - centre
    if remove is not None:
        values = per_sample("remove", remove, centred.samples)
        direction = _coding_direction(centred, means, time, values)
        path -= np.outer(path @ direction, direction)
    _, singular_values, axes = np.linalg.svd(path, full_matrices=False)
    variance = singular_values**2 / len(path)
    if np.sum(variance > NEGLIGIBLE * centred.total / centred.samples) < 2:
        raise InputError(
            "the mean state keeps to a point or a line, so it has no phase; "
            "check that time labels these states and that they rotate"
        )
    plane = axes[0] + 1j * axes[1]
    ring = np.angle(path @ plane)
    closed = np.unwrap(np.append(ring, ring[0])) - ring[0]
    turns = round(closed[-1] / (2 * np.pi))
    handedness = -1 if (turns or closed[1]) < 0 else 1
    lag = np.angle(centred.project(axes[:2]) @ np.array([1, 1j]) - centre @ plane) - ring[time]
    return Phase(
        angle=handedness * closed[:-1] + 0.0,  # adding zero clears the sign of -0
        turns=abs(turns),
        planarity=float(variance[:2].sum() / variance.sum()),
        locking=float(abs(np.exp(1j * lag).mean())),
    )


def mean_phase(phases: Iterable[Phase]) -> MeanPhase:
    """Circular statistics over n networks, at each step.

    With R e^(i mean) the average of e^(i angle), the deviation is sqrt(-2 ln R) and the error is
    sqrt(sum sin^2(angle - mean) / (n (n - 1))) / R, which tends to the usual SEM for close angles.
    """
    phases = list(phases)
    lengths = sorted({len(one.angle) for one in phases})
    if len(lengths) != 1:
        raise InputError(f"the trials have {lengths} steps; pass one or more phases of one length")
    angles, n = np.stack([one.angle for one in phases]), len(phases)
    resultant = np.exp(1j * angles).mean(axis=0)
    mean, length = np.angle(resultant), np.minimum(abs(resultant), 1.0)
    with np.errstate(divide="ignore", invalid="ignore"):  # one network, or angles that cancel
        deviation = np.sqrt(2 * np.log(1 / length))
        error = np.sqrt(np.sum(np.sin(angles - mean) ** 2, axis=0) / (n * (n - 1))) / length
    error = error if n > 1 else np.full_like(error, np.nan)
    return MeanPhase(np.unwrap(mean), deviation, error, np.array([one.turns for one in phases]))


def _coding_direction(states: Centred, means: Floats, time: Steps, values: Floats) -> Floats:
    """The unit direction in which the state moves with `values` at a fixed step.

    Zero if the slope is no more than chance: removing a chance direction could flatten the ring.
    """
    deviation = values - step_means(values, time)[time]
    if deviation @ deviation <= NEGLIGIBLE * len(values) * values.var():
        raise InputError(
            "remove is the same in every trial, so its direction cannot be told from time's; "
            "pass trials in which it differs, or leave it out"
        )
    slope = deviation @ states.data / np.linalg.norm(deviation)
    within_steps = states.total - np.bincount(time) @ np.sum(means**2, axis=1)
    chance = min(_CHANCE / states.samples, 0.5) * within_steps
    if slope @ slope <= max(chance, NEGLIGIBLE * states.total):
        return np.zeros_like(slope)
    return slope / np.linalg.norm(slope)
