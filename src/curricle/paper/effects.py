"""The effects that claims are judged by, each with a 95% interval over seeds."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from curricle import stats
from curricle.paper.evidence import Evidence
from curricle.paper.preservation import SAME_RUN
from curricle.paper.verdicts import Case

LENGTHS = (6, 12, 24)
FAMILIES = {
    "solo": "I{T}",
    "short integration": "I{H}-I{T}",
    "counting": "C{T}-I{T}",
    "mixed": "C{H}-I{H}-I{T}",
    "mixed with long counting": "C{H}-I{H}-C{T}-I{T}",
}


def named(family: str, length: int) -> str:
    """The curriculum of a family that ends in integration over `length` steps."""
    return FAMILIES[family].format(T=length, H=length // 2)


def by_length(first: str, second: str) -> list[tuple[str, str]]:
    return [(named(first, length), named(second, length)) for length in LENGTHS]


AGAINST_SOLO = [*by_length("solo", family) for family in list(FAMILIES)[1:]]


def of(table: pd.DataFrame, curriculum: str) -> pd.DataFrame:
    """The rows of a curriculum's last stage, by seed."""
    if table.empty:
        return table
    own = table[table["curriculum"] == curriculum]
    return (own[own["is_target"]] if "is_target" in own else own).set_index("seed")


def mean(name: str, values: Iterable[float]) -> Iterator[Case]:
    if len(known := pd.Series(values, dtype=float).dropna()):
        yield name, stats.mean_interval(known), len(known)


def share(name: str, hits: Iterable[bool | None]) -> Iterator[Case]:
    if len(known := pd.Series(hits, dtype=object).dropna()):
        yield name, stats.share_interval(int(known.sum()), len(known)), len(known)


def cost_ratio(
    evidence: Evidence, part: str, above: list[str], below: list[str], name: str
) -> Iterator[Case]:
    """The product of the costs `above` over that of those `below`, paired by seed.

    A run that failed cost more than it is charged, which opens the interval on that side.
    """
    sides = [[of(evidence.costs, one) for one in side] for side in (above, below)]
    runs = [*sides[0], *sides[1]]
    if any(run.empty for run in runs):
        return
    if not (seeds := sorted(set.intersection(*(set(run.index) for run in runs)))):
        return
    costs = [np.prod([run.loc[seeds, f"{part}_cost"] for run in side], axis=0) for side in sides]
    solved = [all(run.loc[seeds, "converged"].all() for run in side) for side in sides]
    ratio = stats.paired_ratio(*costs)
    high, low = ratio.high if solved[0] else math.inf, ratio.low if solved[1] else 0.0
    yield name, ratio._replace(low=low, high=high), len(seeds)


def cost_ratios(evidence: Evidence, part: str, pairs: Iterable[tuple[str, str]]) -> Iterator[Case]:
    for above, below in pairs:
        yield from cost_ratio(evidence, part, [above], [below], f"{above} / {below}")


def rank_gaps(evidence: Evidence, family: str, column: str) -> Iterator[Case]:
    """A family's rank less solo training's, paired by seed, as a share of solo's mean."""
    for own, solo in by_length(family, "solo"):
        first, second = (of(evidence.ranks, name).get(column) for name in (own, solo))
        if first is not None and second is not None and second.mean() > 0:
            yield from mean(own, (first - second) / second.mean())


def phase_spread(phases: pd.DataFrame) -> pd.Series:
    """Each seed's mean angle, in turns, from the circular mean of the other seeds."""
    points = np.exp(1j * phases.pivot(columns="time", values="angle").dropna())
    others = points.sum() - points
    return pd.Series(abs(np.angle(points / others)).mean(axis=1) / (2 * np.pi), points.index)


def less_spread(evidence: Evidence, table: str) -> Iterator[Case]:
    """The spread over seeds after counting, less that in solo training."""
    for own, solo in by_length("counting", "solo"):
        both = [of(getattr(evidence, table), name) for name in (own, solo)]
        column = "angle" if table == "phases" else "total_rank"
        both = [rows.dropna(subset=column) for rows in both if column in rows]
        if len(both) == 2 and min(rows.index.nunique() for rows in both) > 2:
            first, second = (
                phase_spread(rows)
                if table == "phases"
                else (rows[column] - rows[column].median()).abs()
                for rows in both
            )
            yield from mean(own, first - second)


def kept_geometry(evidence: Evidence, null: str) -> Iterator[Case]:
    """How much more alike two stages of a run are than a null, over disjoint pairs of seeds."""
    if evidence.geometry.empty:
        return
    means = evidence.geometry.groupby(["comparison", "pair"]).mean(numeric_only=True)
    for measure in ("pc_similarity", "subspace_overlap", "cka", "mean_distance"):
        same, other = means.loc[SAME_RUN, measure], means.loc[null, measure]
        gain = 1 - same / other if "distance" in measure else same - other
        yield from mean(measure.replace("_", " "), gain)
