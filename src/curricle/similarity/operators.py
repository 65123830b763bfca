"""Compare dynamics by the eigenvalues of fitted linear operators.

Singular values would not do: those of every rotation are 1, whatever its period.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment

from curricle.base import arrays
from curricle.base.arrays import Centred
from curricle.base.errors import InputError
from curricle.similarity.trajectories import trajectories

Eigenvalues = NDArray[np.complex128]


def dynamics_distance(x: ArrayLike, y: ArrayLike, *, modes: int = 10, delays: int = 1) -> float:
    """The least sqrt(sum |a_i - b_j|^2) over pairings of x's and y's `operator_eigenvalues`.

    x and y are (trials, steps, units) and may differ in all three. A metric on the eigenvalues:
    0 for dynamics that differ by a change of coordinates, as long as `modes` covers them.
    """
    return between(fit("x", x, modes=modes, delays=delays), fit("y", y, modes=modes, delays=delays))


def operator_eigenvalues(states: ArrayLike, *, modes: int = 10, delays: int = 1) -> Eigenvalues:
    """Eigenvalues (modes,) of A in the least-squares fit z[t+1] = A z[t] + b, largest first.

    `states` is (trials, steps, units); no pair of steps spans two trials. z is the top `modes` PCs
    of `delays` successive states, stacked: more than one reveals what the units show only in
    part. A mode that the states lack has eigenvalue 0. Inputs are not modelled.
    """
    return fit("states", states, modes=modes, delays=delays)


def fit(name: str, states: ArrayLike, *, modes: int = 10, delays: int = 1) -> Eigenvalues:
    """`operator_eigenvalues`, with the name to use in errors."""
    states = trajectories(name, states)
    modes, delays = arrays.count("modes", modes), arrays.count("delays", delays)
    trials, steps, units = states.shape
    pairs, fitted = trials * max(0, steps - delays), min(modes, units * delays)
    if pairs <= fitted:
        raise InputError(
            f"{name} has {pairs} pairs of successive states, too few for {fitted} modes; "
            "pass more or longer trials, or fewer modes or delays"
        )
    windows = np.concatenate([states[:, d : d - delays] for d in range(delays)], axis=-1)
    past = Centred(f"{name} before its last step", windows.reshape(pairs, -1))
    kept = min(modes, past.rank)
    shares, axes = (part[:kept] for part in past.spectrum)
    now = past.project(axes).reshape(trials, -1, kept)
    last = (states[:, -delays:].reshape(trials, 1, -1) - past.mean) @ axes.T
    following = np.concatenate([now[:, 1:], last], axis=1)
    # The past is centred and uncorrelated in these axes, so the normal equations are diagonal.
    operator = following.reshape(pairs, kept).T @ now.reshape(pairs, kept) / (shares * past.total)
    values = np.zeros(modes, np.complex128)
    values[:kept] = np.linalg.eigvals(operator)
    return values[np.argsort(-abs(values), kind="stable")]


def between(a: Eigenvalues, b: Eigenvalues) -> float:
    """The distance between two equally long sets of eigenvalues, under their best pairing."""
    cost = abs(a[:, None] - b) ** 2
    return float(np.sqrt(cost[linear_sum_assignment(cost)].sum()))
