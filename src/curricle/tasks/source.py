"""A digest of a user's function, which tells whether stored results still stand."""

import dis
import inspect
import site
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any

import numpy as np

from curricle.base.seeding import digest

_LIBRARIES: tuple[str | Path, ...] = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    Path(__file__).parents[1],
)
_BOOKKEEPING = {"__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl"}


def is_installed(file: str) -> bool:
    """Whether a file belongs to Python, to curricle or to another library."""
    return file.startswith("<frozen") or any(map(Path(file).is_relative_to, _LIBRARIES))


def code_digest(function: Callable[..., Any]) -> str:
    """Covers the function's code and all that it uses, and the text of its module if it has one.

    A script or a notebook is no module: there, lines that the function does not use play no part.
    """
    return digest(_Describer()(function))


def _text(namespace: Mapping[str, Any]) -> str | None:
    path = Path(namespace.get("__file__") or "")
    is_module = namespace.get("__name__") not in ("__main__", "__mp_main__") and path.is_file()
    return digest(path.read_text("latin-1")) if is_module else None


def _globals_used(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _globals_used(instruction.argval)


class _Describer:
    """Reduces a value to data that are the same in every process: no address, path or set order."""

    def __init__(self) -> None:
        self._seen: dict[int, tuple[Any, str]] = {}  # holds each value, so that no id is reused

    def __call__(self, value: Any) -> str:
        if isinstance(value, LazyImportType):  # what it stands for counts, used yet or not
            with suppress(ImportError):
                value = value.resolve()
        if value is None or isinstance(value, str | bytes | int | float | complex):
            return repr(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = (value, "itself")
            self._seen[id(value)] = (value, digest(self._parts(value)))
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return self(value.tolist()) if value.dtype.hasobject else value
        if isinstance(value, list | tuple):
            return [self(item) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(map(self, value))
        if isinstance(value, Mapping):
            return [[self(key), self(item)] for key, item in value.items()]
        if isinstance(value, CodeType):
            return self((value.co_code, value.co_consts, value.co_names, value.co_varnames))
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, ModuleType):
            return [value.__name__, is_installed(_file_of(value)) or _text(vars(value))]
        if isinstance(value, type):
            return self._class(value)
        return self._instance(value)

    def _function(self, function: FunctionType) -> Any:
        code, namespace = function.__code__, function.__globals__
        if is_installed(code.co_filename):
            return [function.__module__, function.__qualname__, self(_wrapped(function))]
        used = {name: namespace[name] for name in _globals_used(code) if name in namespace}
        closure = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # a variable that has no value yet
                closure.append(cell.cell_contents)
        defaults = (function.__defaults__, function.__kwdefaults__)
        return [_text(namespace), self((code, defaults, closure, used))]

    def _class(self, cls: type) -> Any:
        module = inspect.getmodule(cls)
        if module and cls.__module__ != "__main__" and is_installed(_file_of(module)):
            return [cls.__module__, cls.__qualname__]
        members = {name: it for name, it in vars(cls).items() if name not in _BOOKKEEPING}
        return self((cls.__qualname__, cls.__bases__, members))

    def _instance(self, value: Any) -> Any:
        if isinstance(value, property):
            return self(value.fget)
        if wrapped := _wrapped(value):  # a cached or compiled function, or a static method
            return self(wrapped)
        try:
            recipe = value.__reduce_ex__(4)
        except Exception:  # a lock or an open file: there is no content to count
            return self(type(value))
        if isinstance(recipe, str):
            return recipe
        return [self(list(part) if isinstance(part, Iterator) else part) for part in recipe]


def _wrapped(value: Any) -> Any:
    return getattr(value, "__wrapped__", None) if callable(value) else None


def _file_of(module: ModuleType) -> str:
    """A module that is built into Python counts as part of its library."""
    return getattr(module, "__file__", None) or sysconfig.get_path("stdlib")
