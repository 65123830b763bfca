"""The arithmetic of `Lanes` on a JAX vector that has one number in each thread of a block."""

import operator
from collections.abc import Iterable

import jax.numpy as jnp
import numpy as np
from jax import Array

from curricle.kernels.lanes import Lanes, exp_of_negative

THREADS = 128

_OPERATIONS = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fdiv": operator.truediv,
}
_TESTS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    ">=": operator.ge,
    ">": operator.gt,
}


class Threads(Lanes):
    def __init__(self, value: Array | np.float32) -> None:
        super().__init__(None, value)

    @classmethod
    def each(cls, values: Iterable[Array | np.float32]) -> list[Threads]:
        return [cls(value) for value in values]

    def like(self, other: Lanes | float) -> Lanes:
        return other if isinstance(other, Lanes) else Threads(np.float32(other))

    def _apply(self, operation: str, other: Lanes | float) -> Lanes:
        return Threads(_OPERATIONS[operation](self.value, self.like(other).value))

    def where(
        self, test: str, bound: Lanes | float, yes: Lanes | float, no: Lanes | float
    ) -> Lanes:
        holds = _TESTS[test](self.value, self.like(bound).value)
        return Threads(jnp.where(holds, self.like(yes).value, self.like(no).value))


@exp_of_negative.register
def _(x: Threads) -> Lanes:
    return Threads(jnp.exp(x.value))
