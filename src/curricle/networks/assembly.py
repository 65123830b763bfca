"""Check a file's arrays against each other and against the cell, and make a network of them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curricle.base.errors import InputError
from curricle.networks.cell import MOST_GATES, MOST_UNITS, Cell
from curricle.networks.channels import UNCLAIMED
from curricle.networks.formats import Stored, check_size
from curricle.networks.network import Head, Network
from curricle.networks.roles import Roles

IMPORTED = "imported"  # the name of an imported head, until a task claims it

Array = NDArray[Any]


def numbers(key: str, stored: Stored) -> Array:
    """The array in float32, or in float64 if it was stored so."""
    shape = stored.shape
    if len(shape) > 2:
        raise InputError(f"{key!r} has shape {shape}, but should be a matrix or a vector")
    if max(shape) > MOST_GATES * MOST_UNITS or (len(shape) == 2 and min(shape) > MOST_UNITS):
        raise InputError(f"{key!r} has shape {shape}, past the limit of {MOST_UNITS:,} units")
    check_size(4 * math.prod(shape))  # a tensor may repeat one stored number along its axes
    array = stored.read()
    if array.dtype.kind not in "biuf" and array.dtype.name != "bfloat16":
        raise InputError(f"{key!r} holds {array.dtype} values; save real numbers")
    array = np.array(array, np.float64 if array.itemsize >= 8 else np.float32, order="C")
    if not np.isfinite(array).all():
        raise InputError(f"{key!r} holds NaN or infinity; check whether its training diverged")
    return array


def gate_count(w_rec: Array) -> int:
    if w_rec.ndim != 2 or not w_rec.size or max(w_rec.shape) % min(w_rec.shape):
        raise InputError(
            f"the recurrent weights have shape {w_rec.shape}, but should be one square matrix or "
            "a stack of them; name others with `w_rec`"
        )
    return max(w_rec.shape) // min(w_rec.shape)


def _oriented(matrix: Array, key: str, size: int, axis: int, transposed: bool | None) -> Array:
    """The matrix with `size` along `axis`. Only a square one leaves a choice."""
    matrix = np.expand_dims(matrix, 1 - axis) if matrix.ndim == 1 else matrix
    if size not in matrix.shape:
        raise InputError(f"{key!r} has shape {matrix.shape}, but one of its axes should be {size}")
    if matrix.shape != (size, size):
        transposed = matrix.shape[axis] != size
    elif transposed is None and not np.array_equal(matrix, matrix.T):
        raise InputError(f"does not say which way {key!r} lies; give `orientation`")
    return np.ascontiguousarray(matrix.T) if transposed else matrix


def _vector(array: Array, key: str, *sizes: int) -> Array:
    if array.size not in sizes or array.size not in array.shape:
        raise InputError(f"{key!r} has shape {array.shape}, but should have ({sizes[0]},)")
    return array.ravel()


def _bias(cell: Cell, parts: Sequence[Array], keys: Sequence[str], like: Array) -> Array:
    """The sum of the parts. A GRU's reset gate scales the last block of the second, though."""
    rows, units = like.shape
    bias = np.zeros(cell.bias_blocks * units, np.result_type(like, *parts))
    for index, (part, key) in enumerate(zip(parts, keys, strict=True)):
        part = _vector(part, key, *((len(bias), rows) if len(parts) == 1 else (rows,)))
        if cell.kind == "gru" and index:
            part = np.insert(part, 2 * units, np.zeros(units))
        bias[: len(part)] += part
    return bias


def assemble(
    cell: Cell,
    weights: Mapping[str, Sequence[Array]],
    keys: Roles,
    *,
    transposed: bool | None,
    channels: tuple[str, ...] | None,
) -> Network:
    """The network has no inputs, a bias of zero or no head if `weights` has none."""

    def matrix(role: str, size: int, axis: int) -> Array:
        return _oriented(weights[role][0], keys[role][0], size, axis, transposed)

    shape = weights["w_rec"][0].shape
    units, rows = min(shape), cell.gates * min(shape)
    if shape != (expected := (units, rows) if transposed else (rows, units)):
        raise InputError(
            f"{keys['w_rec'][0]!r} has shape {shape}, but a {cell.kind} cell of {units} units has "
            f"{expected}; check `cell` and `orientation`"
        )
    w_rec = matrix("w_rec", rows, 0)
    w_in = matrix("w_in", rows, 0) if "w_in" in weights else w_rec[:, :0]
    bias = _bias(cell, weights.get("bias", ()), keys.get("bias", ()), w_rec)
    w_out = matrix("w_out", units, 1) if "w_out" in weights else w_rec[:0]
    b_out: NDArray[Any] = np.zeros(len(w_out), w_out.dtype)
    if "b_out" in weights:
        b_out = _vector(weights["b_out"][0], keys["b_out"][0], len(w_out))
    heads = {IMPORTED: Head(w_out, b_out)} if len(w_out) else {}
    names = _channels(channels, w_in.shape[1])
    return Network(cell, w_rec, w_in, bias, heads, IMPORTED if heads else "", names)


def _channels(names: tuple[str, ...] | None, count: int) -> tuple[str, ...]:
    if names is None:
        return (UNCLAIMED,) * count
    claimed = [name for name in names if name != UNCLAIMED]
    if len(names) != count or len(set(claimed)) < len(claimed):
        raise InputError(f"`channels` is {list(names)}; give {count} different names")
    return names
