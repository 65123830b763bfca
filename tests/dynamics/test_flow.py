import numpy as np
import pytest
from jax.tree_util import Partial

from curricle import dynamics
from curricle.base.errors import InputError

WEIGHTS = np.array([[0.5, -0.8, 0.0], [0.8, 0.5, 0.1], [0.0, 0.0, 0.7]])


@pytest.fixture
def step(maps):
    return maps.leaky(WEIGHTS, linear=True)


def test_split_depends_only_on_the_span_of_the_readout(step, rng):
    states, time = rng.normal(size=(200, 3)), np.arange(200) % 4
    flow = states @ WEIGHTS.T - states
    skewed = [[3, 0, 0], [1, 1e-2, 0], [2, 2, 0], [0, 0, 0]]
    split = dynamics.flow_split(step, states, skewed, time=time)
    np.testing.assert_allclose(split.along, np.linalg.norm(flow[:, :2], axis=1))
    np.testing.assert_allclose(split.across, abs(flow[:, 2]))
    np.testing.assert_allclose(split.mean_across, abs(flow[:, 2]).reshape(-1, 4).mean(axis=0))
    np.testing.assert_allclose(dynamics.flow_split(step, states, [0, 0, 5]).along, split.across)


def test_field_in_given_axes(step, rng):
    states = rng.normal(size=(50, 3))
    field = dynamics.flow_field(step, states, axes=[[-2, 0, 0], [1, 1, 0]], grid=5)
    np.testing.assert_allclose(field.plane.axes, [[-1, 0, 0], [0, 1, 0]], atol=1e-12)
    at = states.mean(axis=0) + np.dstack([field.grid * [-1, 1], np.zeros((5, 5))])
    flow = at @ WEIGHTS.T - at
    np.testing.assert_allclose(field.flow, flow[..., :2] * [-1, 1])
    np.testing.assert_allclose(field.off_plane, abs(flow[..., 2]))


def test_principal_plane_and_widest_axis(step, rng):
    states = rng.normal(size=(4000, 3)) * [1, 9, 3]
    axes = dynamics.flow_field(step, states).plane.axes
    np.testing.assert_allclose(abs(axes), [[0, 1, 0], [0, 0, 1]], atol=0.03)
    np.testing.assert_allclose(
        dynamics.widest_axis(states, outside=[0, 2, 0]), [0, 0, 1], atol=0.03
    )


def test_recovery_of_a_linear_map(step, rng):
    found = dynamics.recovery(step, rng.normal(size=(4, 3)), [0, 0, 9], sizes=[-2, 1], steps=6)
    powers = np.array([np.linalg.matrix_power(WEIGHTS, n)[:, 2] for n in range(7)])
    np.testing.assert_allclose(found.remaining, [0.7 ** np.arange(7)] * 2)
    np.testing.assert_allclose(found.distance[0, 3], 2 * np.linalg.norm(powers, axis=1))


def test_trajectories_repeat_their_inputs():
    paths = dynamics.trajectories(Partial(lambda h, x: h + x), [[10]], steps=5, inputs=[[1], [2]])
    assert paths.ravel().tolist() == [10, 11, 13, 14, 16, 17]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda step, h: dynamics.flow_split(step, h, np.zeros(3)), "all zeros"),
        (lambda step, h: dynamics.flow_split(step, h, np.ones((3, 2))), "rows of 3 units"),
        (lambda step, h: dynamics.flow_split(step, h, h[0], time=[1]), "one each"),
        (lambda step, h: dynamics.flow_field(step, 0 * h), "constant"),
        (lambda step, h: dynamics.flow_field(step, h, axes=[h[0], 2 * h[0]]), "independent"),
        (lambda step, h: dynamics.widest_axis(h, outside=np.eye(3)), "only within"),
        (lambda step, h: dynamics.recovery(step, h, np.zeros(3)), "not all zero"),
        (lambda step, h: dynamics.recovery(step, h, h[0], sizes=[0]), "no push"),
        (lambda step, h: dynamics.lyapunov_spectrum(step, h[0], top=4), "3 exponents"),
        (lambda step, h: dynamics.fixed_points(step, h, tolerance=0), "between 0 and 1"),
        (lambda step, h: dynamics.fixed_points(step, h * np.nan), "NaN"),
        (lambda step, h: dynamics.attractor(step, h), r"shape \(units\)"),
    ],
)
def test_bad_input(step, rng, call, message):
    with pytest.raises(InputError, match=message):
        call(step, rng.normal(size=(5, 3)))
