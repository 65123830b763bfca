"""The cells as one would write them for speed in plain JAX and in PyTorch.

Each maps weights and inputs (steps, batch, inputs) to outputs (steps, batch, outputs). Time comes
first, and the inputs and the readout are multiplied outside the loop, as suits these libraries.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import optax
import torch
from jax import Array

from curricle.networks import Cell, Weights

_JAX = {"tanh": jnp.tanh, "relu": jax.nn.relu, "softplus": jax.nn.softplus}
_TORCH = {"tanh": torch.tanh, "relu": torch.relu, "softplus": torch.nn.functional.softplus}


def jax_scan(cell: Cell, weights: Weights, inputs: Array, unroll: int = 1) -> Array:
    """A plain scan, left to automatic differentiation."""
    w_rec, sigmoid, activate = weights.w_rec.T, jax.nn.sigmoid, _JAX[cell.activation]
    units, rows = w_rec.shape

    def step(state: tuple[Array, Array], drive: Array) -> tuple[tuple[Array, Array], Array]:
        rate, inner = state
        recurrent = rate @ w_rec
        if cell.kind == "leaky":
            rate = (1 - cell.leak) * rate + cell.leak * activate(recurrent + drive)
        elif cell.kind == "current":
            inner = (1 - cell.leak) * inner + cell.leak * (recurrent + drive)
            rate = activate(inner)
        elif cell.kind == "gru":
            reset, keep = jnp.split(sigmoid((recurrent + drive)[:, : 2 * units]), 2, axis=1)
            recalled = recurrent[:, 2 * units :] + weights.bias[rows:]
            candidate = jnp.tanh(drive[:, 2 * units :] + reset * recalled)
            rate = candidate + keep * (rate - candidate)
        else:
            write, keep, new, show = jnp.split(recurrent + drive, 4, axis=1)
            inner = sigmoid(keep) * inner + sigmoid(write) * jnp.tanh(new)
            rate = sigmoid(show) * jnp.tanh(inner)
        return (rate, inner), rate

    zeros = jnp.zeros((inputs.shape[1], units))
    start = (activate(zeros) if cell.kind == "current" else zeros, zeros)
    drives = inputs @ weights.w_in.T + weights.bias[:rows]
    _, rates = jax.lax.scan(step, start, drives, unroll=unroll)
    return rates @ weights.w_out.T


def jax_by_hand(cell: Cell, weights: Weights, inputs: Array, unroll: int = 1) -> Array:
    """The leaky tanh cell with a hand-written derivative."""
    return _leaky(cell.leak, unroll, weights, inputs)


def _leaky_forward(leak: float, unroll: int, weights: Weights, inputs: Array) -> tuple[Array, Any]:
    w_rec = weights.w_rec.T

    def step(rate: Array, given: Array) -> tuple[Array, Array]:
        drive = rate @ w_rec + (given[:, :, None] * weights.w_in.T).sum(axis=1) + weights.bias
        rate = (1 - leak) * rate + leak * jnp.tanh(drive)
        return rate, rate

    # A first row of zeros would cost a copy of all the rates; the backward pass does without.
    _, rates = jax.lax.scan(step, jnp.zeros((inputs.shape[1], len(w_rec))), inputs, unroll=unroll)
    return rates @ weights.w_out.T, (weights, inputs, rates)


def _leaky_backward(leak: float, unroll: int, saved: Any, d_outputs: Array) -> tuple[Weights, None]:
    weights, inputs, rates = saved

    def step(carried: Array, t: Array) -> tuple[Array, Array]:
        before = jnp.where(t > 0, rates[jnp.maximum(t - 1, 0)], 0)
        value = (rates[t] - (1 - leak) * before) / leak
        d_rate = carried + (d_outputs[t][:, :, None] * weights.w_out).sum(axis=1)
        d_drive = leak * (1 - value**2) * d_rate
        return (1 - leak) * d_rate + d_drive @ weights.w_rec, d_drive

    steps = jnp.arange(len(rates))
    _, d_drives = jax.lax.scan(step, jnp.zeros_like(rates[0]), steps, reverse=True, unroll=unroll)
    summed = partial(jnp.einsum, "tbi,tbj->ij")  # one large product, not one for each step
    with_ones = jnp.concatenate([inputs, jnp.ones_like(inputs[..., :1])], axis=-1)
    d_in, d_rec = summed(with_ones, d_drives).T, summed(d_drives[1:], rates[:-1])
    d_out = summed(d_outputs, rates)
    return Weights(d_rec, d_in[:, :-1], d_in[:, -1], d_out, jnp.zeros_like(weights.b_out)), None


@partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _leaky(leak: float, unroll: int, weights: Weights, inputs: Array) -> Array:
    return _leaky_forward(leak, unroll, weights, inputs)[0]


_leaky.defvjp(_leaky_forward, _leaky_backward)


def jax_loss(
    model: Callable[..., Array], cell: Cell, weights: Weights, inputs: Array, targets: Array
) -> Array:
    return jnp.mean((model(cell, weights, inputs) - targets) ** 2)


def jax_update(
    loss: Callable[..., Array], optimiser: optax.GradientTransformation, state: Any, batch: Any
) -> tuple[Any, None]:
    """One step of a scan over batches, whose state is the weights and the optimiser's memory."""
    weights, memory = state
    change, memory = optimiser.update(jax.grad(loss)(weights, *batch), memory)
    return (optax.apply_updates(weights, change), memory), None


