"""Judge the paper's claims over runs of one study that share no seed, from their claims.csv.

    python scripts/pool_claims.py FIRST.csv SECOND.csv ... > claims.csv

A t interval gives back its sample's mean and SD, which is all that the pooled interval needs.
So the result is that of one run, except where a seed is measured against its run's other seeds:
solo training's mean rank, the median rank and the mean phase are those of its own run.
"""

import sys

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from curricle import stats
from curricle.base.files import to_csv
from curricle.paper.claims import CLAIMS

BY_KEY = {claim.key: claim for claim in CLAIMS}
SHARES = {"birdcage share", "limit cycle", "two turns against one"}
RATIOS = {claim.key for claim in CLAIMS if claim.measure.startswith("Ratio")} | {
    "grows with length"
}


def _sample(mean: float, high: float, count: int) -> NDArray[np.float64]:
    """Values with this mean, whose t interval ends at `high`."""
    centred = np.arange(count) - (count - 1) / 2
    return mean + centred * (high - mean) / stats.mean_interval(centred).high


def _estimate(key: str, runs: pd.DataFrame) -> stats.Estimate:
    if key in SHARES:
        return stats.share_interval(round(runs.effect @ runs.n), runs.n.sum())
    with np.errstate(divide="ignore"):
        ends = runs[["effect", "low", "high"]].apply(np.log if key in RATIOS else np.asarray)
    if not np.isfinite(ends).all(axis=None):
        raise ValueError(f"{key}, {runs.case.iloc[0]}: an open interval cannot be pooled")
    values = np.concatenate([*map(_sample, ends.effect, ends.high, runs.n, strict=True)])
    return stats.paired_ratio(np.exp(values), 1) if key in RATIOS else stats.mean_interval(values)


def pool(tables: list[pd.DataFrame]) -> pd.DataFrame:
    rows = [
        runs.iloc[0].to_dict()
        | {"effect": effect.value, "low": effect.low, "high": effect.high, "n": runs.n.sum()}
        | {"verdict": BY_KEY[key].verdict(effect)}
        for (key, _), runs in pd.concat(tables).groupby(["claim", "case"], sort=False)
        for effect in [_estimate(key, runs)]
    ]
    return pd.DataFrame(rows)


if __name__ == "__main__":
    print(to_csv(pool([*map(pd.read_csv, sys.argv[1:])])), end="")
