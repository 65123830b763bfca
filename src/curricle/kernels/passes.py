"""The forward and backward passes over time. `layout` describes the plan and every buffer.

The product at step t takes the rates of step t-1, so it yields the drives of step t and the
outputs of step t-1 at once. Both passes therefore take one step more than there are inputs.
"""

from typing import Any

from curricle.kernels.emit import compiled, floats
from curricle.kernels.pointwise import advance, retreat
from curricle.kernels.products import add_gradient, multiply, pack


@compiled
def _fill(target: int, size: int, value: float) -> None:
    for i in range(size):
        floats(target)[i] = value


@compiled
def _copy(target: int, source: int, size: int) -> None:
    into, out_of = floats(target), floats(source)
    for i in range(size):
        into[i] = out_of[i]


@compiled
def _add(target: int, source: int, size: int) -> None:
    into, out_of = floats(target), floats(source)
    for i in range(size):
        into[i] += out_of[i]


@compiled
def forward(plan: Any, buffers: Any) -> None:
    scalars, matrix, input_matrix, inputs, noise, outputs, tape, drives, packed = buffers[:9]
    stack, record, block = plan.stack, plan.record, plan.units * plan.lanes
    n_in, n_out = plan.inputs * plan.lanes, plan.outputs * plan.lanes
    depth, input_packed = plan.units + plan.inputs, packed + plan.rows * (plan.units + plan.inputs)
    cell = (plan.cell, block, plan.slots_at, plan.input_gates_at, scalars)

    pack(plan, packed, plan.rows, depth, matrix, depth, 1)
    pack(plan, input_packed, plan.input_rows, plan.inputs, input_matrix, plan.inputs, 1)
    for group in range(plan.groups):
        first = tape + (group * (plan.steps + 1) * stack * record if plan.keeps_tape else 0)
        for s in range(stack):
            _fill(first + s * record, record, 0.0)
            _fill(first + s * record, block, floats(scalars)[1])
        new = first
        for t in range(plan.steps + 1):
            old, new = new, first + (t + 1 if plan.keeps_tape else (t + 1) % 2) * stack * record
            index = (group * (plan.steps + 1) + t) * stack
            for s in range(stack):
                _copy(old + s * record + block, inputs + (index + s) * n_in, n_in)
            multiply(plan, packed, plan.rows, depth, drives, plan.drives, old, record)
            if plan.input_rows:
                out, x = (drives + plan.input_gates_at, plan.drives), (old + block, record)
                multiply(plan, input_packed, plan.input_rows, plan.inputs, *out, *x)
            for s in range(stack):
                own = drives + s * plan.drives
                _copy(outputs + (index + s) * n_out, own + plan.outputs_at, n_out)
                if t == plan.steps:
                    continue
                if plan.noisy:
                    _add(own + plan.noise_at, noise + (index + s) * block, block)
                advance((*cell, own, old + s * record, new + s * record))


@compiled
def backward(plan: Any, buffers: Any) -> None:
    scalars, matrix, tape, d_outputs, given_d_rates = buffers[:5]
    gradient, input_gradient, chunk, packed, d_rates, carry = buffers[5:11]
    stack, record, block = plan.stack, plan.record, plan.units * plan.lanes
    depth, n_out = plan.units + plan.inputs, plan.outputs * plan.lanes
    cell = (plan.cell, block, plan.slots_at, plan.input_gates_at, scalars)

    pack(plan, packed, plan.units, plan.used_rows, matrix, 1, depth)
    _fill(gradient, plan.gradient_rows * plan.gradient_stride, 0.0)
    _fill(input_gradient, plan.input_gradient_rows * plan.gradient_stride, 0.0)
    _fill(chunk, plan.chunk_steps * stack * plan.drives, 0.0)
    for group in range(plan.groups):
        _fill(carry, stack * block, 0.0)
        for t in range(plan.steps, -1, -1):
            index = (group * (plan.steps + 1) + t) * stack
            old, d_drives = (
                tape + index * record,
                chunk + t % plan.chunk_steps * stack * plan.drives,
            )
            for s in range(stack):
                own, before = d_drives + s * plan.drives, old + s * record
                if t == plan.steps:
                    _fill(own, plan.drives, 0.0)
                else:
                    after = before + stack * record
                    retreat((*cell, own, before, after, d_rates + s * block, carry + s * block))
                _copy(own + plan.outputs_at, d_outputs + (index + s) * n_out, n_out)
            multiply(
                plan, packed, plan.units, plan.used_rows, d_rates, block, d_drives, plan.drives
            )
            if plan.rates_have_gradient:
                _add(d_rates, given_d_rates + index * block, stack * block)
            if t % plan.chunk_steps == 0:  # a chunk is summed while it is still in the cache
                steps = min(plan.chunk_steps, plan.steps + 1 - t)
                add_gradient(plan, gradient, plan.used_rows, depth, steps, chunk, old)
                tail = (chunk + plan.input_gates_at, old + block)
                add_gradient(plan, input_gradient, plan.input_rows, plan.inputs, steps, *tail)
