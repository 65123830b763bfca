"""The passes as one XLA custom call, through XLA's stable foreign function interface.

XLA calls the compiled handler directly, so no Python runs during training.
"""

from functools import cache
from typing import Any

import jax
import numba
import numpy as np
from numba import types
from numba.extending import intrinsic
from numba.np.unsafe.ndarray import to_fixed_tuple

from curricle.kernels.cache import cache_folder, load_or_compile
from curricle.kernels.emit import compiled
from curricle.kernels.lanes import INDEX
from curricle.kernels.layout import Plan
from curricle.kernels.passes import backward, forward

FORWARD, BACKWARD = 0, 1
_NAME = "curricle_rollout"
_PLAN_FIELDS = len(Plan._fields)
_MOST_BUFFERS = 12

# Positions, in 8-byte words, within the structs of xla/ffi/api/c_api.h at version 0.3.
_FRAME_EXTENSION, _FRAME_ARGUMENTS, _FRAME_RESULTS = 1, 5, 10
_LIST_SIZE, _LIST_ITEMS = 2, 4
_BUFFER_DATA = 3
_EXTENSION_KIND, _EXTENSION_PAYLOAD, _ASKS_FOR_METADATA = 1, 3, 1
_METADATA_VERSION, _METADATA_TRAITS = 3, 4
_VERSION = 3 << 32


@intrinsic
def _words(typing: Any, location: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], INDEX.as_pointer())

    return types.CPointer(types.int64)(types.int64), generate


@compiled
def _location(frame: Any, index: int) -> int:
    """Where a buffer's data starts, counting through the arguments and then the results."""
    start = _FRAME_ARGUMENTS
    if index >= frame[start + _LIST_SIZE]:
        start, index = _FRAME_RESULTS, index - frame[start + _LIST_SIZE]
    if index >= frame[start + _LIST_SIZE]:
        return 0
    return _words(_words(frame[start + _LIST_ITEMS])[index])[_BUFFER_DATA]


def _handle(frame: Any) -> int:
    if frame[_FRAME_EXTENSION]:
        extension = _words(frame[_FRAME_EXTENSION])
        if extension[_EXTENSION_KIND] & 0xFFFFFFFF == _ASKS_FOR_METADATA:
            metadata = _words(extension[_EXTENSION_PAYLOAD])
            metadata[_METADATA_VERSION], metadata[_METADATA_TRAITS] = _VERSION, 0
            return 0
    header = numba.carray(_words(_location(frame, 0)), 1 + _PLAN_FIELDS)
    plan = Plan(*to_fixed_tuple(header[1:], _PLAN_FIELDS))
    buffers = np.empty(_MOST_BUFFERS, np.int64)
    for index in range(_MOST_BUFFERS):
        buffers[index] = _location(frame, index + 1) // 4
    if header[0] == FORWARD:
        forward(plan, to_fixed_tuple(buffers, _MOST_BUFFERS))
    else:
        backward(plan, to_fixed_tuple(buffers, _MOST_BUFFERS))
    return 0


@cache
def _register() -> Any:
    """Compile or load the handler. Holding on to the result keeps its machine code alive."""
    handler = load_or_compile(_handle, types.int64(types.CPointer(types.int64)), cache_folder())
    jax.ffi.register_ffi_target(_NAME, jax.ffi.pycapsule(handler.ctypes), platform="cpu")
    return handler


def call(
    direction: int, plan: Plan, arguments: list[jax.Array], shapes: list[tuple[int, ...]]
) -> list[jax.Array]:
    """Run a pass. Its buffers are the arguments, then new float32 arrays of the given shapes."""
    _register()
    header = np.array([direction, *plan], np.int64).view(np.int32)
    results = [jax.ShapeDtypeStruct(shape, np.float32) for shape in shapes]
    return list(jax.ffi.ffi_call(_NAME, results, vmap_method="sequential")(header, *arguments))
