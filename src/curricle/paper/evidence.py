"""The tables that the claims and figures are made from, for one point of a study's sweep."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

from curricle.analysis import Subject
from curricle.paper import measures, preservation
from curricle.runner.analyses import Request, tables
from curricle.runner.entries import Entry
from curricle.runner.results import Results

PHASED = (
    *("I12", "I6-I12", "C12-I12", "I6-C6-I12", "I6-C6-C12-I12", "C6-I6-I12", "C6-I6-C12-I12"),
    *("I6", "C6-I6", "I24", "C24-I24"),
)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Tidy tables, each empty if the study lacks its curricula. `costs` are in epochs."""

    costs: pd.DataFrame = field(default_factory=pd.DataFrame)
    learning_costs: pd.DataFrame = field(
        default_factory=pd.DataFrame
    )  # in updates to the criterion
    ranks: pd.DataFrame = field(default_factory=pd.DataFrame)
    phases: pd.DataFrame = field(default_factory=pd.DataFrame)
    cages: pd.DataFrame = field(default_factory=pd.DataFrame)  # solo Integrate6
    rings: pd.DataFrame = field(default_factory=pd.DataFrame)  # Count6
    gathering: pd.DataFrame = field(default_factory=pd.DataFrame)
    geometry: pd.DataFrame = field(default_factory=pd.DataFrame)
    is_xavier: bool = False


def _requests(entries: list[Entry]) -> dict[str, Request]:
    def last(*curricula: str) -> list[Entry]:
        return [entry for entry in entries if entry.is_target and entry.curriculum in curricula]

    counted = [entry for entry in entries if (entry.curriculum, entry.stage) == ("C6-I6", 0)]
    return {
        "ranks": Request("rank", entries),
        "phases": Request("phase", last(*PHASED)),
        "cages": Request(measures.cage, last("I6")),
        "rings": Request(measures.ring, counted),
        "gathering": Request(measures.gathering, last("F-I4", "F-I6")),
    }


def trained(results: Results, curriculum: str, variant: int = 0) -> list[Entry]:
    """The target stage of each seed that has a network."""
    return [
        entry
        for entry in results.entries()
        if (entry.variant, entry.curriculum, entry.is_target) == (variant, curriculum, True)
        and entry.has_network
    ]


def _geometry(results: Results, variant: int) -> pd.DataFrame:
    def subject(entry: Entry) -> Subject:
        return results.source.recipe(entry).subject()

    entries = trained(results, "C6-I6", variant)
    return pd.DataFrame(
        {"pair": number, **row}
        for number, pair in enumerate(zip(entries[::2], entries[1::2], strict=False))
        for row in preservation.comparisons(list(map(subject, pair)))
    )


def gather(results: Results, *, workers: int | None = None) -> Iterator[Evidence]:
    """The evidence at each point of the sweep, in order."""
    variants, entries = results.manifest["variants"], results.entries()
    asked = [_requests([e for e in entries if e.variant == at]) for at in range(len(variants))]
    requests = [*each.values() for each in asked]
    found = iter(tables(results.source, requests, workers=workers))
    costs = {"costs": results.costs("epochs")}
    costs["learning_costs"] = results.costs("updates_to_criterion")
    for index, (variant, names) in enumerate(zip(variants, asked, strict=True)):
        own = {name: next(found) for name in names}
        for name, table in costs.items():
            own[name] = table[table[results.swept].eq(pd.Series(variant["where"])).all(axis=1)]
        is_xavier = variant["network"]["init"]["kind"] == "xavier"
        yield Evidence(**own, geometry=_geometry(results, index), is_xavier=is_xavier)
