import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.tree_util import Partial

from curricle import dynamics
from curricle.base.errors import InputError

WEIGHTS = np.array([[0.3, -0.7], [0.6, 0.1]], np.float32)
ON_DEVICE = jnp.asarray(WEIGHTS)


def cell(weights, activation, h):
    return activation(weights @ h + 0.5)


@pytest.mark.parametrize(
    "step",
    [
        lambda h: jnp.tanh(WEIGHTS @ h + 0.5),
        jax.jit(lambda h: jnp.tanh(ON_DEVICE @ h + 0.5)),
        Partial(cell, ON_DEVICE, jnp.tanh),
        Partial(cell, WEIGHTS, Partial(jnp.tanh)),
    ],
)
def test_float32_weights_are_analysed_in_float64(step):
    (point,) = dynamics.fixed_points(step, np.zeros((1, 2), np.float32))
    residual = np.tanh(WEIGHTS.astype(float) @ point.state + 0.5) - point.state
    assert np.linalg.norm(residual) <= 1e-10
    assert jnp.zeros(1).dtype == np.float32


def test_a_closure_whose_values_change_is_never_stale():
    def step(h):
        return gain * h + bias

    for gain, bias in ((0.5, np.ones(2)), (0.5, np.full(2, 3.0)), (0.75, np.ones(2))):
        found = dynamics.fixed_points(step, np.zeros((1, 2)))
        np.testing.assert_allclose(found[0].state, bias / (1 - gain))


def test_networks_of_one_shape_compile_once(rng, caplog):
    def analyse(weights):
        dynamics.attractor(lambda h: jnp.sin(weights @ h), [0.1, 0.2])
        dynamics.attractor(Partial(cell, weights, Partial(jnp.tanh)), [0.1, 0.2])

    analyse(WEIGHTS)
    with jax.log_compiles():
        analyse(WEIGHTS / 2)
        assert "Finished XLA compilation" not in caplog.text
        jax.jit(lambda x: x + 1)(1.0)
        assert "Finished XLA compilation" in caplog.text


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (WEIGHTS, "pass a function"),
        (lambda h: np.tanh(h), "jax.numpy"),
        (lambda h: h if h[0] > 0 else -h, "jnp.where"),
        (lambda h: np.eye(3) @ h, "one value per unit"),
        (lambda h, x: h + x, "together with inputs"),
        (lambda h: (h, h), "only the next state"),
        (lambda h: h[:1], "same shape"),
        (lambda h: h.astype(jnp.float32), "remove its cast"),
    ],
)
def test_unusable_steps(step, message):
    with pytest.raises(InputError, match=message):
        dynamics.attractor(step, [0.1, 0.2])
