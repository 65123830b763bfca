"""What each curriculum cost, against solo training on the same target."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from curricle import stats
from curricle.base.errors import InputError, suggest
from curricle.runner.entries import Entry
from curricle.runner.tables import COSTS

# Whether (the curriculum, solo training) had runs that failed, and so what the true speed-up is.
_BOUNDS = {(False, False): "", (True, False): "at most", (False, True): "at least"}
_SUFFIXES = ("speedup", "speedup_low", "speedup_high", "p_value")


@dataclass(frozen=True)
class _Curriculum:
    """`last` is the target stage of any seed; `runs` are the seeds whose every stage has ended."""

    last: Entry
    runs: list[list[Entry]]

    def budget(self, cost: str) -> int:
        training = self.last.step["training"]
        return training["max_epochs"] * (1 if cost == "epochs" else training["batches_per_epoch"])


def _targets(entries: Iterable[Entry]) -> Iterator[list[_Curriculum]]:
    """The curricula that may be compared with each other, group by group."""
    groups: dict[tuple[int, str], list[_Curriculum]] = {}
    for _, own in groupby(entries, lambda entry: (entry.variant, entry.curriculum)):
        runs = [list(run) for _, run in groupby(own, lambda entry: entry.seed)]
        last, ended = runs[0][-1], [run for run in runs if run[-1].outcome]
        groups.setdefault((last.variant, last.step["target"]), []).append(_Curriculum(last, ended))
    return iter(groups.values())


def _baseline(group: list[_Curriculum]) -> _Curriculum | None:
    """The one-stage curriculum; of several, the one that overrides nothing or is called solo."""

    def preference(solo: _Curriculum) -> tuple[Any, ...]:
        last = solo.last
        return last.step["overridden"], last.curriculum.casefold() != "solo", last.step["address"]

    return min((one for one in group if one.last.stage == 0), key=preference, default=None)


def _spent(entry: Entry, cost: str) -> int:
    spent = entry.summary.get(cost)
    return entry.summary.get("updates", 0) if spent is None else spent


def _run_costs(curriculum: _Curriculum, solo: _Curriculum | None, cost: str) -> pd.DataFrame:
    # A short budget must not make failure look cheap beside solo training.
    whole_budget = max(curriculum.budget(cost), (solo or curriculum).budget(cost))
    training = curriculum.last.step["training"]
    # A criterion that is met from the start has no logarithm; it counts as one recording.
    floor = (
        min(training["record_every"], training["batches_per_epoch"]) if "criterion" in cost else 1
    )
    rows = []
    for *before, last in curriculum.runs:
        converged = last.outcome == "converged"
        target = max(_spent(last, cost), floor) if converged else whole_budget
        rows.append((last.seed, converged, target, target + sum(_spent(e, cost) for e in before)))
    table = pd.DataFrame(rows, columns=["seed", "converged", "target_cost", "total_cost"])
    return table.astype({"converged": bool, "target_cost": float, "total_cost": float})


def _labels(
    group: int, curriculum: _Curriculum, solo: _Curriculum | None, cost: str
) -> dict[str, Any]:
    last, baseline = curriculum.last, solo and solo.last.curriculum
    names = {"target": last.task, "curriculum": last.curriculum, "baseline": baseline}
    return {**last.where, "group": group, **names, "cost": cost}


def choose_cost(entries: Sequence[Entry], cost: str | None) -> str:
    """By default epochs, as the paper counts, unless they differ in size or one is cut short."""
    if cost is None:
        stages = [entry.step["training"] for entry in entries if "training" in entry.step]
        size, *others = {stage["batches_per_epoch"] for stage in stages}
        cut_short = any(stage["criterion"].get("updates", 0) % size for stage in stages)
        return "updates" if others or cut_short else "epochs"
    if cost not in COSTS:
        raise InputError(f"cost: {cost!r} is unknown; {suggest(cost, COSTS)}")
    return cost


def cost_table(entries: Sequence[Entry], cost: str) -> pd.DataFrame:
    """A row for each finished run, with the costs that the comparison charges it."""
    parts = []
    for number, group in enumerate(_targets(entries)):
        solo = _baseline(group)
        for curriculum in group:
            costs, labels = (
                _run_costs(curriculum, solo, cost),
                _labels(number, curriculum, solo, cost),
            )
            parts.append(costs.assign(**labels)[[*labels, *costs]])
    return pd.concat(parts, ignore_index=True)


def _against(own: pd.DataFrame, solo: pd.DataFrame | None) -> dict[str, Any]:
    """Speed-ups over the seeds that both have finished."""
    shared = [] if solo is None else own.index.intersection(solo.index)
    own, solo = own.loc[shared], (own if solo is None else solo).loc[shared]
    row: dict[str, Any] = {}
    for part in ("total", "target"):
        ratio = stats.paired_ratio(solo[f"{part}_cost"], own[f"{part}_cost"])
        row |= {f"{part}_{suffix}": value for suffix, value in zip(_SUFFIXES, ratio, strict=True)}
    failed = (not own["converged"].all(), not solo["converged"].all())
    return row | {"pairs": len(shared), "bound": _BOUNDS.get(failed, "unknown")}


def rivals(rows: Iterable[Any]) -> list[Any]:
    """The rows of one target that met its criterion and have a speed-up, the best first."""
    compared = (row for row in rows if row["converged"] and row["pairs"])
    return sorted(compared, key=lambda row: row["total_speedup"], reverse=True)


def _against_best(family: list[dict[str, Any]], costs: list[pd.DataFrame]) -> list[float]:
    """For each curriculum but solo and the best of the rest, the p-value of their difference."""
    totals = {row["curriculum"]: own["total_cost"] for row, own in zip(family, costs, strict=True)}
    best, *others = [row["curriculum"] for row in rivals(family)] or [None]
    p_values = {
        name: stats.paired_ratio(*totals[best].align(totals[name], join="inner")).p_value
        for name in others
    }
    return [p_values.get(name, np.nan) for name in totals]


def comparison_table(entries: Sequence[Entry], cost: str) -> pd.DataFrame:
    rows = []
    for number, group in enumerate(_targets(entries)):
        solo = _baseline(group)
        solo_costs = solo and _run_costs(solo, solo, cost).set_index("seed")
        costs = [_run_costs(curriculum, solo, cost).set_index("seed") for curriculum in group]
        family = []
        for curriculum, own in zip(group, costs, strict=True):
            row = _labels(number, curriculum, solo, cost)
            row |= {"converged": int(own["converged"].sum()), "seeds": len(own)}
            for column in ("target_cost", "total_cost"):
                row |= {column: own[column].mean(), f"{column}_sd": own[column].std()}
            family.append(row | _against(own, None if curriculum is solo else solo_costs))
        for row, p in zip(family, _against_best(family, costs), strict=True):
            row["best_p_value"] = p
        for column in ("total_p_value", "target_p_value", "best_p_value"):
            corrected = stats.holm(np.array([row[column] for row in family]))
            family = [row | {column: p} for row, p in zip(family, corrected, strict=True)]
        rows += family
    return pd.DataFrame(rows)
