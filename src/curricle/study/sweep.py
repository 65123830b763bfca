"""The `[sweep]` table: a grid of values, each put in place at a dotted key."""

import itertools
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from curricle.base.errors import InputError, suggest
from curricle.base.seeding import digest
from curricle.base.settings import Settings
from curricle.base.usercode import reference
from curricle.tasks import Task

SECTIONS = ("network", "training", "tasks", "curricula")
MOST_POINTS = 10_000


def axes(sweep: Mapping[str, Any], prefix: str = "") -> dict[str, list[Any]]:
    """The values of each dotted key, whether or not the key was written in quotes."""
    found: dict[str, list[Any]] = {}
    for name, values in sweep.items():
        key = f"{prefix}{name}"
        if isinstance(values, Mapping):
            found |= axes(values, f"{key}.")
            continue
        if key.partition(".")[0] not in SECTIONS:
            raise InputError(f"sweep.{key}: a key starts with one of {', '.join(SECTIONS)}")
        if not isinstance(values, list | tuple | range | np.ndarray) or not len(values):
            raise InputError(f"sweep.{key} is {values!r}, but should be a list of values")
        found[key] = values.tolist() if isinstance(values, np.ndarray) else list(values)
        if len(set(map(label, found[key]))) < len(values):
            raise InputError(f"sweep.{key} repeats a value; give each once")
    return found


def points(sweeps: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The points of one grid or several, which name the same settings. Each point comes once."""
    grids = [axes(sweep) for sweep in sweeps]
    if (count := sum(math.prod(map(len, grid.values())) for grid in grids)) > MOST_POINTS:
        raise InputError(f"sweep has {count:,} points, past the limit of {MOST_POINTS:,}; split it")
    found, keys = {}, list(grids[0])
    for grid in grids:
        if odd := sorted(grid.keys() ^ keys):
            raise InputError(f"sweep.{odd[0]} is missing from one [[sweep]]; give it in each")
        for values in itertools.product(*(grid[key] for key in keys)):
            found[tuple(map(label, values))] = dict(zip(keys, values, strict=True))
    return list(found.values())


def label(value: Any) -> Any:
    """A swept value as one cell of a table: itself if it is a number or a word, else short text."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping | Settings):
        return " ".join(f"{key}={label(item)}" for key, item in as_table(value).items())
    if isinstance(value, np.ndarray):
        return f"array-{digest(value)[:6]}"
    if isinstance(value, list | tuple):
        return json.dumps([label(item) for item in value], ensure_ascii=False)
    return reference(value) if callable(value) else str(value)


def as_table(value: Any) -> Any:
    """Settings objects as the tables that they were, or could have been, made from."""
    if isinstance(value, Task):
        return {"kind": value.kind, **value.given()}
    return value.given() if isinstance(value, Settings) else value


def put(sections: Mapping[str, Any], key: str, value: Any) -> dict[str, Any]:
    """A copy with one value replaced. A table for a whole section is laid over that section."""
    section, _, rest = key.partition(".")
    table = as_table(sections[section])
    if not rest:
        if not isinstance(value := as_table(value), Mapping):
            raise InputError(f"sweep.{key}: each value should be a table of settings")
        return {**sections, section: {**table, **value}}
    path = rest.split(".")
    if section in ("tasks", "curricula"):  # their names may hold dots themselves
        names = [name for name in table if f"{rest}.".startswith(f"{name}.")]
        if not names:
            raise InputError(
                f"sweep.{key}: {section} has no {path[0]!r}; {suggest(path[0], table)}"
            )
        name = max(names, key=len)
        path = [name, *rest.removeprefix(name).split(".")[1:]]
    return {**sections, section: _put(table, path, value, key)}


def _put(container: Any, path: list[str], value: Any, key: str, shorthand: str = "kind") -> Any:
    if not path:
        return value
    container, (head, *rest) = as_table(container), path
    if isinstance(container, list | tuple):
        if not head.isdecimal() or int(head) >= len(container):
            raise InputError(f"sweep.{key}: choose an item from 0 to {len(container) - 1}")
        items = list(container)
        items[int(head)] = _put(items[int(head)], rest, value, key, shorthand="task")
        return items
    if isinstance(container, str) or callable(container):
        container = {shorthand: container}
    if not isinstance(container, Mapping):
        raise InputError(f"sweep.{key}: {container!r} has no setting {head!r}")
    return {**container, head: _put(container.get(head, {}), rest, value, key)}