TorchModel = tuple[Callable[[torch.Tensor], torch.Tensor], list[torch.Tensor]]


def torch_loop(cell: Cell, weights: Weights) -> TorchModel:
    """A Python loop over the steps, and its parameters with the recurrent weights first."""
    parameters = [torch.tensor(array, requires_grad=True) for array in weights[:4]]
    (w_rec, w_in, bias, w_out), activate = parameters, _TORCH[cell.activation]
    rows, units = w_rec.shape

    def run(inputs: torch.Tensor) -> torch.Tensor:
        inner = torch.zeros(inputs.shape[1], units)
        rate, rates = activate(inner) if cell.kind == "current" else inner, []
        transposed, recall_bias = w_rec.T, torch.cat([torch.zeros(2 * units), bias[rows:]])
        for drive in torch.nn.functional.linear(inputs, w_in, bias[:rows]).unbind():
            total = torch.addmm(recall_bias if cell.kind == "gru" else drive, rate, transposed)
            if cell.kind == "leaky":
                rate = torch.lerp(rate, activate(total), cell.leak)
            elif cell.kind == "current":
                inner = torch.lerp(inner, total, cell.leak)
                rate = activate(inner)
            elif cell.kind == "gru":
                (gates, recalled), (given, new) = (
                    total.split(2 * units, 1),
                    drive.split(2 * units, 1),
                )
                reset, keep = (gates + given).sigmoid().chunk(2, 1)
                rate = torch.lerp(torch.addcmul(new, reset, recalled).tanh(), rate, keep)
            else:
                write, keep, new, show = total.chunk(4, 1)
                inner = torch.addcmul(keep.sigmoid() * inner, write.sigmoid(), new.tanh())
                rate = show.sigmoid() * inner.tanh()
            rates.append(rate)
        return torch.stack(rates) @ w_out.T

    return run, parameters


def torch_fused(cell: Cell, weights: Weights) -> TorchModel:
    """`nn.GRU` or `nn.LSTM`, and its parameters with the recurrent weights first."""
    w_rec, w_in, bias, w_out = (torch.tensor(array) for array in weights[:4])
    rows, units = w_rec.shape
    layer = {"gru": torch.nn.GRU, "lstm": torch.nn.LSTM}[cell.kind](w_in.shape[1], units)
    recall_bias = torch.cat([torch.zeros(2 * rows - len(bias)), bias[rows:]])
    values = {"weight_hh_l0": w_rec, "weight_ih_l0": w_in, "bias_ih_l0": bias[:rows]}
    layer.load_state_dict(values | {"bias_hh_l0": recall_bias})
    parameters = [getattr(layer, name) for name in values] + [w_out.requires_grad_()]
    return lambda inputs: layer(inputs)[0] @ w_out.T, parameters
