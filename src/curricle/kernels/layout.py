"""Where every number lives.

The batch is cut into `groups` that run through time one after another. A group is `lanes`
sequences side by side in the vector lanes or, where that would leave lanes empty, a `stack` of a
few sequences with the lanes along the units. Either way an array of shape (batch, steps, rows)
is held as (groups, steps + 1, stack, rows, lanes). At each step a sequence has

    a record:  rates | inputs and a one for the bias | padding | the cell's other slots
    drives:    gates | outputs | padding | input gates

and one matrix takes the head of the record to the head of the drives. The records are the tape.

Weights are not spent on padding: gates lie end to end, and the inputs follow the last rate at once.
With lanes along the units, a slot's or a gate's last vector therefore *spills* over what follows.
Spilt lanes may hold anything, since they are either written again or never used.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from curricle.kernels import host
from curricle.kernels.cells import RULES


class Plan(NamedTuple):
    """Counts, then sizes and offsets in floats, then switches."""

    cell: int
    batch: int
    groups: int
    stack: int
    lanes: int
    steps: int
    chunk_steps: int
    units: int
    inputs: int
    outputs: int
    gate_rows: int
    rows: int
    input_rows: int
    gradient_rows: int
    input_gradient_rows: int
    gradient_stride: int
    packed: int
    input_matrix_at: int
    slot: int
    record: int
    slots_at: int
    drives: int
    outputs_at: int
    input_gates_at: int
    noise_at: int
    noisy: int = False
    keeps_tape: int = True
    rates_have_gradient: int = False

    def arrange(self, array: jax.Array) -> jax.Array:
        """(batch, steps, rows) as the kernel holds it.

        Spare places repeat the last sequence. One of zeros might overflow where no real one does.
        """
        spare = self.groups * self.stack * self.lanes - self.batch
        array = jnp.concatenate([array, array[-1:].repeat(spare, axis=0)])
        padded = jnp.pad(array, [(0, 0), (0, 1), (0, 0)])
        grouped = padded.reshape(self.groups, self.stack, self.lanes, self.steps + 1, -1)
        return grouped.transpose(0, 3, 1, 4, 2)

    def restore(self, held: jax.Array, rows: int) -> jax.Array:
        """A result as (batch, steps, rows); the kernel holds results one step late."""
        grouped = held[:, 1:, :, :rows].transpose(0, 2, 4, 1, 3)
        return grouped.reshape(-1, self.steps, rows)[: self.batch]

    def held_shape(self, rows: int) -> tuple[int, ...]:
        return self.groups, self.steps + 1, self.stack, rows, self.lanes


def _round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def _grouping(batch: int, units: int) -> tuple[int, int]:
    """The (stack, lanes) that wastes least: by padding, and by tiles too small to run flat out."""
    stack = -(-batch // -(-batch // host.FLAT_ROWS))
    widest = host.TALL_VECTORS * host.WIDTH
    costs = {
        (1, widest): _round_up(batch, widest) * units,
        (1, host.WIDTH): _round_up(batch, host.WIDTH) * units * 1.2,
        (stack, 1): _round_up(batch, stack) * _round_up(units, host.WIDTH) * 1.3,
    }
    return min(costs, key=costs.__getitem__)


def make_plan(
    cell: tuple[str, str], batch: int, steps: int, units: int, inputs: int, outputs: int
) -> Plan:
    rule = RULES[cell]
    stack, lanes = _grouping(batch, units)
    row_multiple = host.WIDTH if lanes == 1 else 1
    chunk_samples = host.FLAT_SAMPLES if lanes == 1 else host.DOT_SAMPLES
    rows, input_rows = rule.gates * units + outputs, rule.input_gates * units
    padded_rows, padded_units = (_round_up(count, row_multiple) for count in (rows, units))
    input_matrix_at = padded_rows * (units + inputs)

    # Gradient tiles are never cut short, so their operands are padded to whole tiles.
    tile_rows, tile_columns = (1, host.WIDTH) if lanes == 1 else (host.DOT_ROWS, host.DOT_COLUMNS)
    head = _round_up(units + _round_up(inputs, tile_columns), tile_columns)
    gradient_rows = _round_up(rows, tile_rows)
    input_gradient_rows = _round_up(input_rows, tile_rows)
    input_gates_row = max(padded_rows, gradient_rows)

    def odd_size(rows: int) -> int:
        """In floats. Odd strides spread successive steps over the cache's sets."""
        return (-(-rows // row_multiple) | 1) * row_multiple * lanes

    spill = row_multiple - 1
    noise_row = rule.noisy_gate * units if rule.noisy_gate < rule.gates else input_gates_row
    return Plan(
        cell=list(RULES).index(cell),
        batch=batch,
        groups=-(-batch // (stack * lanes)),
        stack=stack,
        lanes=lanes,
        steps=steps,
        chunk_steps=min(steps + 1, chunk_samples // (stack * lanes)),
        units=units,
        inputs=inputs,
        outputs=outputs,
        gate_rows=rule.gates * units,
        rows=rows,
        input_rows=input_rows,
        gradient_rows=gradient_rows,
        input_gradient_rows=input_gradient_rows,
        gradient_stride=head,
        packed=input_matrix_at + _round_up(input_rows, row_multiple) * inputs,
        input_matrix_at=input_matrix_at,
        slot=padded_units * lanes,
        record=odd_size(head + (rule.slots - 1) * padded_units),
        slots_at=head * lanes,
        drives=odd_size(input_gates_row + input_gradient_rows + spill),
        outputs_at=rule.gates * units * lanes,
        input_gates_at=input_gates_row * lanes,
        noise_at=noise_row * lanes,
    )
