"""PyTorch's files. It is an optional dependency, and is imported only for these."""

import io
import pickle
import re
import warnings
from collections import deque
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from curricle.base.errors import InputError
from curricle.networks.formats import Contents, Stored, check_count

_SAFE_SINCE = (2, 10)  # before this, a crafted file could run code even with weights_only

# What checkpoints often hold beside their weights: a loss, the options, a path.
_SKIPPED = (
    *("argparse.Namespace", "types.SimpleNamespace", "numpy.dtype", "numpy.ndarray"),
    *(
        f"{module}.{kind}Path"
        for module in ("pathlib", "pathlib._local")
        for kind in ("Posix", "Windows")
    ),
    *(
        f"numpy.{core}.multiarray.{name}"
        for core in ("core", "_core")
        for name in ("scalar", "_reconstruct")
    ),
)


class _Skipped:
    """Stands in for an object that is of no use here, so that it is never built."""

    def __init__(self, *_: Any) -> None: ...

    def __setstate__(self, _: Any) -> None: ...


def _torch() -> Any:
    try:
        import torch
    except ImportError:
        raise InputError(
            'PyTorch files need PyTorch; in curricle\'s folder, run pip install ".[torch]"'
        ) from None
    return torch


def _load(path: Path) -> Any:
    if (torch := _torch()).__version__ < _SAFE_SINCE:
        raise InputError(f"PyTorch {torch.__version__} cannot load files safely; upgrade to 2.10")
    stand_ins = [(type("Skipped", (_Skipped,), {}), name) for name in _SKIPPED]
    try:
        with torch.serialization.safe_globals(stand_ins), warnings.catch_warnings(action="ignore"):
            return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        named = re.search(r"GLOBAL (\S+)", str(error))
        raise InputError(
            f"holds {named[1] if named else 'pickled objects'}, which could run code if loaded; "
            "save the weights alone, with torch.save(model.state_dict(), path)"
        ) from None


def _numbers(tensor: Any) -> NDArray[Any]:
    is_narrow = tensor.is_floating_point() and tensor.itemsize < 4  # NumPy has no bfloat16
    return (tensor.float() if is_narrow else tensor).numpy(force=True)


def read_checkpoint(path: Path) -> list[Contents]:
    """Each table of a state dict or of a nested checkpoint, outermost first, by dotted keys."""
    found: list[Contents] = []
    pending, entries = deque([("", _load(path))]), 0
    while pending:
        prefix, table = pending.popleft()
        contents = Contents({}, {})
        found.append(contents)
        check_count(entries := entries + len(prefix) // 100 + _size(table))
        for key, value in table.items() if isinstance(table, Mapping) else _numbered(table):
            if isinstance(value, _torch().Tensor):
                if value.ndim:
                    stored = Stored(tuple(value.shape), partial(_numbers, value))
                    contents.arrays[f"{prefix}{key}"] = stored
            elif _is_table(value):
                pending.append((f"{prefix}{key}.", value))
            else:
                contents.settings[f"{prefix}{key}"] = value
    return found


def _size(table: Any) -> int:
    return len(table) if isinstance(table, Mapping | list | tuple) else 0


def _numbered(items: Any) -> Any:
    return enumerate(items if isinstance(items, list | tuple) else ())


def _is_table(value: Any) -> bool:
    """A list of plain values, such as a learning curve, is none."""
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], Mapping | _torch().Tensor)
    return isinstance(value, Mapping)


def as_checkpoint(
    state_dict: Mapping[str, NDArray[Any]],
    arrays: Mapping[str, NDArray[Any]],
    settings: Mapping[str, Any],
) -> bytes:
    """The settings and `arrays` at the top, and the state dict under its usual key."""
    torch = _torch()
    inner, outer = (
        {name: torch.from_numpy(array.copy()) for name, array in table.items()}
        for table in (state_dict, arrays)
    )
    torch.save({"state_dict": inner, **outer, **settings}, buffer := io.BytesIO())
    return buffer.getvalue()
