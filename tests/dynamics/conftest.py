"""Maps with known answers. They are Partials, so that tests of one shape share compiled code."""

from types import SimpleNamespace

import jax.numpy as jnp
import numpy as np
import pytest
from jax.tree_util import Partial


def _leaky(weights, bias, leak, linear, h):
    drive = weights @ h + bias
    return (1 - leak) * h + leak * jnp.where(linear, drive, jnp.tanh(drive))


def leaky(weights, *, bias=0.0, leak=1.0, linear=False):
    """The leaky cell. The units marked `linear` have no tanh."""
    weights = np.asarray(weights, float)
    units = len(weights)
    return Partial(_leaky, weights, np.full(units, bias), float(leak), np.full(units, linear))


def rotation(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


@pytest.fixture
def maps():
    r = 1.0
    for _ in range(50):
        r = np.tanh(2 * r)
    return SimpleNamespace(leaky=leaky, rotation=rotation, r=r, c=2 * (1 - r**2))


@pytest.fixture
def rng():
    return np.random.default_rng(0)
