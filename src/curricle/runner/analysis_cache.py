"""The rows of curricle's own analyses, kept beside the stages. Deleting them loses only time."""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from curricle.base.files import publish
from curricle.base.seeding import digest
from curricle.runner.entries import Entry
from curricle.tasks import Task

_COMPUTING = "analysis base dynamics geometry kernels networks rank runner similarity tasks"


@cache
def _code() -> str:
    """A digest of all the code that a result can depend on."""
    package = Path(__file__).parents[1]
    files = [*sorted(package.glob(f"{name}/*.py")) for name in _COMPUTING.split()]
    libraries = [version(name) for name in ("jax", "numpy", "scipy")]
    return digest([libraries, [path.read_text() for path in files]])


def cache_key(function: Callable[..., Any], options: Mapping[str, Any]) -> str:
    def content(value: Any) -> Any:
        if isinstance(value, Task):
            return [value.fingerprint(), value.head]
        return np.asarray(value) if hasattr(value, "__array__") else value

    source = Path(inspect.getfile(function)).read_text()
    given = {name: content(value) for name, value in options.items()}
    return digest([source, function.__name__, given])


class Cache:
    """One stage's rows. They count only for the same code and the same weights all the way up."""

    def __init__(self, history: Sequence[Entry]) -> None:
        last = history[-1]
        self._path = last.store.root / f"analyses/seed-{last.seed}/{last.step['address']}.json"
        self._basis = [_code(), [(entry.task, entry.summary["digest"]) for entry in history]]
        self.rows: dict[Any, Any] = {}
        with suppress(OSError, ValueError, TypeError):
            check, rows = json.loads(self._path.read_bytes())
            if check == digest([self._basis, rows]):
                self.rows = rows

    def add(self, rows: Mapping[Any, Any]) -> None:
        if rows:
            self.rows |= rows
            content = json.dumps([digest([self._basis, self.rows]), self.rows])
            with suppress(OSError):  # somebody else's folder can still be analysed
                publish(self._path, content.encode(), overwrite=True)
