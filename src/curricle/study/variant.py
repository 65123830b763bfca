"""One point of a study's sweep, with every name and override resolved."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curricle.base.errors import InputError, suggest
from curricle.base.settings import parse
from curricle.networks.settings import NetworkSettings
from curricle.study.sweep import as_table
from curricle.tasks import Task, parse_tasks
from curricle.training import Intervention, Stage, Training

_MOST_STAGES = 1000


@dataclass(frozen=True, eq=False)
class Step:
    """An item of a curriculum. `label` is its task's name, or says which intervention it is."""

    label: str
    action: Stage | Intervention
    overridden: bool = False


@dataclass(frozen=True, eq=False)
class Variant:
    where: Mapping[str, Any]
    network: NetworkSettings
    training: Training
    tasks: Mapping[str, Task]
    curricula: Mapping[str, tuple[Step, ...]]


def resolve(sections: Mapping[str, Any], where: Mapping[str, Any], folder: Path) -> Variant:
    network = parse(NetworkSettings, sections["network"], "network", folder)
    training = parse(Training, sections["training"], "training", folder)
    tasks = parse_tasks(_named(sections["tasks"], "tasks"), folder)
    plain = {name: Step(name, Stage(task, training)) for name, task in tasks.items()}

    def step(item: Any, key: str) -> Step:
        table = {"task": item} if isinstance(item, str) else as_table(item)
        if not isinstance(table, Mapping) or isinstance(item, Task):
            raise InputError(f"{key} should be a task's name, or a table with a task")
        if "task" not in table:
            if not table.keys() & Intervention.model_fields.keys():
                mend = suggest(next(iter(table), ""), ["task", *Intervention.model_fields])
                raise InputError(f"{key} names neither a task nor an intervention; {mend}")
            intervention = parse(Intervention, table, key)
            return Step(intervention.label, intervention)
        overrides = dict(table)
        if (name := normal(overrides.pop("task"))) not in tasks:
            raise InputError(f"{key}: there is no task {name!r}; {suggest(name, tasks)}")
        if not overrides:
            return plain[name]
        own = parse(Training, training.given() | overrides, key, folder)
        own = own.model_copy(update={"criterion": own.criterion.over(training.criterion)})
        return Step(name, Stage(tasks[name], own), overridden=True)

    curricula = {}
    for name, items in _named(sections["curricula"], "curricula").items():
        key, items = f"curricula.{name}", [items] if isinstance(items, str | Mapping) else items
        if not isinstance(items, list | tuple) or not items:
            example = next(iter(tasks), "Task")
            raise InputError(f'{key} has no stages; list them, as in ["{example}"]')
        if len(items) > _MOST_STAGES:
            raise InputError(f"{key} has {len(items):,} stages, past the limit of {_MOST_STAGES:,}")
        steps = tuple(step(item, f"{key}.{index}") for index, item in enumerate(items))
        if not all(isinstance(end.action, Stage) for end in (steps[0], steps[-1])):
            raise InputError(f"{key}: an intervention goes between two tasks; move it")
        curricula[name] = steps
    return Variant(where, network, training, tasks, curricula)


def normal(name: Any) -> str:
    """A name, the same whichever way an editor encoded its accents."""
    return unicodedata.normalize("NFC", str(name))


def _named(table: Mapping[str, Any], section: str) -> dict[str, Any]:
    named = {normal(name): value for name, value in table.items()}
    for name in named:
        if not name.strip() or any(unicodedata.category(letter) == "Cc" for letter in name):
            raise InputError(f"{section}: {name!r} is blank or has a control character; rename it")
    if len(named) < len(table):
        raise InputError(f"{section}: two names differ only in how accents are encoded; rename one")
    return named
