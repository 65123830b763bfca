import numpy as np
import pytest
from scipy.linalg import block_diag
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.metrics.pairwise import paired_euclidean_distances

from curricle import similarity
from curricle.base.errors import InputError


def rotation(period, gain=1.0):
    c, s = np.cos(2 * np.pi / period), np.sin(2 * np.pi / period)
    return gain * np.array([[c, -s], [s, c]])


def orbits(operator, seed=0, noise=0.0):
    rng = np.random.default_rng(seed)
    path = [rng.normal(size=(8, len(operator)))]
    for _ in range(23):
        path.append(path[-1] @ operator.T + noise * rng.normal(size=path[0].shape))
    return np.stack(path, axis=1)


def test_trajectory_distances_agree_with_scikit_learn():
    x, y = np.random.default_rng(0).normal(size=(2, 150, 7, 40))
    found = similarity.trajectory_distances(x, y)
    expected = [paired_euclidean_distances(x[:, t], y[:, t]).mean() for t in range(7)]
    assert found.per_step == pytest.approx(expected)
    assert found.mean == pytest.approx(np.mean(expected))
    assert found.between_means == pytest.approx(np.linalg.norm(x.mean((0, 1)) - y.mean((0, 1))))


def test_rotations_of_period_6_and_12_differ_by_the_chord_between_their_eigenvalues():
    found = similarity.dynamics_distance(orbits(rotation(6)), orbits(rotation(12)))
    assert found == pytest.approx(2**0.5 * 2 * np.sin(np.pi / 12))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_dynamics_distance_ignores_any_linear_embedding_and_the_starts(seed, dtype):
    operator = block_diag(rotation(6, 0.95), 0.8)
    embedded = orbits(operator, seed + 1) @ np.random.default_rng(seed).normal(size=(3, 300)) + 2
    assert similarity.dynamics_distance(orbits(operator), embedded.astype(dtype)) < 1e-6


def test_eigenvalues_agree_with_scikit_learns_regression_on_pcs():
    states = orbits(block_diag(rotation(5, 0.9), 0.7, -0.4, 0.1), noise=0.5) + 3
    past, future = states[:, :-1].reshape(-1, 5), states[:, 1:].reshape(-1, 5)
    pcs = PCA(3).fit(past)
    fitted = LinearRegression().fit(pcs.transform(past), pcs.transform(future)).coef_
    found = similarity.operator_eigenvalues(states, modes=3)
    assert np.sort(found) == pytest.approx(np.sort(np.linalg.eigvals(fitted)))


def test_delays_recover_a_rotation_from_one_unit():
    found = similarity.operator_eigenvalues(orbits(rotation(6, 0.9))[..., :1], modes=3, delays=3)
    assert found == pytest.approx([0.9 * np.exp(1j * np.pi / 3), 0.9 * np.exp(-1j * np.pi / 3), 0])


@pytest.mark.parametrize("measure", [similarity.trajectory_distances, similarity.dynamics_distance])
def test_bad_trajectories_are_refused(measure):
    x = orbits(rotation(6))
    for bad, message in [(0 * x, "y is constant"), (np.nan * x, "NaN"), (x[0], "trials, steps")]:
        with pytest.raises(InputError, match=message):
            measure(x, bad)


def test_mismatched_and_short_trajectories_are_refused():
    x = orbits(rotation(6))
    with pytest.raises(InputError, match="same trials, steps and units"):
        similarity.trajectory_distances(x, x[:, 1:])
    with pytest.raises(InputError, match="too few"):
        similarity.dynamics_distance(x, x[:1, :3])
