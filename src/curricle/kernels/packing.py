"""Copy the weights into the order in which the products read them.

A *packed matrix* is an address with a number of rows and a depth. Its rows are cut into panels,
one for each tile, and each panel is held as (depth, rows). Padded units get no weights in or out.
"""

from typing import Any

from curricle.kernels.emit import compiled, fill, floats
from curricle.kernels.host import FLAT_VECTORS, LONE_VECTORS, TALL_ROWS, WIDTH


@compiled
def pieces(count: int, most: int) -> int:
    return (count + most - 1) // most


@compiled
def piece(count: int, parts: int, index: int) -> tuple[int, int]:
    """The start and size of one piece, when `count` items are cut as equally as can be."""
    start = count * index // parts
    return start, count * (index + 1) // parts - start


@compiled
def panels(plan: Any, rows: int) -> int:
    if plan.lanes > 1:
        return pieces(rows, TALL_ROWS)
    return pieces(rows // WIDTH, LONE_VECTORS if plan.stack == 1 else FLAT_VECTORS)


@compiled
def panel(plan: Any, rows: int, index: int) -> tuple[int, int]:
    """A panel's first row and its number of rows."""
    multiple = 1 if plan.lanes > 1 else WIDTH
    start, size = piece(rows // multiple, panels(plan, rows), index)
    return start * multiple, size * multiple


@compiled
def _place(plan: Any, matrix: Any, corner: Any, shape: Any, source: int, transpose: bool) -> None:
    """Copy an array of this shape, or its transpose, to a corner (row, k) of a packed matrix."""
    packed, rows, depth = matrix
    tall, deep = (shape[1], shape[0]) if transpose else shape
    for index in range(panels(plan, rows)):
        row, height = panel(plan, rows, index)
        top = max(row, corner[0])
        count, skipped = min(row + height, corner[0] + tall) - top, top - corner[0]
        for k in range(deep if count > 0 else 0):
            target = floats(packed + row * depth + (corner[1] + k) * height + top - row)
            if transpose:
                line = floats(source + k * tall + skipped)
                for i in range(count):
                    target[i] = line[i]
            else:
                line = floats(source + skipped * deep + k)
                for i in range(count):
                    target[i] = line[i * deep]


@compiled
def pack_forward(plan: Any, packed: int, w_rec: int, w_in: int, w_out: int) -> Any:
    """The matrix from the head of a record to the head of the drives, and the input gates'."""
    n, units, depth = plan.real_units, plan.units, plan.units + plan.inputs
    main, tail = (
        (packed, plan.rows, depth),
        (packed + plan.rows * depth, plan.input_rows, plan.inputs),
    )
    fill(packed, plan.rows * depth + plan.input_rows * plan.inputs, 0.0)
    for gate in range(plan.gates + plan.input_rows // units):
        matrix, corner = tail, ((gate - plan.gates) * units, 0)
        if gate < plan.gates:
            _place(plan, main, (gate * units, 0), (n, n), w_rec + gate * n * n, False)
            matrix, corner = main, (gate * units, units)
        _place(plan, matrix, corner, (n, plan.inputs), w_in + gate * n * plan.inputs, False)
    _place(plan, main, (plan.gates * units, 0), (plan.outputs, n), w_out, False)
    return main, tail


@compiled
def pack_backward(plan: Any, packed: int, w_rec: int, w_out: int) -> Any:
    """The matrix from the gradient at the drives to the gradient at the rates."""
    n, units, matrix = plan.real_units, plan.units, (packed, plan.units, plan.used_rows)
    fill(packed, units * plan.used_rows, 0.0)
    for gate in range(plan.gates):
        _place(plan, matrix, (0, gate * units), (n, n), w_rec + gate * n * n, True)
    _place(plan, matrix, (0, plan.gates * units), (plan.outputs, n), w_out, True)
    return matrix
