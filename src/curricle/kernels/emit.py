"""What turns IR emitters into functions that Numba code can call."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from curricle.kernels.lanes import FLOAT, INDEX, pointer

# Nothing here allocates or raises, and nothing is called from Python.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
compiled = numba.njit(**_OPTIONS)
# A call copies the whole plan, and has LLVM optimise all that it reaches once more.
inlined = numba.njit(**_OPTIONS, inline="always")


def emitter(emit: Callable[..., None]) -> Any:
    """Make `emit(builder, *integers)` callable from Numba, with the integers as one tuple."""

    @intrinsic
    def call(typing: Any, integers: Any) -> Any:
        widened = types.UniTuple(types.int64, len(integers))

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            emit(builder, *cgutils.unpack_tuple(builder, arguments[0]))
            return context.get_dummy_value()

        return types.void(widened), generate

    return call


def subroutine(emit: Callable[..., None]) -> Any:
    """An `emitter` whose code is shared by all its callers."""
    call = emitter(emit)
    return compiled(lambda integers: call(integers))


@intrinsic
def floats(typing: Any, address: Any) -> Any:
    """The floats from an address on, to index like an array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return pointer(builder, arguments[0], to=FLOAT)

    return types.CPointer(types.float32)(types.int64), generate


@compiled
def fill(target: int, size: int, value: float) -> None:
    for i in range(size):
        floats(target)[i] = value


@contextmanager
def loop(builder: Any, count: Any, step: int = 1) -> Iterator[Any]:
    with cgutils.for_range_slice(builder, INDEX(0), count, INDEX(step)) as (index, _):
        yield index


def cases(builder: Any, selector: Any, values: Sequence[int]) -> Iterator[int]:
    """A switch: what the caller emits for each yielded value runs when `selector` equals it."""
    end = builder.append_basic_block("end")
    switch = builder.switch(selector, end)
    for value in values:
        block = builder.append_basic_block("case")
        switch.add_case(INDEX(value), block)
        builder.position_at_end(block)
        yield value
        builder.branch(end)
    builder.position_at_end(end)


def prefetch(builder: Any, address: Any, *offsets: Any) -> None:
    """Start to bring a cache line closer, without waiting for it."""
    target, flag = pointer(builder, address, *offsets, to=ir.IntType(8)), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [target.type, flag, flag, flag])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [target, flag(0), flag(2), flag(1)])
