"""Figs. 3 and 7: the minimum rank of what training changed."""

import numpy as np
import pandas as pd

from curricle.paper.effects import FAMILIES, LENGTHS, named
from curricle.paper.figures.sheet import Sheet, summarise
from curricle.plot.style import COLOURS

_KINDS = {"total_rank": ("^", "from initialisation"), "rank": ("o", "within the stage")}


def _panel(sheet: Sheet, letter: str, title: str, places: list[tuple[str, int]]) -> None:
    """A column for each (curriculum, stage), labelled by the curriculum up to that stage."""
    ranks = sheet.evidence.ranks
    means = pd.concat(summarise(ranks, ["curriculum", "stage"], kind) for kind in _KINDS)
    means = means.set_index(["measure", "curriculum", "stage"])
    means = means.reindex([(kind, *place) for kind in _KINDS for place in places]).reset_index()
    ax, columns = sheet.panel(letter, title, means), np.arange(len(places))
    for index, (kind, (marker, label)) in enumerate(_KINDS.items()):
        own, shift = means[means["measure"] == kind], 0.2 * index - 0.1
        ax.errorbar(
            columns + shift, own["mean"], own["sd"], fmt=marker, c=COLOURS[index], label=label
        )
    labels = ["-".join(name.split("-")[: stage + 1]) for name, stage in places]
    ax.set_xticks(columns, labels, rotation=30 * (len(places) > 3), ha="center")
    ax.set(ylabel="Minimum rank", xlim=(-0.5, len(places) - 0.5))
    ax.set_ylim(0, 1.25 * ax.get_ylim()[1])
    ax.locator_params(axis="y", integer=True)
    if letter == "A":
        ax.legend(loc="upper right")


def _last(*curricula: str) -> list[tuple[str, int]]:
    return [(name, name.count("-")) for name in curricula]


def by_curriculum(sheet: Sheet) -> None:
    """The least rank of the recurrent change that keeps the target solved, as mean and SD over
    the seeds that converged."""
    for letter, length in zip("ABC", LENGTHS, strict=True):
        curricula = (named(family, length) for family in list(FAMILIES)[:3])
        _panel(sheet, letter, f"Integrate{length}", _last(*curricula))


def by_stage(sheet: Sheet) -> None:
    """As Fig. 3, for other ratios of length (A, B) and for each stage of the mixed curricula
    (C to E), where a rank is that which keeps the stage's own task solved."""
    _panel(sheet, "A", "Integrate12", _last("I12", "I3-I12", "I4-I12", "I6-I12"))
    _panel(sheet, "B", "Integrate24", _last("I24", "I6-I24", "I8-I24", "I12-I24"))
    for letter, length in zip("CDE", LENGTHS, strict=True):
        short, long = named("mixed", length), named("mixed with long counting", length)
        places = [(short, 0), (short, 1), (short, 2), (long, 2), (long, 3)]
        _panel(sheet, letter, f"On the way to Integrate{length}", places)
