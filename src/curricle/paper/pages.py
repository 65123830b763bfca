"""The claims and figures as files, and as sections of the report."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from curricle.base.errors import InputError
from curricle.paper import figures
from curricle.paper.claims import CLAIMS, judge
from curricle.paper.evidence import Evidence, gather
from curricle.paper.figures.speed import across_sweep
from curricle.paper.verdicts import FAILS, HOLDS, INCONCLUSIVE
from curricle.report import Picture, Section, Table
from curricle.report.figures import save, save_table
from curricle.runner.results import Results

_RULE = (
    "A claim holds if its effect's whole 95% interval lies where the claim is true, and does not "
    "hold if none of it does. Intervals are not corrected for the number of claims. "
    "In a curriculum's name, C is Count, I is Integrate and F is the flip-flop."
)


def effect_text(row: Any) -> str:
    """With enough digits to see on which side of zero the interval ends."""
    ends_near_zero = any(0 < abs(end) < 0.005 for end in (row.low, row.high))
    form = ".2g" if abs(row.effect) < 0.05 or ends_near_zero else ".2f"
    interval = "" if math.isnan(row.low) else f" [{row.low:{form}}, {row.high:{form}}]"
    return f"{row.effect:{form}}{interval}"


def tally(verdicts: pd.Series) -> str:
    """One verdict if all cases agree, or how many have each."""
    counts = verdicts.value_counts().reindex([HOLDS, FAILS, INCONCLUSIVE]).dropna()
    if len(counts) == 1:
        return str(counts.index[0])
    return ", ".join(f"{verdict} {count:.0f}" for verdict, count in counts.items())


def _overview(judged: Mapping[str, pd.DataFrame]) -> list[Any]:
    rows, untested = [], []
    for claim in CLAIMS:
        cells = [tally(table["verdict"][table["claim"] == claim.key]) for table in judged.values()]
        if any(cells):
            rows.append([claim.statement, *cells])
        else:
            untested.append(claim.key)
    missing = [f"These results cannot test: {'; '.join(untested)}."] * bool(untested)
    return [_RULE, Table(["claim", *judged], rows), *missing]


def _details(claims: pd.DataFrame) -> Iterator[str | Table]:
    for _, cases in claims.groupby("claim", sort=False):
        first = cases.iloc[0]
        yield f"{first['statement']} {first['measure']}. True if {first['true_if']}."
        rows = [[row.case, effect_text(row), str(row.n), row.verdict] for row in cases.itertuples()]
        yield Table(["case", "effect [95% interval]", "n", "verdict"], rows)


def _figures(results: Results, evidence: Evidence) -> Iterator[str | Picture]:
    folder = results.folder / "figures"
    for number, layout in figures.FIGURES.items():
        try:
            sheet = figures.draw(number, results, evidence)
        except InputError as error:
            yield f"Fig. {number} is missing: {error}."
        else:
            path = save(sheet.figure, sheet.table, folder, f"fig{number}")
            yield Picture(path, f"Fig. {number}. {layout.caption}")


def _setting(where: Mapping[str, Any]) -> str:
    return ", ".join(f"{key.rpartition('.')[2]} {value}" for key, value in where.items())


def sections(results: Results, *, workers: int | None = None) -> list[Section]:
    """Write `claims.csv` and the figures. A sweep gets a column of verdicts for each point."""
    folder, points = results.folder / "figures", [v["where"] for v in results.manifest["variants"]]
    evidence = list(gather(results, workers=workers))
    judged = {_setting(at) or "verdict": judge(e) for at, e in zip(points, evidence, strict=True)}
    labelled = (table.assign(**at) for at, table in zip(points, judged.values(), strict=True))
    save_table(claims := pd.concat(labelled), folder, "claims")
    overview = Section("The paper's claims", _overview(judged))
    if len(points) == 1:
        return [
            overview,
            Section("The paper's figures", list(_figures(results, evidence[0]))),
            Section("Each claim's test", list(_details(claims))),
        ]
    if not claims["claim"].eq("faster in total").any():
        return [overview]
    path = save(*across_sweep(judged), folder, "robustness")
    return [overview, Section("Across the sweep", [Picture(path, across_sweep.__doc__ or "")])]
