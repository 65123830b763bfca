"""Write the recommended curriculum as a plain study file that runs from the results' folder."""

import io
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from curricle.base.files import publish
from curricle.base.seeding import digest
from curricle.base.usercode import reference
from curricle.search.problem import Problem
from curricle.study.sweep import as_table

BEST_NAME = "best.toml"
_log = logging.getLogger("curricle")


def supersede(path: Path, content: bytes) -> None:
    """Write a file. Another that was there, edited or from an earlier search, is set aside."""
    if path.is_file() and (old := path.read_bytes()) != content:
        aside = path.parent / "set-aside" / f"{path.stem}-{digest(old.hex())[:8]}{path.suffix}"
        publish(aside, old)
        _log.warning("The earlier %s is now %s", path, aside)
    publish(path, content, overwrite=True)


def write_best(problem: Problem, found: list[Any], out: Path, comment: str) -> str:
    """Write `best.toml` with the curricula `solo` and `found`, and return its text."""
    outline, seeds = problem.source.outline, list(problem.source.seeds)
    used = {problem.target, *(stage["task"] for stage in found[:-1])}
    tasks = {}
    for name, task in problem.variant.tasks.items():
        if name in used:
            typed = outline.tasks.get(name)
            # A mixture as typed names other tasks, whereas its own table holds them.
            tasks[name] = (
                typed if isinstance(typed, dict) and "tasks" not in typed else task.table()
            )
    tables = {"network": outline.network, "training": outline.training, "tasks": tasks}
    plain = _Plain(problem.source.folder, out)
    study = {
        "seeds": len(seeds) if seeds == list(range(len(seeds))) else seeds,
        **{name: plain.of(table) for name, table in tables.items() if table},
        "curricula": {"solo": [problem.target], "found": found},
    }
    text = "".join(f"# {line}\n" for line in comment.splitlines()) + "\n" + tomli_w.dumps(study)
    supersede(out / BEST_NAME, text.encode())
    return text


class _Plain:
    """Turns settings into TOML data that means in `out` what they meant in `folder`."""

    def __init__(self, folder: Path, out: Path) -> None:
        self._folder, self._out = folder, out

    def of(self, value: Any) -> Any:
        if isinstance(value := as_table(value), Mapping):
            return {str(key): self.of(item) for key, item in value.items() if item is not None}
        if isinstance(value, list | tuple | range):
            return [self.of(item) for item in value]
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, int | float):
            return value
        return self._text(reference(value) if callable(value) else str(value))

    def _array(self, array: np.ndarray) -> str:
        name, buffer = f"arrays/{digest(array)[:12]}.npy", io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        publish(self._out / name, buffer.getvalue())
        return name

    def _text(self, text: str) -> str:
        if Path(text).suffix and (self._folder / text).is_file():
            return str(self._folder / text)
        # A study finds the user's modules beside itself.
        module = text.partition(":")[0].partition(".")[0].strip()
        for name in (module, f"{module}.py") if ":" in text and module.isidentifier() else ():
            source, link = self._folder / name, self._out / name
            is_code = source.is_file() or any(source.rglob("*.py"))
            if is_code and not (link.exists() or link.is_symlink()):
                link.symlink_to(source)
        return text
