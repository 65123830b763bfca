"""The comparison in words and rounded numbers, for the terminal and the report alike."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from curricle.runner.comparison import rivals

NOTE = (
    "Costs are means over seeds. Speed-ups over solo training are paired by seed, with 95% "
    "intervals and Holm-corrected p. A run that failed is charged its whole budget, which makes "
    "the speed-up a bound (<=, >=, or ? if both sides failed)."
)
_MOST_NAMED = 4
_MARKS = {"": "", "at most": "<= ", "at least": ">= ", "unknown": "? "}


class Block(NamedTuple):
    """The curricula of one target at one point of the sweep, and which of them is cheapest."""

    title: str
    headings: list[str]
    rows: list[list[str]]
    answer: str


def _number(value: float) -> str:
    return "" if math.isnan(value) else f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def _p(value: float) -> str:
    return "" if math.isnan(value) else "<0.001" if value < 0.001 else f"{value:.3f}"


def _speedup(row: Any, part: str) -> str:
    value, low, high = (row[f"{part}_speedup{end}"] for end in ("", "_low", "_high"))
    interval = "" if math.isnan(low) else f" [{low:.2f}, {high:.2f}]"
    return "" if math.isnan(value) else f"{_MARKS[row['bound']]}{value:.2f}x{interval}"


def _cells(row: Any) -> list[str]:
    costs = (_number(row["target_cost"]), _number(row["total_cost"]))
    tests = (_speedup(row, "total"), _p(row["total_p_value"]), _speedup(row, "target"))
    return [row["curriculum"], f"{row['converged']}/{row['seeds']}", *costs, *tests]


def _doubt(cheapest: Any) -> str:
    """A failed run is charged less than it would have cost, which can decide the order."""
    if not (failed := cheapest["seeds"] - cheapest["converged"]):
        return ""
    return (
        f" But {cheapest['curriculum']} failed in {failed} of {cheapest['seeds']} runs, "
        "so it costs more than it was charged."
    )


def _close(ranked: list[Any]) -> str:
    names = [row["curriculum"] for row in ranked if row["best_p_value"] >= 0.05]
    shown = ", ".join(names[:_MOST_NAMED])
    more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    return f" Its lead over {shown}{more} is within seed noise." if names else ""


def _answer(rows: list[Any]) -> str:
    if not any(row["seeds"] for row in rows):
        return "No run has finished yet."
    if not (solved := [row for row in rows if row["converged"]]):
        return "No run met the criterion."
    if not (ranked := rivals(rows)):
        best = min(solved, key=lambda row: row["total_cost"])
        if pd.isna(best["baseline"]):
            alone = ". No curriculum trains this target alone."
        else:
            alone = ", with no other solution to compare it to."
        return f"Cheapest: {best['curriculum']}{alone}{_doubt(best)}"
    best = ranked[0]
    if math.isnan(p := best["total_p_value"]):
        sure = "one seed cannot say how sure that is"
    else:
        sure = "beyond seed noise" if p < 0.05 else "within seed noise"
    gain = f"{_speedup(best, 'total')} in total; {sure}"
    if best["total_speedup"] > 1:
        return f"Cheapest: {best['curriculum']}, {gain}.{_close(ranked)}{_doubt(best)}"
    [solo] = (row for row in rows if row["curriculum"] == best["baseline"])
    others = f"The best of the others is {best['curriculum']}"
    if not solo["converged"]:
        return (
            f"No run of {solo['curriculum']} met the criterion, so its cost is unknown. "
            f"{others}, {_speedup(best, 'total')} in total."
        )
    return f"Cheapest: {solo['curriculum']}. {others}, {gain}.{_doubt(solo)}"


def blocks(comparison: pd.DataFrame, swept: Sequence[str]) -> Iterator[Block]:
    for _, group in comparison.groupby("group", sort=False):
        rows = group.to_dict("records")
        at = "".join(f", {key} = {rows[0][key]}" for key in swept)
        title = f"{rows[0]['target']}{at} (cost in {rows[0]['cost'].replace('_', ' ')})"
        headings = ["curriculum", "converged", "target", "total", "total speed-up", "p"]
        yield Block(title, [*headings, "target speed-up"], list(map(_cells, rows)), _answer(rows))
