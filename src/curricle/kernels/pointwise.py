"""Apply a cell's rule to every unit of one step.

A *block* holds one number per unit, `size` floats in a row. `slots` is the offset from a record's
rates to its other slots, and `input_gates` the offset from the first gate to the input gates.
"""

from typing import Any

from curricle.kernels.cells import RULES, Rule
from curricle.kernels.emit import cases, emitter, loop
from curricle.kernels.host import WIDTH
from curricle.kernels.lanes import INDEX, Lanes

_RULES = list(RULES.values())


def _blocks(builder: Any, start: Any, count: int, size: Any) -> list[Any]:
    return [builder.add(start, builder.mul(INDEX(index), size)) for index in range(count)]


def _slots(builder: Any, rule: Rule, record: Any, slots: Any, size: Any) -> list[Any]:
    return [record, *_blocks(builder, builder.add(record, slots), rule.slots - 1, size)]


def _gates(builder: Any, rule: Rule, drives: Any, input_gates: Any, size: Any) -> list[Any]:
    last = _blocks(builder, builder.add(drives, input_gates), rule.input_gates, size)
    return _blocks(builder, drives, rule.gates, size) + last


def _load(builder: Any, blocks: list[Any], at: Any) -> list[Lanes]:
    return [Lanes.load(builder, block, at) for block in blocks]


@emitter
def advance(builder: Any, cell: Any, size: Any, slots: Any, input_gates: Any, *at: Any) -> None:
    """Fill the new record's slots from the drives and the old record."""
    leak_at, drives_at, old_at, new_at = at
    leak = Lanes.scalar(builder, leak_at)
    for index in cases(builder, cell, range(len(_RULES))):
        rule = _RULES[index]
        drives = _gates(builder, rule, drives_at, input_gates, size)
        old, new = (_slots(builder, rule, record, slots, size) for record in (old_at, new_at))
        with loop(builder, size, WIDTH) as unit:
            values = rule.forward(_load(builder, drives, unit), _load(builder, old, unit), leak)
            for value, block in zip(values, new, strict=True):
                value.store(block, unit)


@emitter
def retreat(builder: Any, cell: Any, size: Any, slots: Any, input_gates: Any, *at: Any) -> None:
    """Fill the gradients at the drives, and move the carried gradient one step back."""
    leak_at, d_drives_at, old_at, new_at, d_rates, carry = at
    leak = Lanes.scalar(builder, leak_at)
    for index in cases(builder, cell, range(len(_RULES))):
        rule = _RULES[index]
        d_drives = _gates(builder, rule, d_drives_at, input_gates, size)
        old, new = (_slots(builder, rule, record, slots, size) for record in (old_at, new_at))
        with loop(builder, size, WIDTH) as unit:
            values, carried = rule.backward(
                _load(builder, old, unit),
                _load(builder, new, unit),
                leak,
                Lanes.load(builder, d_rates, unit),
                Lanes.load(builder, carry, unit),
            )
            carried.store(carry, unit)
            for value, block in zip(values, d_drives, strict=True):
                value.store(block, unit)
