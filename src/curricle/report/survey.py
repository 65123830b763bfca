"""Choose the stages that the report analyses, and analyse them in one pass."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from curricle.base.errors import InputError
from curricle.report.behaviour import behaviour
from curricle.report.frames import SNAPSHOTS, frames
from curricle.report.sample import Sample
from curricle.runner.analyses import Request, tables
from curricle.runner.entries import Entry
from curricle.runner.results import Results

# In stages of the paper's size: 100 units of one gate, over 200 steps.
_BUDGETS = {"rank": 1100, "behaviour": 130, "similarity": 130, "forgetting": 130, "frames": 300}
_MOST_ROWS = 90
_MOST_POINTS = 12
_MOST_CAUSES = 3
PATH = "path"


@dataclass(frozen=True, eq=False)
class Measured:
    """An analysis's table, in which `PATH` names each stage by the steps that led to it."""

    table: pd.DataFrame
    sample: Sample


@dataclass(frozen=True, eq=False)
class Survey:
    """`gaps` say which stages no analysis could reach, and why."""

    measured: dict[str, Measured]
    gaps: list[str]


def _place(entry: Entry) -> tuple[int, str]:
    """The same for all seeds of a stage, and for all curricula that share it."""
    return entry.variant, entry.step["address"]


def work(results: Results, entry: Entry) -> float:
    """How much it takes to run a stage's network, with 1 for the paper's size or less."""
    network = results.manifest["variants"][entry.variant]["network"]
    trained = [each.step["training"] for each in results.source.history(entry) if _trains(each)]
    size = network["cell"]["gates"] * (network["units"] / 100) ** 2
    return max(1.0, size) * max(1.0, trained[-1]["sequence_length"] / 200)


def _trains(entry: Entry) -> bool:
    return "training" in entry.step


def _frames(results: Results, entry: Entry) -> int:
    steps = [each.step.get("training", {}) for each in results.source.history(entry)]
    return 1 + sum(1 + SNAPSHOTS * bool(step.get("snapshot_every")) for step in steps)


def _paths(results: Results, entries: Sequence[Entry]) -> dict[tuple[int, str], str]:
    """A name for each place. Stages that differ only in settings add their curriculum's."""
    paths, seen = {}, Counter[tuple[int, str]]()
    for entry in entries:
        if _place(entry) not in paths:
            path = " \u2192 ".join(each.task for each in results.source.history(entry))
            seen[entry.variant, path] += 1
            suffix = f" ({entry.curriculum})" * (seen[entry.variant, path] > 1)
            paths[_place(entry)] = path + suffix
    return paths


def _obstacle(results: Results, entry: Entry) -> str | None:
    try:
        results.source.recipe(entry)
    except InputError as error:
        return str(error)
    return None


def reachable(results: Results, entries: Sequence[Entry]) -> tuple[list[Entry], list[str]]:
    """The trained stages whose tasks and cell can be had again, and what stops the others."""
    trained = [entry for entry in entries if entry.has_network]
    examples = {_place(entry): entry for entry in trained}
    obstacles = {place: _obstacle(results, entry) for place, entry in examples.items()}
    causes = list(dict.fromkeys(filter(None, obstacles.values())))[:_MOST_CAUSES]
    gaps = [f"Some stages cannot be run again, and are not analysed: {cause}" for cause in causes]
    return [entry for entry in trained if not obstacles[_place(entry)]], gaps


def survey(results: Results, workers: int | None) -> Survey:
    trained, gaps = reachable(results, results.entries())
    paths = _paths(results, trained)
    points = list(dict.fromkeys(variant for variant, _ in paths))[:_MOST_POINTS]
    shown = set([place for place in paths if place[0] in points][:_MOST_ROWS])
    if len(shown) < len(paths):
        gaps.append(f"The analyses cover the first {len(shown)} of a seed's {len(paths):,} stages.")
    distinct: dict[Any, Entry] = {}
    for entry in trained:
        if _place(entry) in shown:
            distinct.setdefault((entry.seed, _place(entry)), entry)
    order = {place: index for index, place in enumerate(paths)}
    stages = sorted(distinct.values(), key=lambda entry: order[_place(entry)])
    later = [entry for entry in stages if entry.stage]
    runs = list({(one.variant, one.curriculum, one.seed): one for one in trained}.values())
    asked: dict[str, tuple[str | Callable[..., Any], list[Entry]]] = {
        "rank": ("rank", [one for one in stages if _trains(one) and one.outcome == "converged"]),
        "behaviour": (behaviour, stages),
        "similarity": ("similarity", stages if later else []),
        "forgetting": ("forgetting", later),
        "frames": (frames, runs),
    }

    def sample(name: str) -> Sample:
        def cost(entry: Entry) -> float:
            return work(results, entry) * (_frames(results, entry) if name == "frames" else 1)

        return Sample.of(asked[name][1], _BUDGETS[name], cost)

    samples = {name: sample(name) for name in asked}
    requests = [Request(asked[name][0], samples[name].entries) for name in asked]
    measured = {}
    for name, table in zip(asked, tables(results.source, requests, workers=workers), strict=True):
        named = [one.labels() | {PATH: paths[_place(one)]} for one in samples[name].entries]
        table = table.merge(pd.DataFrame(named), how="left") if len(table) else table
        measured[name] = Measured(table, samples[name])
    return Survey(measured, gaps)
