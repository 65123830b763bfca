"""Find a user's function by its `module:name`."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle

from curricle.base.errors import InputError, suggest


def reference(function: Callable[..., Any]) -> str:
    """The `module:name` of a function."""
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"


def find(named: str, folder: Path) -> Callable[..., Any]:
    """Import `module:name`, looking beside the study file first."""
    module_name, _, name = named.partition(":")
    beside = folder.resolve()
    sys.path.insert(0, str(beside))
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name.removesuffix(".py"))
    except Exception as error:
        raise InputError(f"cannot import {module_name!r} from {beside}: {error!r}") from error
    finally:
        sys.path.remove(str(beside))
    if not callable(function := getattr(module, name, None)):
        raise InputError(f"{module_name} has no function {name!r}; {suggest(name, vars(module))}")
    if Path(module.__file__ or "").parent == beside:
        # Workers get the code that was fingerprinted, even if the file is edited during the run.
        cloudpickle.register_pickle_by_value(module)
    return function
