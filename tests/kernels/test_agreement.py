"""The kernels against float64 automatic differentiation of the scan."""

import os
import subprocess
import sys
from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from curricle.kernels import gpu
from curricle.kernels.host import TARGET, WIDTH
from curricle.networks import Cell, Weights
from curricle.networks.cell import ACTIVATIONS, RATE_CELLS
from curricle.networks.rollout import draw_noise, kernel_rollout, scan_rollout

CELLS = [Cell(kind, activation, leak=0.7) for kind in RATE_CELLS for activation in ACTIVATIONS]
CELLS += [Cell("gru"), Cell("lstm")]
every_cell = pytest.mark.parametrize("cell", CELLS, ids=lambda c: f"{c.kind}-{c.activation}")


def problem(cell, batch, steps, units, inputs=2, outputs=1, *, gain=0.5, noisy=False, rates=False):
    """Weights, inputs, the seed of any noise, and cotangents of the outputs and rates."""
    rng, rows = np.random.default_rng([batch, steps, units]), cell.gates * units

    def draw(scale, *shape):
        return (scale * rng.standard_normal(shape)).astype(np.float32)

    weights = Weights(
        draw(gain / units**0.5, rows, units),
        draw(1 / (1 + inputs) ** 0.5, rows, inputs),
        draw(0.3, cell.bias_blocks * units),
        draw(1 / units**0.5, outputs, units),
        draw(1, outputs),
    )
    seed = rng.integers(2**32, dtype=np.uint32) if noisy else None
    # With a mean, the gradients are sums that do not cancel.
    d_outputs, d_rates = 1 + draw(1, batch, steps, outputs), 1 + draw(1, batch, steps, units)
    return weights, draw(1, batch, steps, inputs), seed, (d_outputs, d_rates)[: 1 + rates]


# These tests spend their time in compiling. The second option is gone from later releases.
HASTY = {"xla_backend_optimization_level": 0}
if jax.__version_info__ < (0, 11):
    HASTY["xla_cpu_use_fusion_emitters"] = False


@partial(jax.jit, static_argnums=(0, 1), compiler_options=HASTY)
def run(fused, cell, weights, inputs, seed, cotangents):
    """Outputs, rates if they have a cotangent, and gradients, by name."""
    cell, seed = (cell, 0) if seed is None else (replace(cell, noise=0.2), seed)
    count = len(cotangents)

    def results(weights):
        if fused:
            return kernel_rollout(cell, weights, inputs, seed, count > 1)[:count]
        noise = draw_noise(cell, seed, (*inputs.shape[:2], weights.w_rec.shape[1]))
        return scan_rollout(cell, weights, inputs, noise)[:count]

    values, pull_back = jax.vjp(results, weights)
    found = dict(zip(("outputs", "rates"), values, strict=False))
    found["outputs without a tape"] = results(weights)[0] if fused else values[0]
    return found | pull_back(cotangents)[0]._asdict()


def in_float64(arrays):
    return jax.tree.map(lambda x: x.astype(float) if x.dtype == np.float32 else x, arrays)


def oracle(cell, *arrays):
    with jax.enable_x64():
        return jax.device_get(run(False, cell, *in_float64(arrays)))


def assert_close(found, exact):
    for name, values in exact.items():
        error = np.linalg.norm(np.asarray(found[name]) - values)
        assert error <= 1e-5 * np.linalg.norm(values) < np.inf, name


def check(cell, *sizes, **options):
    arrays = problem(cell, *sizes, **options)
    assert_close(run(True, cell, *arrays), oracle(cell, *arrays))


@every_cell
def test_every_cell_with_lanes_along_the_batch(cell):
    check(cell, 61, 45, 21, 3, 2, noisy=True, rates=True)


@pytest.mark.parametrize("cell", [CELLS[0], *CELLS[5:]], ids=lambda cell: cell.kind)
@pytest.mark.parametrize("batch", [1, 7])
def test_every_kind_with_lanes_along_the_units(cell, batch):
    check(cell, batch, 45, 21, 3, 2, noisy=batch > 1, rates=batch > 1)


@settings(max_examples=12, derandomize=True, deadline=None, phases=[Phase.generate])
@given(st.randoms(use_true_random=True), st.booleans(), st.booleans())
def test_any_shape(random, noisy, rates):
    cell = random.choice(CELLS)
    sizes = [round(most ** random.random()) for most in (100, 80, 150, 40, 40)]
    check(cell, *sizes, noisy=noisy, rates=rates)


