"""Register tiles: the innermost blocks of the matrix products, whose sums never leave registers."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from curricle.kernels import host
from curricle.kernels.emit import cases, emitter, loop, prefetch, subroutine
from curricle.kernels.host import DOT_COLUMNS, DOT_ROWS, WIDTH
from curricle.kernels.lanes import FLOAT, INDEX, VECTOR, Lanes, pointer, shuffle


class _Sum:
    """A running sum of products, which LLVM keeps in a register."""

    def __init__(self, builder: Any) -> None:
        self._builder = builder
        self._slot = cgutils.alloca_once_value(builder, VECTOR(None))

    def add(self, term: Lanes) -> None:
        self._builder.store((self.total() + term).value, self._slot)

    def total(self) -> Lanes:
        return Lanes(self._builder, self._builder.load(self._slot))


def _outer_products(
    builder: Any, rows: int, vectors: int, depth: Any, a: Any, b: Any, ahead: Any = None
) -> list[list[Lanes]]:
    """sum_k a[row, k] * b[k, vector], while ahead[k] is fetched for later.

    Each of the three is an address followed by those strides.
    """
    (a_start, a_row, a_step), (b_start, b_step) = a, b
    sums = [[_Sum(builder) for _ in range(vectors)] for _ in range(rows)]
    with loop(builder, depth) as k:
        a_at, b_at = builder.mul(k, a_step), builder.mul(k, b_step)
        if ahead:
            prefetch(builder, ahead[0], builder.mul(k, ahead[1]))
        loaded = [Lanes.load(builder, b_start, b_at, v * WIDTH) for v in range(vectors)]
        for row, row_sums in enumerate(sums):
            scalar = Lanes.scalar(builder, a_start, a_at, builder.mul(INDEX(row), a_row))
            for running, vector in zip(row_sums, loaded, strict=True):
                running.add(scalar * vector)
    return [[running.total() for running in row_sums] for row_sums in sums]


@subroutine
def tall_tile(builder: Any, rows: Any, vectors: Any, depth: Any, *operands: Any) -> None:
    """out = a' b, for packed `a` (depth, rows) and `b` (depth, vectors)."""
    out, a, b, *ahead = operands
    for width in cases(builder, vectors, range(1, host.TALL_VECTORS + 1)):
        for height in cases(builder, rows, range(1, host.TALL_ROWS + 1)):
            packed, operand = (a, INDEX(1), INDEX(height)), (b, INDEX(width * WIDTH))
            tile = _outer_products(builder, height, width, depth, packed, operand, ahead)
            for index, total in enumerate(total for row in tile for total in row):
                total.store(out, index * WIDTH)


@subroutine
def flat_tile(builder: Any, rows: Any, vectors: Any, depth: Any, add: Any, *operands: Any) -> None:
    """out = a b, or out += a b. Each operand is an address followed by its strides."""
    out, out_row, a, a_row, a_step, b, b_step = operands
    for height in cases(builder, rows, range(1, host.FLAT_ROWS + 1)):
        widest = host.LONE_VECTORS if height == 1 else host.FLAT_VECTORS
        for width in cases(builder, vectors, range(1, widest + 1)):
            tile = _outer_products(builder, height, width, depth, (a, a_row, a_step), (b, b_step))
            for adding in cases(builder, add, (0, 1)):
                for row, totals in enumerate(tile):
                    for vector, total in enumerate(totals):
                        at = (out, builder.mul(INDEX(row), out_row), vector * WIDTH)
                        (total + Lanes.load(builder, *at) if adding else total).store(*at)


def _across_lanes(builder: Any, totals: list[Lanes]) -> list[Lanes]:
    """Add up each vector's lanes. Lane i of result j holds the sum of totals[j * WIDTH + i]."""
    # The first two rounds, which have the most to do, stay within the cheap groups of four lanes.
    within = [lane + side for lane in range(0, WIDTH, 4) for side in (0, 2, WIDTH, WIDTH + 2)]
    between = [lane for lane in range(2 * WIDTH) if lane % 8 < 4]
    for evens, gap in [(within, 1)] * 2 + [(between, 4)] * (WIDTH.bit_length() - 3):
        odds = [lane + gap for lane in evens]
        padded = totals + totals[-1:] * (len(totals) % 2)
        totals = [
            Lanes(builder, shuffle(builder, first.value, second.value, evens))
            + Lanes(builder, shuffle(builder, first.value, second.value, odds))
            for first, second in zip(padded[::2], padded[1::2], strict=True)
        ]
    return totals


@emitter
def dot_tile(builder: Any, vectors: Any, steps: Any, add: Any, *operands: Any) -> None:
    """out[i, j] = or += the sum over steps and lanes of a[step, i, lane] * b[step, j, lane]."""
    out, out_row, a, a_step, b, b_step = operands
    sums = [[_Sum(builder) for _ in range(DOT_COLUMNS)] for _ in range(DOT_ROWS)]
    for width in cases(builder, vectors, range(1, host.TALL_VECTORS + 1)):
        lanes = width * WIDTH
        with loop(builder, steps) as step:
            a_at, b_at = builder.mul(step, a_step), builder.mul(step, b_step)
            for lane in range(0, lanes, WIDTH):
                left = [Lanes.load(builder, a, a_at, i * lanes + lane) for i in range(DOT_ROWS)]
                for j in range(DOT_COLUMNS):
                    right = Lanes.load(builder, b, b_at, j * lanes + lane)
                    for row_sums, vector in zip(sums, left, strict=True):
                        row_sums[j].add(vector * right)
    totals = _across_lanes(builder, [running.total() for row in sums for running in row])
    for adding in cases(builder, add, (0, 1)):
        for row in range(DOT_ROWS):
            index, first = divmod(row * DOT_COLUMNS, WIDTH)
            source = totals[index].value
            entries = shuffle(builder, source, source, range(first, first + DOT_COLUMNS))
            offset = builder.mul(INDEX(row), out_row)
            target = pointer(builder, out, offset, to=ir.VectorType(FLOAT, DOT_COLUMNS))
            if adding:
                entries = builder.fadd(builder.load(target, align=4), entries)
            builder.store(entries, target, align=4)
