import itertools
import pickle

import jax.numpy as jnp
import numpy as np
import pytest
from scipy import optimize

from curricle import dynamics


@pytest.mark.parametrize("units", [2, 3, 5])
def test_bistable_units_have_three_to_the_n_points(maps, rng, units):
    step = maps.leaky(2 * np.eye(units), leak=0.9)
    found = dynamics.fixed_points(step, rng.uniform(-1, 1, (1024, units)))
    signs = sorted(tuple(np.round(point.state / maps.r).astype(int)) for point in found)
    assert signs == list(itertools.product([-1, 0, 1], repeat=units))
    assert len(found.stable) == 2**units
    assert (found.index_sum, found.slow, found.manifolds) == (1, (), ())
    for point in found:
        residual = 0.9 * (np.tanh(2 * point.state) - point.state)
        assert np.linalg.norm(residual) <= 1e-10
        assert point.unstable_dims == np.sum(abs(point.state) < 0.5)
    np.testing.assert_allclose(found.stable[0].eigenvalues, 0.249735, atol=1e-6)


def test_saddles_are_found_from_starts_at_the_attractors(maps):
    corners = list(itertools.product([-0.9, 0.9], repeat=2))
    found = dynamics.fixed_points(maps.leaky(2 * np.eye(2)), corners)
    kinds = sorted(point.stability for point in found)
    assert kinds == ["saddle"] * 4 + ["source"] + ["stable"] * 4


def test_index_check_reports_a_missed_point():
    found = dynamics.fixed_points(
        lambda h: 2 * jnp.tanh(h / 2) + 98 * jnp.tanh(h / 98) / 9, [[1e-3]]
    )
    assert (len(found), found.index_sum) == (1, -1)
    assert "missed" in found.index_check


@pytest.mark.parametrize("seed", range(4))
def test_finds_what_scipy_finds(maps, seed):
    rng = np.random.default_rng(seed)
    weights, bias = 1.5 * np.eye(5) + 0.4 * rng.normal(size=(5, 5)), 0.1 * rng.normal(size=5)
    starts = rng.uniform(-1, 1, (200, 5))
    found = dynamics.fixed_points(maps.leaky(weights, bias=bias), starts)
    ours = np.array([point.state for point in found])
    np.testing.assert_allclose(np.tanh(ours @ weights.T + bias), ours, atol=1e-10, rtol=0)
    roots = [optimize.root(lambda h: np.tanh(weights @ h + bias) - h, h) for h in starts]
    theirs = [root.x for root in roots if abs(root.fun).max() < 1e-9]
    assert max(np.linalg.norm(ours - root, axis=1).min() for root in theirs) < 1e-6
    assert found.index_sum == 1


def test_linearisation_and_its_pickled_copy(maps, rng):
    weights = rng.normal(size=(5, 5)) / 3
    found = dynamics.fixed_points(maps.leaky(weights, bias=0.3), np.zeros((1, 5)))
    for point in (found[0], pickle.loads(pickle.dumps(found))[0]):
        jacobian = (1 - point.state**2)[:, None] * weights
        left, values, right = point.left_eigenvectors, point.eigenvalues, point.right_eigenvectors
        np.testing.assert_allclose(point.jacobian, jacobian, atol=1e-9)
        np.testing.assert_allclose(jacobian @ right, right * values, atol=1e-9)
        np.testing.assert_allclose(left @ jacobian, values[:, None] * left, atol=1e-9)
        np.testing.assert_allclose(left @ right, np.eye(5), atol=1e-9)
        assert np.all(np.diff(abs(values)) <= 0)


def ghost(offset):
    return lambda h: jnp.array([h[0] + 0.3 * (offset + h[0] ** 2), 0.5 * h[1]])


def test_a_ghost_is_one_slow_point_and_no_fixed_point(rng):
    found = dynamics.fixed_points(ghost(1e-3), rng.uniform(-1, 1, (200, 2)))
    assert (len(found), len(found.slow), found.manifolds) == (0, 1, ())
    assert found.slow[0].speed == pytest.approx(3e-4)
    np.testing.assert_allclose(found.slow[0].state, 0, atol=1e-4)


def test_a_close_pair_is_not_merged(rng):
    found = dynamics.fixed_points(ghost(-1e-6), rng.uniform(-1, 1, (200, 2)))
    assert sorted(point.state[0] for point in found) == pytest.approx([-1e-3, 1e-3], abs=1e-6)


def test_a_triple_root_is_one_point(maps, rng):
    found = dynamics.fixed_points(maps.leaky(np.diag([1, 0.5])), rng.uniform(-1, 1, (200, 2)))
    assert (len(found), found.index_sum) == (1, None)


@pytest.mark.parametrize("dimension", [1, 2, 5])
def test_an_exact_continuum_is_one_object(maps, rng, dimension):
    basis = np.linalg.qr(rng.normal(size=(5, 5))).Q
    weights = basis * np.where(np.arange(5) < dimension, 1, 0.4) @ basis.T
    found = dynamics.fixed_points(maps.leaky(weights, linear=True), rng.normal(size=(200, 5)))
    (manifold,), (point,) = found.manifolds, found
    assert (manifold.dimension, manifold.exact) == (dimension, True)
    assert (point.marginal_dims, point.stability, found.index_sum) == (dimension, "marginal", None)
    np.testing.assert_allclose(manifold.states @ basis[:, dimension:], 0, atol=1e-9)
    assert np.ptp(manifold.states @ basis[:, 0]) > 4


def test_two_lines_are_two_objects(maps, rng):
    step = maps.leaky(np.diag([1, 2]), linear=[True, False])
    found = dynamics.fixed_points(step, rng.uniform(-1, 1, (200, 2)))
    heights = sorted(manifold.states[:, 1].mean() for manifold in found.manifolds)
    assert heights == pytest.approx([-maps.r, 0, maps.r], abs=1e-8)
    assert len(found) == 3


def test_a_ring_with_drift_is_one_manifold_that_keeps_its_true_fixed_points(rng):
    def step(h):
        turn = 0.004 * h[0] * h[1] * jnp.array([-h[1], h[0]])
        return h + 0.3 * (1 - h @ h) * h + turn

    found = dynamics.fixed_points(step, rng.normal(size=(300, 2)))
    (ring,) = found.manifolds
    assert (ring.dimension, ring.exact, found.slow) == (1, False, ())
    np.testing.assert_allclose(np.linalg.norm(ring.states, axis=1), 1, atol=0.01)
    assert np.diff(np.sort(np.arctan2(*ring.states.T))).max() < 0.5
    assert (len(found), len(found.stable), found.index_sum) == (5, 2, 1)


def test_a_small_leak_makes_no_manifold(maps, rng):
    found = dynamics.fixed_points(maps.leaky(2 * np.eye(2), leak=0.001), rng.normal(size=(200, 2)))
    assert (len(found), found.manifolds) == (9, ())


def test_a_map_without_fixed_points(maps, rng):
    step = maps.leaky(np.eye(2), bias=1.0, linear=True)
    found = dynamics.fixed_points(step, rng.normal(size=(20, 2)))
    assert (len(found), found.slow, found.manifolds) == (0, (), ())
