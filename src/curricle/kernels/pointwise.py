"""Apply a cell's rule to every unit of one step.

A *block* holds one number per unit. `_Spacing` says where the blocks of a record or of drives lie.
"""

from typing import Any, NamedTuple

from curricle.kernels.cells import RULES, Rule
from curricle.kernels.emit import cases, emitter, loop
from curricle.kernels.host import WIDTH
from curricle.kernels.lanes import INDEX, Lanes

_RULES = list(RULES.values())


class _Spacing(NamedTuple):
    """From one slot or gate to the next, and from the first to the second slot or input gates."""

    slot: Any
    gate: Any
    slots_at: Any
    input_gates_at: Any

    def slots(self, builder: Any, rule: Rule, record: Any) -> list[Any]:
        second = builder.add(record, self.slots_at)
        return [record, *_blocks(builder, second, rule.slots - 1, self.slot)]

    def gates(self, builder: Any, rule: Rule, drives: Any) -> list[Any]:
        last = builder.add(drives, self.input_gates_at)
        first = _blocks(builder, drives, rule.gates, self.gate)
        return first + _blocks(builder, last, rule.input_gates, self.gate)


def _blocks(builder: Any, start: Any, count: int, stride: Any) -> list[Any]:
    return [builder.add(start, builder.mul(INDEX(index), stride)) for index in range(count)]


def _load(builder: Any, blocks: list[Any], at: Any) -> list[Lanes]:
    return [Lanes.load(builder, block, at) for block in blocks]


@emitter
def advance(builder: Any, cell: Any, *at: Any) -> None:
    """Fill the new record's slots from the drives and the old record."""
    spacing, (leak_at, drives_at, old_at, new_at) = _Spacing(*at[:4]), at[4:]
    leak = Lanes.scalar(builder, leak_at)
    for index in cases(builder, cell, range(len(_RULES))):
        rule = _RULES[index]
        drives = spacing.gates(builder, rule, drives_at)
        old, new = (spacing.slots(builder, rule, record) for record in (old_at, new_at))
        with loop(builder, spacing.slot, WIDTH) as unit:
            values = rule.forward(_load(builder, drives, unit), _load(builder, old, unit), leak)
            for value, block in zip(values, new, strict=True):
                value.store(block, unit)


@emitter
def retreat(builder: Any, cell: Any, *at: Any) -> None:
    """Fill the gradients at the drives, and move the carried gradient one step back."""
    spacing, (leak_at, d_drives_at, old_at, new_at, d_rates, carry) = _Spacing(*at[:4]), at[4:]
    leak = Lanes.scalar(builder, leak_at)
    for index in cases(builder, cell, range(len(_RULES))):
        rule = _RULES[index]
        d_drives = spacing.gates(builder, rule, d_drives_at)
        old, new = (spacing.slots(builder, rule, record) for record in (old_at, new_at))
        with loop(builder, spacing.slot, WIDTH) as done:
            # The last vector goes first, so that the next gate writes over what it spills.
            unit = builder.sub(builder.sub(spacing.slot, INDEX(WIDTH)), done)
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
