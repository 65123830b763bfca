"""The fused passes as a function that JAX can differentiate."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from curricle.kernels import bridge
from curricle.kernels.cells import RULES
from curricle.kernels.layout import Plan, make_plan, pad_to

# Scalars (the leak and the resting rate), inputs and noise: what has no gradient.
_Data = tuple[Array, Array, Array]


def fused_rollout(
    cell: tuple[str, str],
    *,
    w_rec: Array,
    w_in: Array,
    w_out: Array,
    inputs: Array,
    leak: float,
    resting_rate: float | Array,
    noise: Array | None = None,
    with_rates: bool = False,
) -> tuple[Array, Array | None]:
    """Outputs (batch, steps, outputs) and, if asked for, rates; differentiable in the weights.

    Args:
        cell: The kind of cell and its activation.
        w_rec: (gates, units, units).
        w_in: (gates + input gates, units, inputs + 1), with the bias as its last column.
        w_out: (outputs, units).
        inputs: (batch, steps, inputs).
        noise: (batch, steps, units), added to the drive of the cell's noisy gate.
    """
    (batch, steps, _), (outputs, units), width = inputs.shape, w_out.shape, w_in.shape[-1]
    plan = make_plan(cell, batch, steps, units, width, outputs)
    plan = plan._replace(noisy=noise is not None, rates_have_gradient=with_rates)

    # Padded units have no outgoing weights, so whatever they hold reaches nothing.
    gates, depth = RULES[cell].gates, plan.units + width
    w_rec = pad_to(w_rec, (gates, plan.units, plan.units))
    w_in = pad_to(w_in, (len(w_in), plan.units, width))
    gate_rows = jnp.concatenate([w_rec, w_in[:gates]], axis=-1).reshape(-1, depth)
    matrix = jnp.concatenate([gate_rows, pad_to(w_out, (plan.rows - len(gate_rows), depth))])

    with_ones = jnp.concatenate([inputs, jnp.ones((batch, steps, 1), inputs.dtype)], axis=-1)
    data = (
        jnp.array([leak, resting_rate], jnp.float32),
        plan.arrange(with_ones, width),
        _unused() if noise is None else plan.arrange(noise, plan.units),
    )
    held, rates = _rollout(plan, matrix, w_in[gates:].reshape(-1, width), data)
    return (
        plan.restore(held, batch, outputs),
        None if rates is None else plan.restore(rates, batch, units),
    )


def _unused() -> Array:
    return jnp.zeros(1, jnp.float32)


def _run_forward(
    plan: Plan, matrix: Array, input_matrix: Array, data: _Data
) -> tuple[tuple[Array, Array | None], Array]:
    scalars, inputs, noise = data
    whole_tape = plan.held_shape(plan.record // plan.lanes)
    outputs, tape, *_ = bridge.call(
        bridge.FORWARD,
        plan,
        [scalars, matrix, input_matrix, inputs, noise],
        [
            plan.held_shape(plan.outputs),
            whole_tape if plan.keeps_tape else (2, plan.stack, plan.record),
            (plan.stack, plan.drives),
            (matrix.size + input_matrix.size,),
        ],
    )
    return (outputs, tape[:, :, :, : plan.units] if plan.rates_have_gradient else None), tape


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _rollout(
    plan: Plan, matrix: Array, input_matrix: Array, data: _Data
) -> tuple[Array, Array | None]:
    plan = plan._replace(keeps_tape=plan.rates_have_gradient)
    return _run_forward(plan, matrix, input_matrix, data)[0]


def _forward(
    plan: Plan, matrix: Array, input_matrix: Array, data: _Data
) -> tuple[tuple[Array, Array | None], tuple[Array, Array, Array]]:
    results, tape = _run_forward(plan, matrix, input_matrix, data)
    return results, (data[0], matrix, tape)


def _backward(
    plan: Plan, saved: tuple[Array, Array, Array], cotangents: tuple[Array, Array | None]
) -> tuple[Array, Array, None]:
    (scalars, matrix, tape), (d_outputs, d_rates) = saved, cotangents
    step = (plan.stack, plan.units, plan.lanes)
    gradient, input_gradient, *_ = bridge.call(
        bridge.BACKWARD,
        plan,
        [scalars, matrix, tape, d_outputs, _unused() if d_rates is None else d_rates],
        [
            (plan.gradient_rows, plan.gradient_stride),
            (plan.input_gradient_rows, plan.gradient_stride),
            (plan.chunk_steps, plan.stack, plan.drives),
            (plan.used_rows, plan.units),
            step,
            step,
        ],
    )
    d_matrix = pad_to(gradient[: plan.used_rows, : matrix.shape[1]], matrix.shape)
    return d_matrix, input_gradient[: plan.input_rows, : plan.inputs], None


_rollout.defvjp(_forward, _backward)
