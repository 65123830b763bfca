"""Copy or transpose a square of WIDTH by WIDTH floats."""

from typing import Any

from curricle.kernels.emit import cases, emitter
from curricle.kernels.host import WIDTH
from curricle.kernels.lanes import INDEX, Lanes, shuffle


def _transposed(builder: Any, lines: list[Lanes]) -> list[Lanes]:
    """Interleaving the first half with the second, log2(WIDTH) times over, transposes."""
    half = WIDTH // 2
    zipped = [lane + side for lane in range(WIDTH) for side in (0, WIDTH)]
    for _ in range(WIDTH.bit_length() - 1):
        lines = [
            Lanes(builder, shuffle(builder, first.value, second.value, order))
            for first, second in zip(lines[:half], lines[half:], strict=True)
            for order in (zipped[:WIDTH], zipped[WIDTH:])
        ]
    return lines


@emitter
def copy_square(builder: Any, transpose: Any, rows: Any, *operands: Any) -> None:
    """Each operand is an address and its row stride. Past `rows`, the source's first repeats."""
    target, target_row, source, source_row = operands
    lines = []
    for row in map(INDEX, range(WIDTH)):
        read = builder.select(builder.icmp_signed("<", row, rows), row, INDEX(0))
        lines.append(Lanes.load(builder, source, builder.mul(read, source_row)))
    for turned in cases(builder, transpose, (0, 1)):
        for row, line in enumerate(_transposed(builder, lines) if turned else lines):
            line.store(target, builder.mul(INDEX(row), target_row))
