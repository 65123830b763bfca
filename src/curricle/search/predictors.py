"""How well cheap measures rank pretraining tasks, on targets and seeds that chose nothing."""

from typing import Any

import numpy as np
import pandas as pd

from curricle import stats
from curricle.runner import stagefile
from curricle.runner.analyses import Request, tables
from curricle.runner.entries import Entry
from curricle.runner.results import Results
from curricle.search.measures import readiness

MEASURES = ("readout_error", "first_loss", "early_loss", "activity", "weight_change")
CHOSEN = "best on the others"
EARLY_UPDATES = 32
_FEWEST_TO_RANK = 3
_COLUMNS = ["predictor", "cheaper_if", "correlation", "low", "high", "targets", "seeds"]


def measure_runs(results: Results, matrix: pd.DataFrame, *, workers: int | None) -> pd.DataFrame:
    """The runs behind a transfer matrix. Solo training has no `pretraining`."""
    solos = matrix.drop_duplicates("group").assign(
        curriculum=lambda m: m.baseline, pretraining=None
    )
    cells = pd.concat([solos, matrix])[["group", "curriculum", "pretraining", "target"]]
    runs = cells.merge(results.costs(matrix["cost"].iloc[0]).drop(columns="target"))
    keys = ["curriculum", "seed", *results.swept]
    wanted = set(runs[keys].itertuples(index=False, name=None))
    entries = [
        entry
        for entry in results.entries(stage=-1)
        if entry.summary and (entry.curriculum, entry.seed, *entry.where.values()) in wanted
    ]
    [measured] = tables(results.source, [Request(readiness, entries)], workers=workers)
    losses = pd.DataFrame(map(_early_losses, entries), columns=[*keys, "first_loss", "early_loss"])
    runs = runs.merge(losses, how="left").merge(measured, how="left", on=keys)
    names = [*results.swept, "pretraining", "target", "curriculum", "group", "seed", "target_cost"]
    return runs.reindex(columns=[*names, *MEASURES])


def _early_losses(entry: Entry) -> dict[str, Any]:
    curve = stagefile.read(entry.path, "curve")[1]["curve"]
    early = min(int(np.searchsorted(curve["update"], EARLY_UPDATES)), len(curve) - 1)
    return entry.labels() | {"first_loss": curve["loss"][0], "early_loss": curve["loss"][early]}


def _correlations(runs: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlation of each measure with the cost, for each target and seed."""
    # Solo training is left out: a measure would score merely by telling it from any pretraining.
    rows, pretrained = [], runs.dropna(subset="pretraining")
    for (_, target, seed), own in pretrained.groupby(["group", "target", "seed"]):
        if own["target_cost"].nunique() > 1 and len(own) >= _FEWEST_TO_RANK:
            ranked = own[["target_cost", *MEASURES]].corr("spearman")["target_cost"]
            # A measure that is the same for all says nothing.
            rows.append([target, seed, *ranked[list(MEASURES)].fillna(0)])
    return pd.DataFrame(rows, columns=["target", "seed", *MEASURES])


def rank_predictors(runs: pd.DataFrame) -> pd.DataFrame:
    """Each measure's mean rank correlation with the cost, and a 95% t interval over seeds.

    Whether high or low means cheap, and which measure is best, are choices. For each target and
    seed they are made on the other targets' other seeds, so a useless measure scores about 0.
    """
    found, rows, measures = _correlations(runs), [], list(MEASURES)
    for row in found.to_dict("records"):
        others = found[(found["target"] != row["target"]) & (found["seed"] != row["seed"])]
        if len(others):
            means = others[measures].mean()
            signed = {name: row[name] * np.sign(means[name]) for name in measures}
            rows.append(row | signed | {CHOSEN: signed[means.abs().idxmax()]})
    if not rows:
        return pd.DataFrame(columns=_COLUMNS)
    held_out = pd.DataFrame(rows)
    by_seed = held_out.groupby("seed")[[*measures, CHOSEN]].mean()
    directions = {name: "low" if found[name].mean() >= 0 else "high" for name in measures}
    counts = (held_out["target"].nunique(), len(by_seed))
    return pd.DataFrame(
        [
            (name, directions.get(name, ""), *np.clip(stats.mean_interval(own)[:3], -1, 1), *counts)
            for name, own in by_seed.items()
        ],
        columns=_COLUMNS,
    )
