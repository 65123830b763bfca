"""Recurrent noise, drawn in registers and added straight to a gate's drive."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numba.core import cgutils

from curricle.base.normal import normal
from curricle.kernels.emit import emitter, loop
from curricle.kernels.host import WIDTH
from curricle.kernels.lanes import INT, INT_VECTOR, VECTOR, Lanes, log1p_of_fraction, pointer


@dataclass(frozen=True)
class _Bits:
    """WIDTH unsigned 32-bit integers, as `Lanes` is WIDTH floats."""

    builder: Any
    value: Any

    @staticmethod
    def broadcast(builder: Any, scalar: Any) -> _Bits:
        return _Bits(builder, Lanes.broadcast(builder, builder.trunc(scalar, INT)).value)

    def _apply(self, operation: Callable[..., Any], other: Any) -> _Bits:
        value = other.value if isinstance(other, _Bits) else INT_VECTOR([int(other)] * WIDTH)
        return _Bits(self.builder, operation(self.value, value))

    def __add__(self, other: Any) -> _Bits:
        return self._apply(self.builder.add, other)

    def __mul__(self, other: Any) -> _Bits:
        return self._apply(self.builder.mul, other)

    def __and__(self, other: Any) -> _Bits:
        return self._apply(self.builder.and_, other)

    def __xor__(self, other: Any) -> _Bits:
        return self._apply(self.builder.xor, other)

    def __rshift__(self, other: Any) -> _Bits:
        return self._apply(self.builder.lshr, other)

    def at_most(self, bound: _Bits) -> _Bits:
        below = self.builder.icmp_unsigned("<", self.value, bound.value)
        return _Bits(self.builder, self.builder.select(below, self.value, bound.value))

    def astype(self, _: Any) -> Lanes:
        """As floats, for values below 2^31."""
        return Lanes(self.builder, self.builder.sitofp(self.value, VECTOR))


def _log(x: Lanes) -> Lanes:
    """log(x) for x > 0, from the exponent and the fraction in its bits."""
    bits = _Bits(x.builder, x.builder.bitcast(x.value, INT_VECTOR))
    exponent, fraction = (bits >> 23).astype(float), (bits & 2**23 - 1).astype(float)
    return (exponent - 127.0) * math.log(2) + log1p_of_fraction(fraction * 2.0**-23)


@emitter
def add_noise(
    builder: Any, drive: Any, size: Any, scale_at: Any, seed_at: Any, *place: Any
) -> None:
    """Add one step's noise to a block. Its counter is (`start` + unit) * `batch` + sequence."""
    lanes, batch, start, first_sequence = (_Bits.broadcast(builder, value) for value in place)
    shift = _Bits.broadcast(builder, builder.cttz(place[0], cgutils.true_bit))
    seed = _Bits.broadcast(builder, builder.load(pointer(builder, seed_at, to=INT)))
    scale = Lanes.scalar(builder, scale_at)
    end = _Bits.broadcast(builder, size).astype(float)
    with loop(builder, size, WIDTH) as at:
        index = _Bits.broadcast(builder, at) + _Bits(builder, INT_VECTOR(list(range(WIDTH))))
        # Spare places repeat the last sequence, noise and all.
        sequence = (first_sequence + (index & lanes + -1)).at_most(batch + -1)
        drawn = normal(seed, (start + (index >> shift)) * batch + sequence, _log)
        inside = index.astype(float).where("<", end, scale, 0.0)  # the next gate gets none
        (Lanes.load(builder, drive, at) + inside * drawn).store(drive, at)
