"""The transfer matrix: what each pretraining task saves on each target."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from curricle.runner.results import Results
from curricle.search.predictors import measure_runs, rank_predictors

_SPEEDUPS = [
    f"{part}_{column}"
    for part in ("target", "total")
    for column in ("cost", "speedup", "speedup_low", "speedup_high", "p_value")
]


@dataclass(frozen=True, eq=False)
class Transfer:
    """A study's transfer matrix, with the cheap measures that may predict it.

    Attributes:
        matrix: As `transfer_matrix` gives it.
        runs: A row for each of its runs, solo's too: the cost of the target, and each measure.
        predictors: A row for each measure, with how well it ranks the pretraining tasks by cost.
            Empty without two targets that each have three pretraining tasks, on two seeds.
    """

    matrix: pd.DataFrame
    runs: pd.DataFrame
    predictors: pd.DataFrame


def transfer_matrix(results: Results, cost: str | None = None) -> pd.DataFrame:
    """A row for each curriculum of two stages whose target is also trained alone.

    The speed-ups are those of `Results.compare`. Where curricula or targets of one point of the
    sweep would get the same label, the later ones add their curriculum's or baseline's name.
    """
    pretraining = {
        (entry.variant, entry.curriculum): results.source.history(entry)[0].task
        for entry in results.entries(seed=results.manifest["seeds"][0])
        if entry.is_target and entry.stage == 1
    }
    points = [variant["where"] for variant in results.manifest["variants"]]
    rows, groups, seen = [], dict[tuple[int, str], int](), Counter[tuple[int, str]]()
    for row in results.compare(cost).query("pairs > 0").to_dict("records"):
        variant = points.index({key: row[key] for key in results.swept})
        if (task := pretraining.get((variant, row["curriculum"]))) is None:
            continue
        seen[row["group"], task] += 1
        row["pretraining"] = (
            f"{task} ({row['curriculum']})" if seen[row["group"], task] > 1 else task
        )
        if groups.setdefault((variant, row["target"]), row["group"]) != row["group"]:
            row["target"] = f"{row['target']} ({row['baseline']})"
        rows.append(row)
    names = ["pretraining", "target", "curriculum", "baseline", "group", "cost"]
    counts = ["converged", "pairs", "bound"]
    return pd.DataFrame(rows, columns=[*results.swept, *names, *counts, *_SPEEDUPS])


def transfer_of(
    results: Results, cost: str | None = None, *, workers: int | None = None
) -> Transfer | None:
    """The matrix and its predictors, or None unless some target has two pretraining tasks."""
    matrix = transfer_matrix(results, cost)
    if not matrix["group"].duplicated().any():
        return None
    runs = measure_runs(results, matrix, workers=workers)
    return Transfer(matrix, runs, rank_predictors(runs))