@pytest.mark.parametrize(
    "sizes",
    [(1, 1, 1, 1, 1), (32, 1, 9, 0, 1), (16, 41, 5, 70, 50), (32, 21, 211, 2, 1), (1, 65, 260)],
)
def test_edge_shapes(sizes):
    check(Cell("gru"), *sizes, noisy=True, rates=True)


@pytest.mark.parametrize("units", [3, WIDTH + 1])
def test_a_vector_that_spills_over_the_next_gates_leaves_them_whole(units):
    check(Cell("lstm"), 3, 50, units, noisy=True, rates=True)


def test_the_papers_size():
    check(Cell("leaky", leak=0.9), 32, 198, 100)


def test_a_slow_leak_over_a_long_sequence():
    check(Cell("leaky", leak=0.02), 16, 1000, 12)


@pytest.mark.parametrize("cell", [cell for cell in CELLS if cell.activation == "tanh"], ids=str)
@pytest.mark.parametrize(("gain", "input_scale"), [(3, 1), (0.5, 100)], ids=["chaos", "saturation"])
def test_ill_conditioned_networks_over_a_short_horizon(cell, gain, input_scale):
    weights, inputs, _, (d_outputs,) = problem(cell, 16, 6, 24, gain=gain)
    weights = weights._replace(w_in=weights.w_in * np.float32(input_scale))
    arrays = weights, inputs, None, (d_outputs / d_outputs.size,)
    found = run(True, cell, *arrays)
    for name, values in oracle(cell, *arrays).items():
        np.testing.assert_allclose(found[name], values, rtol=0, atol=5e-5, err_msg=name)


def test_float64_arrays_are_converted():
    arrays = problem(CELLS[0], 3, 4, 5, noisy=True)
    with jax.enable_x64():
        found = run(True, CELLS[0], *in_float64(arrays))
    assert_close(found, oracle(CELLS[0], *arrays))


@pytest.mark.parametrize("rates", [False, True])
def test_gradients_from_a_few_early_steps(rates):
    weights, inputs, _, cotangents = problem(Cell("lstm"), 64, 50, 6, rates=rates)
    for cotangent, end in zip(cotangents, (20, 33), strict=False):
        cotangent[:, end:] = cotangent[32:] = 0
    arrays = weights, inputs, None, cotangents
    assert_close(run(True, Cell("lstm"), *arrays), oracle(Cell("lstm"), *arrays))


@every_cell
def test_nan_reaches_the_outputs_of_its_own_sequence_and_the_gradient(cell):
    weights, inputs, seed, cotangents = problem(cell, 61, 45, 21, 3, 2, noisy=True, rates=True)
    inputs[5, 30, 1] = np.nan
    found = jax.device_get(run(True, cell, weights, inputs, seed, cotangents))
    assert np.isnan(found["outputs"][5, 30:]).all()
    assert np.isfinite(np.delete(found["outputs"], 5, axis=0)).all()
    assert np.isnan(found["w_rec"]).any()


def runaway(batch):
    """A ReLU network that overflows within 100 steps, unless an input of 1 holds it down."""
    cell = Cell("leaky", "relu")
    weights, inputs, _, cotangents = problem(cell, batch, 100, 3, 1)
    w_rec, w_in = np.diag(np.float32([5, 0.5, 0.5])), np.float32([[-2], [1], [1]])
    weights = weights._replace(w_rec=w_rec, w_in=w_in, bias=np.ones(3, np.float32))
    return cell, weights, np.ones_like(inputs), cotangents


@pytest.mark.parametrize("batch", [5, 31])
def test_spare_places_in_the_batch_cannot_overflow(batch):
    cell, weights, inputs, cotangents = runaway(batch)
    assert not jnp.isfinite(run(True, cell, weights, 0 * inputs, None, cotangents)["outputs"]).all()
    arrays = weights, inputs, None, cotangents
    assert_close(run(True, cell, *arrays), oracle(cell, *arrays))


def test_an_overflow_in_a_masked_tail_leaves_the_gradient_whole():
    cell, weights, inputs, (d_outputs,) = runaway(31)
    inputs[:, 10:] = d_outputs[:, 10:] = 0
    found = run(True, cell, weights, inputs, None, (d_outputs,))
    assert not jnp.isfinite(found["outputs"]).all()
    exact = oracle(cell, weights, inputs[:, :10], None, (d_outputs[:, :10],))
    assert_close(found, {name: exact[name] for name in Weights._fields})


