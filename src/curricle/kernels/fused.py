"""The fused passes as a function that JAX can differentiate."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from curricle.kernels import bridge
from curricle.kernels.layout import Plan, make_plan

# The recurrent, input and readout weights.
_Weights = tuple[Array, Array, Array]
# Scalars (the leak, the resting rate and the noise), inputs and the seed: what has no gradient.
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
    noise: float,
    noise_seed: Array,
    with_rates: bool = False,
) -> tuple[Array, Array | None]:
    """Outputs (batch, steps, outputs) and, if asked for, rates.

    They are float32, and differentiable in the weights alone.

    Args:
        cell: The kind of cell and its activation.
        w_rec: (gates * units, units).
        w_in: ((gates + input gates) * units, inputs + 1), with the bias as its last column.
        w_out: (outputs, units).
        inputs: (batch, steps, inputs).
        noise: The SD of what is added to the drive of the cell's noisy gate.
        noise_seed: An unsigned 32-bit integer.
    """
    (batch, steps, _), (outputs, units), width = inputs.shape, w_out.shape, w_in.shape[-1]
    plan = make_plan(cell, batch, steps, units, width, outputs)
    plan = plan._replace(noisy=noise > 0, rates_have_gradient=with_rates)

    weights = (w_rec.astype("float32"), w_in.astype("float32"), w_out.astype("float32"))
    with_ones = jnp.pad(inputs.astype("float32"), [(0, 0), (0, 0), (0, 1)], constant_values=1)
    scalars = jnp.array([leak, resting_rate, noise], jnp.float32)
    data = (scalars, plan.arrange(with_ones), jnp.asarray(noise_seed, jnp.uint32))
    held, rates = _rollout(plan, weights, data)
    return plan.restore(held, outputs), None if rates is None else plan.restore(rates, units)


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _rollout(plan: Plan, weights: _Weights, data: _Data) -> tuple[Array, Array | None]:
    return _forward(plan._replace(keeps_tape=plan.rates_have_gradient), weights, data)[0]


def _forward(
    plan: Plan, weights: _Weights, data: _Data
) -> tuple[tuple[Array, Array | None], tuple[Array, ...]]:
    (w_rec, _, w_out), (scalars, inputs, seed) = weights, data
    whole_tape = plan.held_shape(plan.record // plan.lanes)
    outputs, tape, *_ = bridge.call(
        bridge.FORWARD,
        plan,
        [scalars, *weights, inputs, seed],
        [
            plan.held_shape(plan.outputs),
            whole_tape if plan.keeps_tape else (2, plan.stack, plan.record),
            (plan.stack, plan.drives),
            (plan.packed,),
        ],
    )
    rates = tape[:, :, :, : plan.units] if plan.rates_have_gradient else None
    return (outputs, rates), (scalars, w_rec, w_out, tape)


def _backward(
    plan: Plan, saved: tuple[Array, ...], cotangents: tuple[Array, Array | None]
) -> tuple[_Weights, None]:
    (d_outputs, d_rates), step = cotangents, (plan.stack, plan.slot)
    gradient, input_gradient, *_ = bridge.call(
        bridge.BACKWARD,
        plan,
        [*saved, d_outputs, jnp.zeros(1, jnp.float32) if d_rates is None else d_rates],
        [
            (plan.gradient_rows, plan.gradient_stride),
            (plan.input_gradient_rows, plan.gradient_stride),
            (plan.chunk_steps, plan.stack, plan.drives),
            (plan.rows, plan.slot // plan.lanes),
            step,
            step,
        ],
    )
    units, inputs = plan.units, plan.inputs
    gates, readout = gradient[: plan.gate_rows], gradient[plan.gate_rows : plan.rows]
    d_in = [gates[:, units : units + inputs], input_gradient[: plan.input_rows, :inputs]]
    return (gates[:, :units], jnp.concatenate(d_in), readout[:, :units]), None


_rollout.defvjp(_forward, _backward)
