"""Products of a weight matrix with one step's operand, and the matrix's gradient.

Each function serves both layouts: lanes along the batch (`plan.lanes` > 1) and along the units.
"""

from typing import Any

from curricle.kernels.emit import compiled, floats
from curricle.kernels.host import (
    DOT_COLUMNS,
    DOT_ROWS,
    FLAT_ROWS,
    FLAT_VECTORS,
    LONE_VECTORS,
    TALL_ROWS,
    WIDTH,
)
from curricle.kernels.tiles import dot_tile, flat_tile, tall_tile


@compiled
def _tile_size(left: int, most: int) -> int:
    """The size of the next tile, when `left` items are cut into tiles as equal as can be."""
    tiles = -(-left // most)
    return -(-left // tiles)


@compiled
def _panel_rows(plan: Any, left: int) -> int:
    if plan.lanes > 1:
        return _tile_size(left, TALL_ROWS)
    return WIDTH * _tile_size(left // WIDTH, LONE_VECTORS if plan.stack == 1 else FLAT_VECTORS)


@compiled
def pack(
    plan: Any, packed: int, rows: int, depth: int, matrix: int, row_step: int, depth_step: int
) -> None:
    """Copy a matrix into the order in which `multiply` reads it: panels of (depth, some rows)."""
    row = 0
    while row < rows:
        height = _panel_rows(plan, rows - row)
        for k in range(depth):
            source = floats(matrix + row * row_step + k * depth_step)
            panel = floats(packed + row * depth + k * height)
            if row_step == 1:  # spelt out, so that it vectorises
                for i in range(height):
                    panel[i] = source[i]
            else:
                for i in range(height):
                    panel[i] = source[i * row_step]
        row += height


@compiled
def multiply(
    plan: Any, packed: int, rows: int, depth: int, out: int, out_step: int, x: int, x_step: int
) -> None:
    """out = matrix @ x. The steps lead from one stacked sequence to the next."""
    row = 0
    while row < rows:
        height, panel = _panel_rows(plan, rows - row), packed + row * depth
        if plan.lanes > 1:
            tall_tile((height, plan.lanes // WIDTH, depth, out + row * plan.lanes, panel, x))
        else:
            shape = (plan.stack, height // WIDTH, depth, 0)
            flat_tile((*shape, out + row, out_step, x, x_step, 1, panel, height))
        row += height


@compiled
def add_gradient(
    plan: Any, gradient: int, rows: int, depth: int, steps: int, d_drives: int, operands: int
) -> None:
    """gradient += d_drives' @ operands, over some steps. It spills into the padding of both."""
    lanes, stride = plan.lanes, plan.gradient_stride
    if lanes > 1:
        for i in range(0, rows, DOT_ROWS):
            for j in range(0, depth, DOT_COLUMNS):
                left, right = (
                    (d_drives + i * lanes, plan.drives),
                    (operands + j * lanes, plan.record),
                )
                dot_tile((lanes // WIDTH, steps, gradient + i * stride + j, stride, *left, *right))
        return
    j = 0
    while j < depth:
        vectors = _tile_size(-((j - depth) // WIDTH), FLAT_VECTORS)
        for i in range(0, rows, FLAT_ROWS):
            shape = (min(FLAT_ROWS, rows - i), vectors, steps * plan.stack, 1)
            out = (gradient + i * stride + j, stride)
            flat_tile((*shape, *out, d_drives + i, 1, plan.drives, operands + j, plan.record))
        j += vectors * WIDTH
