"""The GPU's passes as a function that JAX can differentiate."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from curricle.kernels.cells import RULES
from curricle.kernels.gpu import passes
from curricle.kernels.gpu.launch import launch
from curricle.kernels.gpu.passes import Recurrence
from curricle.kernels.gpu.threads import THREADS

# The recurrent, input and readout weights, with the gates along a first axis.
_Weights = tuple[Array, Array, Array]
# The first slots, the inputs and any noise: what has no gradient.
_Data = tuple[Array, Array, Array | None]

_einsum: Callable[..., Array] = partial(jnp.einsum, precision="highest")


def fused_rollout(
    cell: tuple[str, str],
    *,
    w_rec: Array,
    w_in: Array,
    w_out: Array,
    inputs: Array,
    leak: float,
    resting_rate: float | Array,
    noise: Array | None,
    with_rates: bool = False,
) -> tuple[Array, Array | None]:
    """As the CPU's `fused_rollout`, but `noise` is already drawn, as (batch, steps, units)."""
    rule, units = RULES[cell], w_out.shape[1]
    weights = (w_rec.reshape(-1, units, units), w_in.reshape(-1, units, w_in.shape[1]), w_out)
    start = jnp.zeros((rule.slots, THREADS)).at[0].set(resting_rate)
    with_ones = jnp.pad(inputs, [(0, 0), (0, 0), (0, 1)], constant_values=1)
    arrays = jax.tree.map(jnp.float32, (weights, (start, with_ones, noise)))
    return _rollout(Recurrence(rule, leak, units), with_rates, *arrays)


def _widen(array: Array, axis: int = -1) -> Array:
    """Spare threads get zeros."""
    widths = [(0, 0)] * array.ndim
    widths[axis] = (0, THREADS - array.shape[axis])
    return jnp.pad(array, widths)


def _forward(
    recurrence: Recurrence, with_rates: bool, weights: _Weights, data: _Data
) -> tuple[tuple[Array, Array | None], Any]:
    (rule, _, units), (w_rec, w_in, w_out), (start, inputs, noise) = recurrence, weights, data
    drives = _einsum("bti,gui->btgu", inputs, _widen(w_in, 1))
    if noise is not None:
        drives = drives.at[:, :, rule.noisy_gate].add(_widen(noise))
    tape = launch(
        partial(passes.forward, recurrence),
        [_widen(w_rec.swapaxes(1, 2)), start, drives],
        (len(inputs), inputs.shape[1] + 1, rule.slots, THREADS),
        shared_rows=1,
    )
    rates = tape[:, 1:, 0, :units]
    outputs = _einsum("btu,ou->bto", rates, w_out)
    return (outputs, rates if with_rates else None), (w_rec, w_out, inputs, tape)


def _backward(
    recurrence: Recurrence, with_rates: bool, saved: Any, cotangents: tuple[Array, Array]
) -> tuple[_Weights, None]:
    (rule, _, units), (w_rec, w_out, inputs, tape) = recurrence, saved
    (d_outputs, d_rates), record = cotangents, jnp.arange(tape.shape[1], dtype=jnp.int32)
    given, counted = _einsum("bto,ou->btu", d_outputs, _widen(w_out)), d_outputs.any(axis=-1)
    if with_rates:
        given, counted = given + _widen(d_rates), counted | d_rates.any(axis=-1)
    ends = (counted * record[1:]).max(axis=1)
    d_drives = launch(
        partial(passes.backward, recurrence),
        [_widen(w_rec), jnp.zeros(THREADS, jnp.float32), ends, tape, given],
        (*tape.shape[:2], rule.gates + rule.input_gates, THREADS),
        shared_rows=rule.gates,
    )

    # Record t is what the gates of step t and the outputs of step t - 1 multiply.
    seen = jnp.concatenate([tape[:, :, 0, :units], jnp.pad(inputs, [(0, 0), (0, 1), (0, 0)])], -1)
    seen = jnp.where((record <= ends[:, None])[..., None], seen, 0)
    d_outputs = jnp.pad(d_outputs, [(0, 0), (1, 0), (0, 0)])
    # A product for each sequence fills the device, where one long product would not.
    d_gates = _einsum("btgu,btj->bguj", d_drives, seen).sum(axis=0)[:, :units]
    d_out = _einsum("bto,btj->boj", d_outputs, seen).sum(axis=0)[:, :units]
    return (d_gates[: rule.gates, :, :units], d_gates[..., units:], d_out), None


@partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _rollout(
    recurrence: Recurrence, with_rates: bool, weights: _Weights, data: _Data
) -> tuple[Array, Array | None]:
    return _forward(recurrence, with_rates, weights, data)[0]


_rollout.defvjp(_forward, _backward)