def test_vanishing_values_are_flushed_to_zero():
    """Some CPUs take a hundred times longer over a denormal, so none may arise in either pass."""
    cell, pulse = Cell("leaky", "relu", leak=1.0), np.zeros((1, 1000, 1), np.float32)
    pulse[0, 0] = 1
    weights = Weights(*(np.float32(value) for value in ([[0.5]], [[1]], [0], [[1]], [0])))
    found = run(True, cell, weights, pulse, None, (pulse, pulse))
    halves = np.where(np.arange(1000) <= 126, 0.5 ** np.arange(1000), 0)
    np.testing.assert_array_equal(np.ravel(found["rates"]), halves)

    # The gradient at the first step is 2^-140, which the large input would bring back into view.
    d_outputs = np.roll(pulse, 140, axis=1)
    weights = weights._replace(bias=np.ones(1, np.float32))
    found = run(True, cell, weights, 2**60 * pulse, None, (d_outputs, 0 * pulse))
    assert np.asarray(found["w_in"]).item() == 0
    assert np.asarray(found["bias"]).item() == pytest.approx(2)


@pytest.fixture
def on_gpu(use_gpu_kernel):
    """As `run`, but traced apart from the CPU's kernel."""
    use_gpu_kernel()
    return partial(run, "gpu")


@every_cell
def test_every_cell_on_a_gpu(cell, on_gpu):
    arrays = problem(cell, 5, 14, 5, 3, 2, noisy=True, rates=True)
    assert_close(on_gpu(cell, *arrays), oracle(cell, *arrays))


@pytest.mark.parametrize("sizes", [(1, 1, 1, 0, 1), (32, 198, 100), (3, 9, 128)])
def test_edge_shapes_on_a_gpu(sizes, on_gpu):
    arrays = problem(CELLS[0], *sizes)
    assert_close(on_gpu(CELLS[0], *arrays), oracle(CELLS[0], *arrays))


def test_on_a_gpu_each_sequences_masked_tail_may_overflow(on_gpu):
    cell, weights, inputs, (d_outputs,) = runaway(3)
    inputs[0, 10:] = d_outputs[0, 10:] = inputs[1] = d_outputs[1] = 0
    found = on_gpu(cell, weights, inputs, None, (d_outputs,))
    assert np.isfinite(found["outputs"]).all(axis=(1, 2)).tolist() == [False, False, True]
    exact = oracle(cell, weights, np.ones_like(inputs), None, (d_outputs,))
    assert_close(found, {name: exact[name] for name in Weights._fields})


def test_the_gpus_kernel_serves_only_what_fits_in_registers(use_gpu_kernel):
    use_gpu_kernel()
    for gates, most_units in ((1, 128), (3, 64), (4, 48)):
        assert gpu.serves(gates, most_units) and not gpu.serves(gates, most_units + 1)


@every_cell
def test_every_cell_lowers_for_cuda(cell, use_gpu_kernel):
    use_gpu_kernel(emulated=False)
    weights, *rest = problem(cell, 3, 4, 5)
    population = jax.tree.map(lambda array: np.stack([array, array]), weights)
    program = jax.jit(jax.vmap(lambda own: run.__wrapped__("gpu", cell, own, *rest)))
    assert "mosaic_gpu" in program.trace(population).lower(lowering_platforms=("cuda",)).as_text()


def check_this_target(width):
    assert width == WIDTH
    batches = [4 * width - 1, width, 3, 2 * width, 1]
    for cell, batch in zip([CELLS[0], *CELLS[4:]], batches, strict=True):
        check(cell, batch, 90, 37 if batch > 1 else 75, 3, 2, noisy=True, rates=True)


@pytest.mark.parametrize(
    ("name", "features", "width"), [("haswell", "+avx,+avx2,+fma", 8), ("generic", "", 4)]
)
def test_other_targets_on_memory_full_of_nan(name, features, width):
    if not set(features.split(",")) <= {"", *TARGET[2].split(",")}:
        pytest.skip(f"this CPU cannot run code for {name}")
    # With this value, glibc sets every bit of the memory that it hands out.
    forced = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features, "MALLOC_PERTURB_": "256"}
    subprocess.run([sys.executable, __file__, str(width)], env=os.environ | forced, check=True)


if __name__ == "__main__":
    check_this_target(int(sys.argv[1]))
