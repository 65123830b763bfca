"""From a stored stage back to things that run: its tasks, its cell, and its `Subject`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from curricle.analysis.subject import Lesson, Subject
from curricle.base import usercode
from curricle.base.errors import InputError
from curricle.networks import Cell, Network
from curricle.networks.settings import load_cell
from curricle.runner import stagefile
from curricle.runner.entries import Entry
from curricle.study import Study
from curricle.tasks import Task, parse_task

_RUN_AGAIN = "run the study again, which trains only what has changed"


def load_stage(path: Path, cell: Cell) -> stagefile.StoredStage:
    """A stored stage whose networks have `cell`, which brings a user's function back."""
    stored = stagefile.load(path)
    snapshots = {at: replace(net, cell=cell) for at, net in stored.snapshots.items()}
    start, final = replace(stored.start, cell=cell), replace(stored.final, cell=cell)
    return replace(stored, start=start, final=final, snapshots=snapshots)


def by_update(stored: stagefile.StoredStage) -> dict[int, Network]:
    return {0: stored.start, **stored.snapshots, stored.summary["updates"]: stored.final}


@dataclass(frozen=True)
class Recipe:
    """A `Subject` before it is loaded: small enough to send to a worker."""

    seed: int
    cell: Cell
    lessons: Sequence[tuple[Path, Mapping[str, Any]]]

    def subject(self) -> Subject:
        history = []
        for path, facts in self.lessons:
            stored = load_stage(path, self.cell)
            networks = by_update(stored)
            history.append(
                Lesson(start=stored.start, final=stored.final, networks=networks, **facts)
            )
        return Subject(history, self.seed)


class Source:
    """Takes tasks and cells from the study if it is at hand, and else from the manifest."""

    def __init__(
        self, manifest: Mapping[str, Any], live: Study | None, entries: Sequence[Entry]
    ) -> None:
        self._variants, self._folder = manifest["variants"], Path(manifest["folder"])
        self._live = live
        if not live:
            usercode.forget()
        if not self._folder.is_dir():  # the project was moved, or copied from another machine
            self._folder = Path()
        self._tasks: dict[tuple[int, str], Task] = {}
        self._cells: dict[int, Cell] = {}
        self._runs: dict[tuple[int, str, int], list[Entry]] = {}
        for entry in entries:
            self._runs.setdefault((entry.variant, entry.curriculum, entry.seed), []).append(entry)

    def task(self, variant: int, name: str) -> Task:
        if self._live:
            return self._live.variants[variant].tasks[name]
        if (variant, name) not in self._tasks:
            stored = self._variants[variant]
            try:
                task = parse_task(stored["tasks"][name], f"tasks.{name}", self._folder)
            except InputError as error:
                raise InputError(f"{error}. Or {_RUN_AGAIN}") from error
            if task.fingerprint() != stored["fingerprints"][name]:
                raise InputError(
                    f"the task {name} has changed since it was trained on; "
                    "restore it, or run the study again"
                )
            self._tasks[variant, name] = task
        return self._tasks[variant, name]

    def cell(self, variant: int) -> Cell:
        if self._live:
            return self._live.variants[variant].network.equation
        if variant not in self._cells:
            network = self._variants[variant]["network"]
            cell = Cell(**network["cell"])
            own = cell if cell.built_in else load_cell(cell, network["units"], self._folder)
            self._cells[variant] = own
        return self._cells[variant]

    def history(self, entry: Entry) -> list[Entry]:
        """The stages of its run, up to and including this one."""
        return self._runs[entry.variant, entry.curriculum, entry.seed][: entry.stage + 1]

    def identity(self, entry: Entry) -> tuple[Any, ...]:
        """The same for a stage that several curricula share."""
        return entry.seed, entry.step["address"], *(each.task for each in self.history(entry))

    def recipe(self, entry: Entry) -> Recipe:
        if not ((cell := self.cell(entry.variant)).built_in or cell.function):
            raise InputError(
                f"the cell {cell.kind} is missing or changed; restore it, or {_RUN_AGAIN}"
            )
        lessons, facts = [], dict[str, Any]()
        for each in self.history(entry):
            if training := each.step.get("training"):
                task = self.task(each.variant, each.task)
                if task.head and "head" in training:  # the stage's head wins, as in training
                    task = task.model_copy(update={"head": training["head"]})
                facts = {
                    "task": task,
                    "threshold": training["criterion"].get("below", 0.0),
                    "steps": training["sequence_length"],
                }
            converged = bool(training) and each.outcome == "converged"
            lessons.append((each.path, facts | {"name": each.task, "converged": converged}))
        return Recipe(entry.seed, cell, lessons)
