"""Named arrays and settings in .npz, .safetensors and PyTorch files. No code in a file is run."""

import io
import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from safetensors import safe_open
lazy from safetensors.numpy import save

from curricle.base.errors import InputError
lazy from curricle.networks.pytorch import read_checkpoint

MOST_BYTES = 2_000_000_000  # unpacked
MOST_ENTRIES = 100_000
_MOST_SETTING_BYTES = 4_000_000
_SETTINGS_KEY = "curricle"


class Stored(NamedTuple):
    """An array that is read only once its shape has been checked."""

    shape: tuple[int, ...]
    read: Callable[[], NDArray[Any]]


class Contents(NamedTuple):
    """`arrays` are those beside the recurrent weights; `settings` are JSON data."""

    arrays: dict[str, Stored]
    settings: dict[str, Any]


@contextmanager
def opened(path: Path) -> Iterator[list[Contents]]:
    """The tables of a file, outermost first. Its format is told by its content, not its name."""
    if not path.is_file():
        raise InputError("there is no such file")
    try:
        check_size(path.stat().st_size)
        with path.open("rb") as file:
            head = file.read(9)
        if head.startswith(b"PK"):
            with zipfile.ZipFile(path) as archive:
                check_size(sum(member.file_size for member in archive.infolist()))
                is_torch = any(name.endswith("/data.pkl") for name in archive.namelist())
                yield read_checkpoint(path) if is_torch else [_read_npz(archive)]
        elif head.endswith(b"{"):
            yield [_read_safetensors(path)]
        elif head.startswith(b"\x80"):
            raise InputError(
                "is a plain pickle, or a PyTorch file from before version 1.6, and could run code "
                "if loaded; if you trust it, load it yourself and save it again with torch.save"
            )
        else:
            raise InputError("is not a .npz, .safetensors or PyTorch file; save it as one")
    except InputError:
        raise
    except Exception as error:  # a damaged file can trip any part of its reader
        raise InputError(f"cannot be read ({error!r}); save it again") from error


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"unpacks to {size / 1e9:,.1f} GB, past the limit of {MOST_BYTES / 1e9:g} GB; "
            "save the network's weights alone"
        )


def check_count(entries: int) -> None:
    if entries > MOST_ENTRIES:
        raise InputError(f"has over {MOST_ENTRIES:,} entries; save the network's weights alone")


def _read_npz(archive: zipfile.ZipFile) -> Contents:
    def read(member: str) -> NDArray[Any]:
        with archive.open(member) as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    check_count(len(archive.namelist()))
    contents = Contents({}, {})
    for member in (name for name in archive.namelist() if name.endswith(".npy")):
        with archive.open(member) as file:
            is_first = np.lib.format.read_magic(file) == (1, 0)
            reader = getattr(np.lib.format, f"read_array_header_{1 if is_first else 2}_0")
            shape, _, dtype = reader(file)
        name = member.removesuffix(".npy")
        if shape and dtype.kind != "U":
            contents.arrays[name] = Stored(shape, partial(read, member))
        elif dtype.kind in "iufU" and dtype.itemsize * np.prod(shape) < _MOST_SETTING_BYTES:
            contents.settings[name] = read(member).tolist()
    return contents


def _read_safetensors(path: Path) -> Contents:
    import ml_dtypes  # noqa: F401  It teaches NumPy bfloat16.

    file = safe_open(path, framework="numpy")
    check_count(len(names := file.keys()))
    shapes = {name: tuple(file.get_slice(name).get_shape()) for name in names}
    arrays = {
        name: Stored(shape, partial(file.get_tensor, name))
        for name, shape in shapes.items()
        if shape
    }
    metadata = file.metadata() or {}
    own = metadata.get(_SETTINGS_KEY)
    return Contents(arrays, json.loads(own) if own else metadata)


def as_npz(arrays: Mapping[str, NDArray[Any]], settings: Mapping[str, Any]) -> bytes:
    """Each setting is an array too, so that NumPy alone reads all of the file."""
    plain: dict[str, Any] = {
        name: np.array(value, str if isinstance(value, list) else None)
        for name, value in settings.items()
    }
    np.savez(buffer := io.BytesIO(), allow_pickle=False, **arrays, **plain)
    return buffer.getvalue()


def as_safetensors(arrays: Mapping[str, NDArray[Any]], settings: Mapping[str, Any]) -> bytes:
    # safetensors writes an array's memory as it lies, whatever its strides.
    in_order = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return save(in_order, {_SETTINGS_KEY: json.dumps(settings)})
