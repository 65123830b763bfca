"""Stored stages as tidy tables."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from curricle.runner import stagefile
from curricle.runner.entries import Entry
from curricle.training.stopping import Record

COSTS = ("epochs", "updates", "updates_to_criterion")
_NAMES = ("curriculum", "seed", "stage", "task")
_SCORES = ("test_loss", "test_accuracy")


def stage_table(entries: Iterable[Entry], swept: Sequence[str]) -> pd.DataFrame:
    """A row for each stage that has an outcome. `entries` holds whole curricula, in order."""
    rows, totals = [], dict.fromkeys(COSTS, 0)
    for entry in entries:
        if entry.outcome is None:
            continue
        summary = entry.summary
        row: dict[str, Any] = entry.labels()
        row |= {"outcome": entry.outcome, "is_target": entry.is_target}
        row |= {name: summary.get(name) for name in (*COSTS, *_SCORES)}
        for cost in ("epochs", "updates"):
            row[cost] = row[cost] or 0
        for cost in COSTS:
            spent = row["updates"] if row[cost] is None else row[cost]
            totals[cost] = row[f"total_{cost}"] = spent + (totals[cost] if entry.stage else 0)
        if row["updates_to_criterion"] is None:
            row["total_updates_to_criterion"] = None
        rows.append(row)
    costs = [*COSTS, *(f"total_{cost}" for cost in COSTS)]
    table = pd.DataFrame(rows, columns=[*_NAMES, "outcome", *costs, *_SCORES, "is_target", *swept])
    types: dict[str, Any] = {cost: "Int64" if "criterion" in cost else int for cost in costs}
    return table.astype(types | dict.fromkeys(_SCORES, float) | {"is_target": bool})


def curve_table(entries: Iterable[Entry], swept: Sequence[str], wanted: set[Entry]) -> pd.DataFrame:
    """A row for each measurement of the test set in the `wanted` stages."""
    labels, curves, before = [], [], 0
    for entry in entries:
        before = before if entry.stage else 0
        if entry in wanted and entry.summary:
            labels.append(entry.labels() | {"is_target": entry.is_target, "before": before})
            curves.append(stagefile.read(entry.path, "curve")[1]["curve"])
        before += entry.summary.get("updates", 0)
    table = pd.DataFrame(labels, columns=[*_NAMES, *swept, "is_target", "before"])
    table = table.loc[table.index.repeat([len(curve) for curve in curves])].reset_index(drop=True)
    for name in Record._fields:
        table[name] = np.concatenate([curve[name] for curve in curves]) if curves else []
    return table.assign(total_update=table.pop("before") + table["update"])
