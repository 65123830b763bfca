"""Products of a packed matrix with one step's operand, and the matrix's gradient.

Each function serves both layouts: lanes along the batch (`plan.lanes` > 1) and along the units.
"""

from typing import Any

from curricle.kernels.emit import compiled, inlined
from curricle.kernels.host import (
    DOT_BAND,
    DOT_COLUMNS,
    DOT_ROWS,
    FETCH_AHEAD,
    FLAT_ROWS,
    FLAT_VECTORS,
    LARGE_MATRIX,
    WIDTH,
)
from curricle.kernels.packing import panel, panels, piece, pieces
from curricle.kernels.tiles import dot_tile, flat_tile, tall_tile


@inlined
def multiply(plan: Any, matrix: Any, out: Any, x: Any, t: int, next_record: int) -> None:
    """out = matrix @ x at step `t`, while the next weights or the tape's `next_record` are fetched.

    `out` and `x` are each an address with the stride from one stacked sequence to the next.
    """
    packed, rows, depth = matrix
    count = panels(plan, rows)
    for index in range(count):
        # Odd steps start from the last weights, which the step before has left in the cache.
        row, height = panel(plan, rows, count - 1 - index if t % 2 else index)
        weights = packed + row * depth
        if plan.lanes > 1:
            shape = (height, plan.lanes // WIDTH, depth)
            pace = pieces(plan.record, count * depth)
            ahead = (next_record + index * depth * pace, pace)
            if rows * depth > LARGE_MATRIX:
                ahead = (weights + FETCH_AHEAD, height)
            tall_tile((*shape, out[0] + row * plan.lanes, weights, x[0], *ahead))
        else:
            shape = (plan.stack, height // WIDTH, depth)
            k, way = (depth - 1, -1) if t % 2 else (0, 1)
            operands = (x[0] + k, x[1], way, weights + k * height, way * height)
            flat_tile((*shape, 0, out[0] + row, out[1], *operands))


@compiled
def sum_gradient(
    plan: Any, steps: int, add: int, gradient: int, shape: Any, d_drives: int, operands: int
) -> None:
    """gradient = or += d_drives' @ operands, over some steps. It spills into the padding of both.

    All the rows pass over one band of columns at a time, so that its operands stay in the cache.
    """
    (rows, depth), lanes, stride = shape, plan.lanes, plan.gradient_stride
    columns, widest = (DOT_COLUMNS, DOT_BAND) if lanes > 1 else (WIDTH, FLAT_VECTORS)
    across, vectors = pieces(depth, columns), lanes // WIDTH
    bands = pieces(across, widest)
    for band in range(bands):
        first, count = piece(across, bands, band)
        for i in range(0, rows, DOT_ROWS if lanes > 1 else FLAT_ROWS):
            out, left = gradient + i * stride, d_drives + i * lanes
            if lanes > 1:
                for j in range(first * columns, (first + count) * columns, columns):
                    right = (operands + j * lanes, plan.record)
                    dot_tile((vectors, steps, add, out + j, stride, left, plan.drives, *right))
            else:
                tile, j = (min(FLAT_ROWS, rows - i), count, steps * plan.stack), first * columns
                right = (operands + j, plan.record)
                flat_tile((*tile, add, out + j, stride, left, 1, plan.drives, *right))
