"""Recurrent noise is Gaussian and independent, and the same for the scan and the kernel."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special, stats

from curricle.base.normal import quantile
from curricle.networks import Cell, Weights
from curricle.networks.rollout import draw_noise, kernel_rollout

# Its state is its drive, and its noise has an SD of 1.
CELL = Cell("current", "relu", leak=1.0, noise=0.5**0.5)
SHAPE = (32, 200, 100)
draw = jax.jit(draw_noise, static_argnums=(0, 2))


def noise(seed, shape=SHAPE):
    return np.asarray(draw(CELL, np.uint32(seed), shape), float)


def test_every_possible_value_is_its_normal_quantile():
    bins = np.arange(2**24, dtype=np.uint32)
    found = jax.jit(lambda bits: quantile(bits, jnp.log))(bins << 8)
    assert np.abs(found - special.ndtri((bins + 0.5) / 2**24)).max() < 5e-6


@pytest.mark.parametrize("seed", [0, 1, 2**32 - 1])
def test_noise_is_standard_normal(seed):
    assert stats.kstest(noise(seed).ravel(), "norm").pvalue > 1e-3


@pytest.mark.parametrize("transform", [lambda z: z, np.abs], ids=["values", "sizes"])
@pytest.mark.parametrize("other_seed", [0, 1, 2**31])
def test_no_shift_correlates_a_seed_with_itself_or_another(transform, other_seed):
    first, second = (np.fft.rfftn(stats.zscore(transform(noise(s)), None)) for s in (0, other_seed))
    scores = np.fft.irfftn(first * second.conj()).ravel() / np.prod(SHAPE) ** 0.5
    # Chance gives one score above 6 in 800 such tests. The first score is of no shift at all.
    assert np.abs(scores[other_seed == 0 :]).max() < 6


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_neighbours_fill_the_cube_evenly(axis):
    cells = np.moveaxis((16 * special.ndtr(noise(7, (96, 96, 96)))).astype(int), axis, -1)
    counts = np.bincount(cells.reshape(-1, 3) @ [256, 16, 1], minlength=16**3)
    assert 1e-3 < stats.chisquare(counts).pvalue < 1 - 1e-3


def test_padding_in_time_changes_no_number():
    np.testing.assert_allclose(noise(3)[:, :50], noise(3, (32, 50, 100)), atol=2e-6)


@pytest.mark.parametrize("batch", [1, 6, 63])
def test_the_kernel_draws_the_same_numbers(batch):
    shapes = [(37, 37), (37, 1), (37,), (1, 37), (1,)]
    weights = Weights(*(np.zeros(shape, np.float32) for shape in shapes))
    run = jax.jit(kernel_rollout, static_argnums=(0, 4))
    rates = run(CELL, weights, np.zeros((batch, 50, 1)), np.uint32(2**32 - 5), True).rates
    np.testing.assert_allclose(rates, noise(2**32 - 5, rates.shape).clip(0), rtol=0, atol=5e-6)
