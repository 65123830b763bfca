"""Weights and inputs to outputs, in two forms: a scan over the cell, and the fused kernel."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from curricle.base.normal import normal
from curricle.networks import equations
from curricle.networks.cell import Cell, Weights
lazy from curricle.kernels import fused_rollout, gpu


class Rollout(NamedTuple):
    """Each is (sequences, steps, ...), or None if it was not asked for."""

    outputs: Array
    rates: Array | None = None
    states: Array | None = None


def draw_noise(cell: Cell, seed: Array, shape: tuple[int, ...]) -> Array | None:
    """The recurrent noise that a 32-bit seed stands for, as (sequences, steps, units).

    The kernel draws the same numbers for itself. More steps extend the noise of fewer.
    """
    if not cell.noise:
        return None
    (sequences, _, units), (sequence, step, unit) = shape, jnp.indices(shape, jnp.uint32, True)
    counter = (step * units + unit) * sequences + sequence
    return cell.noise_scale * normal(jnp.asarray(seed, jnp.uint32), counter, jnp.log)


def scan_rollout(cell: Cell, weights: Weights, inputs: Array, noise: Array | None) -> Rollout:
    """Serves any cell, device and precision. Every sequence starts from a state of zero."""
    advance = jax.vmap(partial(equations.advance, cell, weights))

    def step(states: Array, given: tuple[Array, ...]) -> tuple[Array, Array]:
        states = advance(states, *given)
        return states, states

    start = jnp.zeros((len(inputs), cell.state_size(weights.w_rec.shape[1])), weights.w_rec.dtype)
    by_step = tuple(array.swapaxes(0, 1) for array in (inputs, noise) if array is not None)
    states = jax.lax.scan(step, start, by_step)[1]
    rates = equations.rates(cell, states)
    outputs = rates @ weights.w_out.T + weights.b_out
    return Rollout(*(array.swapaxes(0, 1) for array in (outputs, rates, states)))


def kernel_rollout(
    cell: Cell, weights: Weights, inputs: Array, noise_seed: Array, with_rates: bool = False
) -> Rollout:
    """Serves the built-in cells in float32, on a CPU and wherever `gpu.serves` says so."""
    if jax.default_backend() == "cpu":
        fused = partial(fused_rollout, noise=cell.noise_scale, noise_seed=noise_seed)
    else:
        noise = draw_noise(cell, noise_seed, (*inputs.shape[:2], weights.w_rec.shape[1]))
        fused = partial(gpu.fused_rollout, noise=noise)
    w_in, bias = weights.w_in, weights.bias
    if cell.kind == "gru":  # the candidate's recurrent and input drives are gates of their own
        reset, keep, new = jnp.split(w_in, 3)
        w_in = jnp.concatenate([reset, keep, jnp.zeros_like(new), new])
        reset, keep, new, recalled = jnp.split(bias, 4)
        bias = jnp.concatenate([reset, keep, recalled, new])
    outputs, rates = fused(
        (cell.kind, cell.activation),
        w_rec=weights.w_rec,
        w_in=jnp.column_stack([w_in, bias]),
        w_out=weights.w_out,
        inputs=inputs,
        leak=cell.leak,
        resting_rate=equations.rates(cell, jnp.zeros(2, jnp.float32))[0],
        with_rates=with_rates,
    )
    return Rollout(outputs + weights.b_out, rates)


def _has_kernel(cell: Cell, units: int) -> bool:
    if not cell.built_in or jax.default_backend() == "cpu":
        return cell.built_in
    return gpu.serves(cell.gates, units)


def rollout(
    cell: Cell, weights: Weights, inputs: Array, noise_seed: Array, *, with_rates: bool = False
) -> Rollout:
    """Run (sequences, steps, inputs) through the fastest form that serves the cell and device."""
    if _has_kernel(cell, weights.w_rec.shape[1]):
        return kernel_rollout(cell, weights, inputs, noise_seed, with_rates)
    noise = draw_noise(cell, noise_seed, (*inputs.shape[:2], weights.w_rec.shape[1]))
    with jax.default_matmul_precision("highest"):
        return scan_rollout(cell, weights, inputs, noise)


@partial(jax.jit, static_argnums=0)
def outputs_of(cell: Cell, weights: Weights, inputs: Array, noise_seed: Array) -> Array:
    return rollout(cell, weights, inputs, noise_seed).outputs


@partial(jax.jit, static_argnums=0)
def everything_of(cell: Cell, weights: Weights, inputs: Array, noise_seed: Array) -> Rollout:
    noise = draw_noise(cell, noise_seed, (*inputs.shape[:2], weights.w_rec.shape[1]))
    return scan_rollout(cell, weights, inputs, noise)
