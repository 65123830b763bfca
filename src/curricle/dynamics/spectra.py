"""How fast an orbit turns."""

import numpy as np
import scipy.fft

from curricle.base.arrays import Floats


def bump(count: int) -> Floats:
    """Weights with which a mean over a quasi-periodic orbit converges faster than any power."""
    time = (np.arange(count) + 0.5) / count
    weights = np.exp(-1 / (time * (1 - time)))
    return weights / weights.sum()


def strongest_frequency(states: Floats) -> float:
    """The multiple of 1/steps, other than 0, at which `states` (steps, units) have most power."""
    power = np.sum(abs(scipy.fft.rfft(states, axis=0)[1:]) ** 2, axis=1)
    power[: (len(states) - 1) // 2] *= 2  # all but the frequency 1/2 have a mirror image
    return (1 + int(np.argmax(power > (1 - 1e-9) * power.max()))) / len(states)


def turning_rate(states: Floats) -> float:
    """Mean turns per step, from 0 to 1/2, in the plane in which the strongest frequency turns."""
    centred = states - bump(len(states)) @ states
    recent = centred[-2048:]
    rough = strongest_frequency(recent)
    # A quarter of a bin keeps the plane two-dimensional at a frequency of 1/2.
    wave = np.exp(-2j * np.pi * (rough - 0.25 / len(recent)) * np.arange(len(recent)))
    plane = np.stack([wave.real, wave.imag]) @ recent
    x, y = np.linalg.pinv(plane).T @ centred.T
    angle = np.arctan2(y, x) / (2 * np.pi)
    # Measured from the rough rate, so that a turn of about a half is not wrapped either way.
    excess = (np.diff(angle) - rough + 0.5) % 1 - 0.5
    rate = rough + float(bump(len(excess)) @ excess)
    return abs(rate - round(rate))
