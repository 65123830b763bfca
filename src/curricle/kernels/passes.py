"""The forward and backward passes over time. `layout` describes the plan and every buffer.

The product at step t takes the rates of step t-1, so it yields the drives of step t and the
outputs of step t-1 at once. Both passes therefore take one step more than there are inputs.
"""

from typing import Any

from curricle.kernels.emit import compiled, fill, floats, inlined
from curricle.kernels.noise import add_noise
from curricle.kernels.packing import pack_backward, pack_forward
from curricle.kernels.pointwise import advance, retreat
from curricle.kernels.products import multiply, sum_gradient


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
def _last_nonzero(plan: Any, held: int, group: int, size: int) -> int:
    """The last step at which any of a group's `size` floats a step is not zero; else step 0."""
    values = floats(held + group * (plan.steps + 1) * size)
    for i in range((plan.steps + 1) * size - 1, 0, -1):
        if values[i] != 0:
            return i // size
    return 0


@inlined
def forward(plan: Any, buffers: Any) -> None:
    scalars, w_rec, w_in, w_out, inputs, seed, outputs, tape, drives, packed = buffers[:10]
    stack, record, block = plan.stack, plan.record, plan.units * plan.lanes
    n_in, n_out = plan.inputs * plan.lanes, plan.outputs * plan.lanes
    cell = (plan.cell, plan.slot, block, plan.slots_at, plan.input_gates_at, scalars)

    matrix, input_matrix = pack_forward(plan, packed, w_rec, w_in, w_out)
    for group in range(plan.groups):
        first = tape + (group * (plan.steps + 1) * stack * record if plan.keeps_tape else 0)
        for s in range(stack):
            fill(first + s * record, record, 0.0)
            fill(first + s * record, block, floats(scalars)[1])
        new = first
        for t in range(plan.steps + 1):
            old, new = new, first + (t + 1 if plan.keeps_tape else (t + 1) % 2) * stack * record
            index = (group * (plan.steps + 1) + t) * stack
            for s in range(stack):
                _copy(old + s * record + block, inputs + (index + s) * n_in, n_in)
            multiply(plan, matrix, (drives, plan.drives), (old, record), t, new)
            if plan.input_rows:
                out, x = (drives + plan.input_gates_at, plan.drives), (old + block, record)
                multiply(plan, input_matrix, out, x, t, new)
            for s in range(stack):
                own = drives + s * plan.drives
                _copy(outputs + (index + s) * n_out, own + plan.outputs_at, n_out)
                if t == plan.steps:
                    continue
                if plan.noisy:
                    place = (plan.batch, t * plan.units, (group * stack + s) * plan.lanes)
                    add_noise((own + plan.noise_at, block, scalars + 2, seed, plan.lanes, *place))
                advance((*cell, own, old + s * record, new + s * record))


@inlined
def backward(plan: Any, buffers: Any) -> None:
    scalars, w_rec, w_out, tape, d_outputs, given_d_rates = buffers[:6]
    gradient, input_gradient, chunk, packed, d_rates, carry = buffers[6:12]
    stack, record, block = plan.stack, plan.record, plan.units * plan.lanes
    slot, n_out = plan.slot, plan.outputs * plan.lanes
    shape, input_shape = (plan.rows, plan.units + plan.inputs), (plan.input_rows, plan.inputs)
    cell = (plan.cell, slot, block, plan.slots_at, plan.input_gates_at, scalars)

    matrix = pack_backward(plan, packed, w_rec, w_out)
    for group in range(plan.groups):
        # A masked tail is skipped. That saves its time, and an overflow there cannot spread.
        last = _last_nonzero(plan, d_outputs, group, stack * n_out)
        if plan.rates_have_gradient:
            last = max(last, _last_nonzero(plan, given_d_rates, group, stack * block))
        fill(carry, stack * slot, 0.0)
        for t in range(last, -1, -1):
            index = (group * (plan.steps + 1) + t) * stack
            old = tape + index * record
            d_drives = chunk + t % plan.chunk_steps * stack * plan.drives
            for s in range(stack):
                own, before = d_drives + s * plan.drives, old + s * record
                if t == last:
                    fill(own, plan.drives, 0.0)
                else:
                    after = before + stack * record
                    if plan.rates_have_gradient:
                        _add(d_rates + s * slot, given_d_rates + (index + stack + s) * block, block)
                    retreat((*cell, own, before, after, d_rates + s * slot, carry + s * slot))
                _copy(own + plan.outputs_at, d_outputs + (index + s) * n_out, n_out)
            if t > 0:
                multiply(plan, matrix, (d_rates, slot), (d_drives, plan.drives), t, old - record)
            if t % plan.chunk_steps == 0:  # a chunk is summed while it is still in the cache
                steps = min(plan.chunk_steps, last + 1 - t)
                add = int(group > 0 or t + steps <= last)
                sum_gradient(plan, steps, add, gradient, shape, chunk, old)
                tail = (chunk + plan.input_gates_at, old + block)
                sum_gradient(plan, steps, add, input_gradient, input_shape, *tail)
