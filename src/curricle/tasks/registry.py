"""Build tasks from the tables of a study, and list the kinds that there are."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from curricle.base import usercode
from curricle.base.errors import InputError, suggest
from curricle.base.settings import parse
from curricle.tasks.choices import ContextDecision, Decision, MatchToSample, ParametricMemory
from curricle.tasks.custom import Custom
from curricle.tasks.evidence import Count, Integrate
from curricle.tasks.flipflop import FlipFlop
from curricle.tasks.gym import NeuroGym
from curricle.tasks.mixture import Member, Mixture
from curricle.tasks.ring import DelayAnti, DelayPro, MemoryAnti, MemoryPro
from curricle.tasks.sine import Sine
from curricle.tasks.task import Task
from curricle.tasks.trials import Period

_BUILT_IN: tuple[type[Task], ...] = (
    *(Count, Integrate, FlipFlop, Sine),
    *(Decision, ContextDecision, ParametricMemory, MatchToSample),
    *(DelayPro, DelayAnti, MemoryPro, MemoryAnti),
    *(Mixture, NeuroGym),
)
KINDS: dict[str, type[Task]] = {task.kind: task for task in _BUILT_IN}

# Values for the options that have no default.
_EXAMPLES: dict[str, dict[str, Any]] = {
    "count": {"length": 6},
    "integrate": {"length": 6},
    "mixture": {"tasks": ["memory_pro", "memory_anti"]},
    "neurogym": {"id": "PerceptualDecisionMaking-v0"},
}


class Kind(NamedTuple):
    """A kind of task: the options that it needs, and the others with their defaults as JSON."""

    name: str
    summary: str
    required: tuple[str, ...]
    defaults: dict[str, Any]


def list_kinds() -> list[Kind]:
    """Every kind that a study can name. `head`, which all of them take, is left out."""
    periods = [period.name.lower() for period in Period]
    kinds = []
    for name, model in KINDS.items():
        fields = {key: field for key, field in model.model_fields.items() if key != "head"}
        required = tuple(key for key, field in fields.items() if field.is_required())
        in_order = {key: fields[key] for key in periods if key in fields} | fields
        defaults = {
            key: to_jsonable_python(field.get_default(call_default_factory=True))
            for key, field in in_order.items()
            if key not in required
        }
        summary = (inspect.getdoc(model) or "").partition("\n")[0]
        kinds.append(Kind(name, summary, required, defaults))
    return kinds


def _letters(word: str) -> str:
    return "".join(filter(str.isalnum, word.casefold()))


def _is_mixture(table: Any) -> bool:
    return isinstance(table, Mapping) and _letters(str(table.get("kind"))) == Mixture.kind


def parse_task(table: Any, where: str = "task", folder: Path | None = None) -> Task:
    """The task that a table describes, or that a function draws. A task passes through."""
    return _parse(table, where, folder, named={})


def as_task(task: Task | Callable[..., Any]) -> Task:
    """A task as it is, and a user's bare function as a task."""
    if not isinstance(task, Task) and not callable(task):
        raise InputError(
            f"task is a {type(task).__name__}; pass a task, such as results.task(name) or "
            "tasks.Count(length=6), or your own function"
        )
    return parse_task(task)


def example(kind: str, /, **options: Any) -> Task:
    """A task of this kind to look at, with typical values for any options that it needs.

    A mixture names its members by their kinds.
    """
    tables = {name: {"kind": name, **_EXAMPLES.get(name, {})} for name in KINDS}
    table = _EXAMPLES.get(_letters(kind), {}) | options | {"kind": kind}
    return _parse(table, "task", None, tables)


def parse_tasks(tables: Mapping[str, Any], folder: Path | None = None) -> dict[str, Task]:
    """The `[tasks]` of a study, by name. A mixture may name any of the others."""
    named = dict(tables)
    for name in sorted(tables, key=lambda name: _is_mixture(tables[name])):
        named[name] = _parse(tables[name], f"tasks.{name}", folder, named)
    return named


def _parse(table: Any, where: str, folder: Path | None, named: Mapping[str, Any]) -> Task:
    if isinstance(table, Task):
        return table
    if isinstance(table, type) and issubclass(table, Task):
        raise InputError(f"{where} is a class; make a task of it, as in {table.__name__}(...)")
    if callable(table):
        table = {"kind": table}
    if not isinstance(table, Mapping) or "kind" not in table:
        raise InputError(f'{where} needs a kind, as in {{ kind = "integrate", length = 6 }}')
    options = dict(table)
    kind = options.pop("kind")
    if callable(kind):
        return parse(Custom, options | {"function": kind}, where)
    if ":" in (kind := str(kind)):
        try:
            function = usercode.find(kind, folder or Path())
        except InputError as error:
            raise InputError(f"{where}.kind: {error}") from error
        return parse(Custom, options | {"function": function, "found_as": kind}, where)
    if _is_mixture(table) and "tasks" in options:
        options["tasks"] = _members(options["tasks"], f"{where}.tasks", folder, named)
    for name, model in KINDS.items():
        if _letters(name) == _letters(kind):
            return parse(model, options, where, folder)
    raise InputError(f"{where}.kind: {kind!r} is unknown; {suggest(kind, KINDS)}")


def _members(given: Any, where: str, folder: Path | None, named: Mapping[str, Any]) -> list[Member]:
    """From names, from a table of weights or of tasks, or from the list that `table()` writes."""
    if isinstance(given, Mapping):
        given = [_entry(name, value) for name, value in given.items()]
    if not isinstance(given, list | tuple):
        raise InputError(f'{where} is {given!r}; give ["A", "B"] or weights, {{ A = 1, B = 2 }}')
    members = []
    for item in given:
        entry = dict(item) if isinstance(item, Mapping | Member) else {"name": item}
        name = str(entry.get("name"))
        if "task" not in entry and name not in named:
            raise InputError(f"{where}: there is no task {name!r}; {suggest(name, named)}")
        if _is_mixture(task := entry.get("task", named.get(name))):
            raise InputError(f"{where}: {name} is a mixture itself; list its tasks here instead")
        entry["task"] = _parse(task, f"{where}.{name}", folder, named)
        members.append(parse(Member, entry, f"{where}.{name}"))
    return members


def _entry(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, tuple) and len(value) == 2:
        return {"name": name, "task": value[0], "weight": value[1]}
    is_task = isinstance(value, Task | Mapping) or callable(value)
    return {"name": name, "task" if is_task else "weight": value}
