"""Each cell's equation, as a pure JAX function of one state vector."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.nn import sigmoid

from curricle.base.errors import InputError
from curricle.base.seeding import digest
from curricle.networks.cell import Cell, Weights

ACTIVATE: dict[str, Callable[[Any], Array]] = {
    "tanh": jnp.tanh,
    "relu": jax.nn.relu,
    "softplus": jax.nn.softplus,
}


def _leaky(cell: Cell, weights: Weights, h: Array, x: Array, noise: Any) -> Array:
    """h' = (1-a) h + a f(W h + W_in x + b)"""
    drive = weights.w_rec @ h + weights.w_in @ x + weights.bias + noise
    return (1 - cell.leak) * h + cell.leak * ACTIVATE[cell.activation](drive)


def _current(cell: Cell, weights: Weights, h: Array, x: Array, noise: Any) -> Array:
    """h' = (1-a) h + a (W f(h) + W_in x + b)"""
    drive = weights.w_rec @ rates(cell, h) + weights.w_in @ x + weights.bias + noise
    return (1 - cell.leak) * h + cell.leak * drive


def _gru(cell: Cell, weights: Weights, h: Array, x: Array, noise: Any) -> Array:
    h_reset, h_keep, h_new = jnp.split(weights.w_rec @ h, 3)
    x_reset, x_keep, x_new = jnp.split(weights.w_in @ x, 3)
    b_reset, b_keep, b_new, b_recalled = jnp.split(weights.bias, 4)
    reset, keep = sigmoid(h_reset + x_reset + b_reset), sigmoid(h_keep + x_keep + b_keep)
    candidate = jnp.tanh(x_new + b_new + noise + reset * (h_new + b_recalled))
    return (1 - keep) * candidate + keep * h


def _lstm(cell: Cell, weights: Weights, state: Array, x: Array, noise: Any) -> Array:
    h, memory = jnp.split(state, 2)
    write, keep, new, show = jnp.split(weights.w_rec @ h + weights.w_in @ x + weights.bias, 4)
    memory = sigmoid(keep) * memory + sigmoid(write) * jnp.tanh(new + noise)
    return jnp.concatenate([sigmoid(show) * jnp.tanh(memory), memory])


_EQUATIONS = {"leaky": _leaky, "current": _current, "gru": _gru, "lstm": _lstm}


def advance(cell: Cell, weights: Weights, state: Array, inputs: Array, noise: Any = 0.0) -> Array:
    """The next state."""
    if cell.built_in:
        return _EQUATIONS[cell.kind](cell, weights, state, inputs, noise)
    if cell.function is None:
        raise InputError(
            f"this network's cell is {cell.kind}, which is missing or has changed since; "
            "restore it, and call `curricle.run` on the study again, which then trains nothing"
        )
    return cell.function(weights, state, inputs) + noise


def rates(cell: Cell, states: Array) -> Array:
    """What the readout sees of states (..., state size)."""
    if cell.kind == "current":
        return ACTIVATE[cell.activation](states)
    return states[..., : states.shape[-1] // 2] if cell.kind == "lstm" else states


def trace(function: Callable[..., Any], units: int, gates: int) -> str:
    """Check a user's cell, and return a digest of its computation and constants."""
    rows = gates * units
    shapes = [(rows, units), (rows, 2), (rows,), (1, units), (1,), (units,), (2,)]
    *weights, state, inputs = (jax.ShapeDtypeStruct(shape, jnp.float32) for shape in shapes)
    try:
        with jax.enable_x64(False):
            traced = jax.make_jaxpr(function)(Weights(*weights), state, inputs)
    except Exception as error:
        raise InputError(f"cell(weights, state, inputs) failed: {error!r}") from error
    if (returned := [value.shape for value in traced.out_avals]) != [(units,)]:
        raise InputError(f"the cell returns shapes {returned}; return one state of {(units,)}")
    with jax.enable_x64(False):  # unlike the jaxpr's text, this holds every constant in full
        lowered = jax.jit(lambda *arguments: function(*arguments))
        return digest(lowered.lower(Weights(*weights), state, inputs).as_text())
