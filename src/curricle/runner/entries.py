"""The stages that a manifest names, each with what the store holds of it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from textwrap import shorten
from typing import Any

from curricle.base.errors import InputError, suggest
from curricle.runner.store import Store
from curricle.study.sweep import label
from curricle.study.variant import normal

_WITH_NETWORK = ("converged", "exhausted")


@dataclass(frozen=True, eq=False)
class Entry:
    """One stage of one curriculum, seed and point of the sweep.

    Attributes:
        variant: The index of the point of the sweep.
        outcome: `converged`, `exhausted`, `diverged`, `skipped`, or None while it is not stored.
        step: Its part of the manifest.
        summary: Its stored summary; empty if there is no file.
    """

    curriculum: str
    seed: int
    stage: int
    task: str
    where: Mapping[str, Any]
    outcome: str | None
    is_target: bool
    variant: int = field(repr=False)
    step: Mapping[str, Any] = field(repr=False)
    summary: Mapping[str, Any] = field(repr=False)
    store: Store = field(repr=False)

    @property
    def path(self) -> Path:
        return self.store.path(self.seed, self.step["address"])

    @property
    def has_network(self) -> bool:
        return self.outcome in _WITH_NETWORK

    def labels(self) -> dict[str, Any]:
        """The columns that name the stage in a tidy table."""
        own = {"curriculum": self.curriculum, "seed": self.seed, "stage": self.stage}
        return {**own, "task": self.task, **self.where}


def read_entries(store: Store, manifest: Mapping[str, Any]) -> Iterator[Entry]:
    """Every stage, in the study's order. A shared stage is read once."""
    summaries: dict[tuple[int, str], Any] = {}
    for index, variant in enumerate(manifest["variants"]):
        for name, steps in variant["curricula"].items():
            for seed in manifest["seeds"]:
                outcome: str | None = "converged"
                summary: Any = {"digest": None}
                for stage, step in enumerate(steps):
                    if outcome in _WITH_NETWORK:
                        if (key := (seed, step["address"])) not in summaries:
                            summaries[key] = store.summary(*key, parent=summary["digest"]) or {}
                        summary = summaries[key]
                        outcome = summary.get("outcome")
                    else:
                        summary, outcome = {}, outcome and "skipped"
                    names = (name, seed, stage, step["label"], variant["where"])
                    yield Entry(
                        *names, outcome, stage == len(steps) - 1, index, step, summary, store
                    )


def _same(stored: Any, asked: Any) -> bool:
    """Whether a swept value is the one asked for, which may have been typed as text."""
    try:
        return float(stored) == float(asked)
    except TypeError, ValueError:
        return str(stored).casefold() == str(label(asked)).casefold()


def matching_variants(manifest: Mapping[str, Any], where: Mapping[str, Any] | None) -> list[int]:
    """The points of the sweep that have these values. A key may be cut to its last words."""
    points = dict(enumerate(variant["where"] for variant in manifest["variants"]))
    swept = list(points[0])
    if not isinstance(where, Mapping | None):
        raise InputError(f'where is {where!r}; give a dict, as in {{"network.init.gain": 0.5}}')
    for typed, value in (where or {}).items():
        keys = [typed] if typed in swept else [key for key in swept if key.endswith(f".{typed}")]
        if len(keys) != 1:
            raise InputError(f"where: {typed!r} is not one swept setting; {suggest(typed, swept)}")
        values = list(dict.fromkeys(point[keys[0]] for point in points.values()))
        points = {i: point for i, point in points.items() if _same(point[keys[0]], value)}
        if not points:
            raise InputError(f"where: {keys[0]} is never {value!r}; choose from {values}")
    return list(points)


def check_number(name: str, value: Any) -> None:
    if not isinstance(value, Integral):
        raise InputError(f"{name} is {value!r}; give one whole number")


def check_seed(manifest: Mapping[str, Any], seed: Any) -> None:
    check_number("seed", seed)
    if seed not in (seeds := sorted(manifest["seeds"])):
        unbroken = seeds[-1] - seeds[0] + 1 == len(seeds)
        known = f"{seeds[0]} to {seeds[-1]}" if unbroken else shorten(str(seeds), 100)
        raise InputError(f"there is no seed {seed}; choose from {known}")


def known_curriculum(manifest: Mapping[str, Any], name: str) -> str:
    known = {name: None for variant in manifest["variants"] for name in variant["curricula"]}
    if normal(name) not in known:
        raise InputError(f"there is no curriculum {name!r}; {suggest(str(name), known)}")
    return normal(name)
