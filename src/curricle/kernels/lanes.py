"""Arithmetic on one vector register. Each operation emits LLVM IR and computes nothing itself.

An *address* in this package counts floats, not bytes, so that offsets add to it directly.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Any

from llvmlite import ir

from curricle.kernels.host import WIDTH

FLOAT, INT, INDEX = ir.FloatType(), ir.IntType(32), ir.IntType(64)
VECTOR, INT_VECTOR = ir.VectorType(FLOAT, WIDTH), ir.VectorType(INT, WIDTH)


def pointer(builder: Any, address: Any, *offsets: Any, to: Any = VECTOR) -> Any:
    """A pointer to `address` plus offsets, each an int or an IR value."""
    target = builder.inttoptr(builder.shl(address, INDEX(2)), FLOAT.as_pointer())
    for offset in offsets:
        target = builder.gep(target, [INDEX(offset) if isinstance(offset, int) else offset])
    return builder.bitcast(target, to.as_pointer())


def shuffle(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(INT, len(order))(list(order)))


@dataclass(frozen=True)
class Lanes:
    """WIDTH floats. Products and sums may fuse, but never reorder, and NaN always propagates."""

    builder: Any
    value: Any

    @staticmethod
    def load(builder: Any, address: Any, *offsets: Any) -> Lanes:
        return Lanes(builder, builder.load(pointer(builder, address, *offsets), align=4))

    @staticmethod
    def broadcast(builder: Any, scalar: Any) -> Lanes:
        single = builder.insert_element(ir.VectorType(scalar.type, WIDTH)(None), scalar, INT(0))
        return Lanes(builder, shuffle(builder, single, single, [0] * WIDTH))

    @staticmethod
    def scalar(builder: Any, address: Any, *offsets: Any) -> Lanes:
        """One float from memory, in every lane."""
        return Lanes.broadcast(builder, builder.load(pointer(builder, address, *offsets, to=FLOAT)))

    def store(self, address: Any, *offsets: Any) -> None:
        self.builder.store(self.value, pointer(self.builder, address, *offsets), align=4)

    def like(self, other: Lanes | float) -> Lanes:
        if isinstance(other, Lanes):
            return other
        return Lanes(self.builder, VECTOR([float(other)] * WIDTH))

    def _apply(self, operation: str, other: Lanes | float) -> Lanes:
        emit = getattr(self.builder, operation)
        return Lanes(self.builder, emit(self.value, self.like(other).value, flags=("contract",)))

    def __add__(self, other: Lanes | float) -> Lanes:
        return self._apply("fadd", other)

    def __sub__(self, other: Lanes | float) -> Lanes:
        return self._apply("fsub", other)

    def __mul__(self, other: Lanes | float) -> Lanes:
        return self._apply("fmul", other)

    def __truediv__(self, other: Lanes | float) -> Lanes:
        return self._apply("fdiv", other)

    def __rsub__(self, other: float) -> Lanes:
        return self.like(other) - self

    __radd__ = __add__
    __rmul__ = __mul__

    def where(
        self, test: str, bound: Lanes | float, yes: Lanes | float, no: Lanes | float
    ) -> Lanes:
        """`yes` in the lanes where `self <test> bound`, and `no` in the others and at NaN."""
        holds = self.builder.fcmp_ordered(test, self.value, self.like(bound).value)
        chosen = self.builder.select(holds, self.like(yes).value, self.like(no).value)
        return Lanes(self.builder, chosen)

    def at_least(self, bound: float) -> Lanes:
        return self.where("<", bound, bound, self)

    def within(self, bound: float) -> Lanes:
        return self.where(">", bound, bound, self).at_least(-bound)


def _polynomial(x: Lanes, coefficients: Sequence[float]) -> Lanes:
    """Horner's rule; the coefficients start at the constant term."""
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


# A minimax fit of tanh(x)/x in x^2 on [0, 9], good to 2.2e-8 before rounding.
_TANH_ABOVE = (1.0, 0.133839804, 0.00349899625, 2.06612655e-05, 1.34198263e-08)
_TANH_BELOW = (1.0, 0.467173019, 0.025890207, 0.000329103866, 7.80473112e-07)


def tanh(x: Lanes) -> Lanes:
    # Past 9 the fit rises above 1, so the outer clamp makes saturation exact.
    x = x.within(10.0)
    square = x * x
    return (x * _polynomial(square, _TANH_ABOVE) / _polynomial(square, _TANH_BELOW)).within(1.0)


def sigmoid(x: Lanes) -> Lanes:
    return 0.5 * tanh(0.5 * x) + 0.5


@singledispatch
def exp_of_negative(x: Lanes) -> Lanes:
    """exp(x) for x <= 0, as 2^n exp(r) with |r| <= ln(2)/2."""
    builder, x = x.builder, x.at_least(-87.0)
    # Adding 1.5 * 2^23 rounds to an integer, and leaves it in the low bits as a biased exponent.
    rounder = 1.5 * 2**23 + 127
    shifted = x * math.log2(math.e) + rounder
    bits = builder.shl(builder.bitcast(shifted.value, INT_VECTOR), INT_VECTOR([23] * WIDTH))
    remainder = x - (shifted - rounder) * math.log(2)
    series = _polynomial(remainder, [1 / math.factorial(k) for k in range(8)])
    return series * Lanes(builder, builder.bitcast(bits, VECTOR))


def log1p_of_fraction(x: Lanes) -> Lanes:
    """log(1 + x) for 0 <= x <= 1, as 2 artanh(x / (2 + x))."""
    ratio = x / (2.0 + x)
    return ratio * _polynomial(ratio * ratio, [2 / (2 * k + 1) for k in range(7)])
