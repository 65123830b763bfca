"""Copy the weights into the order in which the products read them.

A *packed matrix* is an address with a number of rows and a depth. Its rows are cut into panels,
one for each tile, and each panel is held as (depth, rows). Padding is left as it was found.
"""

from typing import Any

from curricle.kernels.copying import copy_square
from curricle.kernels.emit import compiled, fill, floats, inlined
from curricle.kernels.host import FLAT_VECTORS, LONE_VECTORS, TALL_ROWS, WIDTH


@compiled
def pieces(count: int, most: int) -> int:
    return (count + most - 1) // most


@compiled
def piece(count: int, parts: int, index: int) -> tuple[int, int]:
    """The start and size of one piece, when `count` items are cut as equally as can be."""
    start = count * index // parts
    return start, count * (index + 1) // parts - start


@inlined
def panels(plan: Any, rows: int) -> int:
    if plan.lanes > 1:
        return pieces(rows, TALL_ROWS)
    return pieces(pieces(rows, WIDTH), LONE_VECTORS if plan.stack == 1 else FLAT_VECTORS)


@inlined
def panel(plan: Any, rows: int, index: int) -> tuple[int, int]:
    """A panel's first row and its number of rows, padding included."""
    if plan.lanes > 1:
        return piece(rows, panels(plan, rows), index)
    start, size = piece(pieces(rows, WIDTH), panels(plan, rows), index)
    return start * WIDTH, size * WIDTH


@compiled
def _place(plan: Any, matrix: Any, corner: Any, shape: Any, source: int, strides: Any) -> None:
    """Copy an array of this shape and these strides to a corner (row, k) of a packed matrix."""
    packed, rows, depth = matrix
    for index in range(panels(plan, rows)):
        row, height = panel(plan, rows, index)
        top = max(row, corner[0])
        count = min(row + height, corner[0] + shape[0]) - top
        for k in range(shape[1] if count > 0 else 0):
            target = floats(packed + row * depth + (corner[1] + k) * height + top - row)
            line = floats(source + (top - corner[0]) * strides[0] + k * strides[1])
            for i in range(count):
                target[i] = line[i * strides[0]]


@compiled
def _place_first(plan: Any, matrix: Any, shape: Any, source: int, strides: Any) -> None:
    """`_place` at (0, 0), faster, for a source with one stride of 1. Place the rest after it.

    A square spills past its panel's edge, into the next k. So squares go upwards in k and
    downwards in rows, and the last WIDTH or more of the depth is left to `_place`.
    """
    (packed, rows, depth), (tall, deep) = matrix, shape
    squared = max(deep // WIDTH - 1, 0) * WIDTH
    for index in range(panels(plan, rows)):
        row, height = panel(plan, rows, index)
        for k in range(0, squared, WIDTH):
            for square in range(pieces(min(height, tall - row), WIDTH) - 1, -1, -1):
                top = row + square * WIDTH
                target = (packed + row * depth + k * height + top - row, height)
                line = source + top * strides[0] + k * strides[1]
                if strides[0] == 1:
                    copy_square((0, WIDTH, *target, line, strides[1]))
                else:
                    copy_square((1, tall - top, *target, line, strides[0]))
    rest = source + squared * strides[1]
    _place(plan, matrix, (0, squared), (tall, deep - squared), rest, strides)


@compiled
def pack_forward(plan: Any, packed: int, w_rec: int, w_in: int, w_out: int) -> Any:
    """The matrix from the head of a record to the head of the drives, and the input gates'."""
    units, inputs, gate_rows = plan.units, plan.inputs, plan.gate_rows
    main = (packed, plan.rows, units + inputs)
    for index in range(panels(plan, plan.rows)):  # no input drives an output
        row, height = panel(plan, plan.rows, index)
        fill(packed + row * (units + inputs) + height * units, height * inputs, 0.0)
    _place_first(plan, main, (gate_rows, units), w_rec, (units, 1))
    _place(plan, main, (0, units), (gate_rows, inputs), w_in, (inputs, 1))
    _place(plan, main, (gate_rows, 0), (plan.outputs, units), w_out, (units, 1))
    tail = (packed + plan.input_matrix_at, plan.input_rows, inputs)
    _place(plan, tail, (0, 0), (plan.input_rows, inputs), w_in + gate_rows * inputs, (inputs, 1))
    return main, tail


@compiled
def pack_backward(plan: Any, packed: int, w_rec: int, w_out: int) -> Any:
    """The matrix from the gradient at the drives to the gradient at the rates."""
    units, gate_rows = plan.units, plan.gate_rows
    matrix = (packed, units, plan.rows)
    _place_first(plan, matrix, (units, gate_rows), w_rec, (1, units))
    _place(plan, matrix, (0, gate_rows), (units, plan.outputs), w_out, (1, units))
    return matrix
