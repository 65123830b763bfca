"""Build tasks from the tables of a study."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from curricle.base.errors import InputError, suggest
from curricle.base.settings import parse
from curricle.tasks.evidence import Count, Integrate
from curricle.tasks.flipflop import FlipFlop
from curricle.tasks.task import Task

KINDS: dict[str, type[Task]] = {task.kind: task for task in (Count, Integrate, FlipFlop)}


def _letters(word: str) -> str:
    return "".join(filter(str.isalnum, word.casefold()))


def parse_task(table: Any, where: str = "task", folder: Path | None = None) -> Task:
    """The task that a table describes. A task passes through."""
    if isinstance(table, Task):
        return table
    if not isinstance(table, Mapping) or "kind" not in table:
        raise InputError(f'{where} needs a kind, as in {{ kind = "integrate", length = 6 }}')
    options = dict(table)
    kind = str(options.pop("kind"))
    for name, model in KINDS.items():
        if _letters(name) == _letters(kind):
            return parse(model, options, where, folder)
    raise InputError(f"{where}.kind: {kind!r} is unknown; {suggest(kind, KINDS)}")


def parse_tasks(tables: Mapping[str, Any], folder: Path | None = None) -> dict[str, Task]:
    """The `[tasks]` of a study, by name."""
    return {name: parse_task(table, f"tasks.{name}", folder) for name, table in tables.items()}
