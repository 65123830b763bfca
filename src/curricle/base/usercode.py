"""Find a user's function by its `module:name`."""

import importlib
import sys
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from curricle.base.errors import InputError, suggest

# Modules loaded from beside a study, each with the content of the files that it was made from.
_loaded: dict[tuple[Path, str], tuple[ModuleType, dict[Path, bytes]]] = {}


def reference(function: Callable[..., Any]) -> str:
    """The `module:name` of a function. One that its name cannot bring back is marked `<...>`."""
    if isinstance(function, partial):
        return f"{reference(function.func)}.<partial>"
    if not hasattr(function, "__qualname__"):
        return f"{reference(type(function))}.<instance>"
    return f"{function.__module__}:{function.__qualname__}"


def find(named: str, folder: Path) -> Callable[..., Any]:
    """Import `module:name`, looking beside the study file first."""
    module_name, _, name = (part.strip() for part in named.partition(":"))
    module_name, beside = module_name.removesuffix(".py"), folder.resolve()
    if "<" in name or (module_name == "__main__" and not hasattr(sys.modules["__main__"], name)):
        raise InputError(
            f"{named} was made in a script, a notebook or another function, and cannot be imported "
            "again; pass the function itself, or move it to the top level of a module"
        )
    try:
        module = _load(module_name, beside)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [it for it in frames if it.name == "<module>" and beside in Path(it.filename).parents]
        place = f", at {own[-1].filename}, line {own[-1].lineno}" if own else ""
        raise InputError(
            f"cannot import {module_name!r} from {beside}{place}: {error!r}; "
            "put a module that imports cleanly beside the study file, or install it"
        ) from error
    if not callable(function := getattr(module, name, None)):
        functions = [key for key, value in vars(module).items() if callable(value)]
        raise InputError(f"{module_name} has no function {name!r}; {suggest(name, functions)}")
    return function


def forget() -> None:
    """Have modules beside a study loaded anew, since the data that they read may have changed."""
    _loaded.clear()


def _top(module_name: str) -> str:
    return module_name.partition(".")[0]


def _lies_in(folder: Path, module_name: str) -> bool:
    """Whether the folder holds a module or package. A folder without code is only a namesake."""
    path = folder / module_name.replace(".", "/")
    return module_name != "__main__" and (Path(f"{path}.py").is_file() or any(path.glob("*.py")))


def _load(name: str, folder: Path) -> ModuleType:
    """The module as its files now read.

    One beside the study stays out of `sys.modules`, with the neighbours that it imports. So two
    studies can each have a `tasks.py`, and cloudpickle sends workers the very code that was
    fingerprinted, even if the file is edited during the run.
    """
    if not _lies_in(folder, name):
        return importlib.import_module(name)
    if known := _loaded.get((folder, name)):
        module, files = known
        if all(path.is_file() and path.read_bytes() == text for path, text in files.items()):
            return module

    hidden = {key: sys.modules.pop(key) for key in list(sys.modules) if _top(key) == _top(name)}
    others, wrote_none = set(map(_top, sys.modules)), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True  # Python would miss an edit made within the same second
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(name)
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = wrote_none
        new = [key for key in sys.modules if _top(key) not in others and _lies_in(folder, key)]
        paths = [getattr(sys.modules.pop(key), "__file__", None) for key in new]
        sys.modules.update(hidden)
    _loaded[folder, name] = module, {Path(path): Path(path).read_bytes() for path in paths if path}
    return module
