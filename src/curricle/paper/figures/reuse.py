"""Figs. 5, 6 and 8: what becomes of the geometry from stage to stage."""

import numpy as np
import pandas as pd

from curricle import geometry, plot
from curricle.base.errors import InputError
from curricle.paper.effects import of
from curricle.paper.figures.sheet import Sheet, summarise
from curricle.plot.style import COLOURS

_SHORT, _LONG = "C6-I6-I12", "C6-I6-C12-I12"
_OTHER_ORDERS = ("I12", "I6-I12", "C12-I12", "I6-C6-I12", "I6-C6-C12-I12")
_SIMILARITIES = {"pc_similarity": "PC similarity", "subspace_overlap": "Overlap", "cka": "CKA"}
_DISTANCES = {"mean_distance": "Mean over steps", "between_means": "Between mean states"}


def _phase(sheet: Sheet, letter: str, curriculum: str) -> None:
    rows = of(sheet.evidence.phases, curriculum)
    if "angle" not in rows or (rows := rows.dropna(subset="angle")).empty:
        raise InputError(f"no seed of {curriculum} has a phase")
    phases = [
        geometry.Phase(own["angle"].to_numpy(), *own[["turns", "planarity", "locking"]].iloc[0])
        for _, own in rows.groupby("seed")
    ]
    mean = geometry.mean_phase(phases)
    each = rows.reset_index()[["curriculum", "seed", "time", "angle", "turns"]]
    together = pd.DataFrame({"time": range(len(mean.angle)), "mean": mean.angle, "sem": mean.error})
    ax = sheet.panel(letter, curriculum, pd.concat([each, together]))
    for one in phases:
        ax.plot(one.angle / (2 * np.pi), color="#BBBBBB", lw=0.5, zorder=0)
    plot.phase(mean, ax=ax)
    counts = pd.Series(mean.turns).astype(int).value_counts().sort_index()
    lines = [
        f"{turns} turn{'s' * (turns != 1)}: {n} of {len(phases)}" for turns, n in counts.items()
    ]
    ax.text(0.03, 0.97, "\n".join(lines), transform=ax.transAxes, va="top", size=8)
    ax.set_ylim(-0.1, max(2.1, mean.turns.max() + 0.1))


def stages(sheet: Sheet) -> None:
    """A to E: the first seed's states after each stage on the way to Integrate12. F, G: the phase
    in the final networks; grey lines are seeds, with their circular mean and its SEM in blue."""
    seed = sheet.example(_LONG).seed
    places = [(_LONG, 0), (_LONG, 1), (_SHORT, 2), (_LONG, 2), (_LONG, 3)]
    for letter, (name, stage) in zip("ABCDE", places, strict=True):
        title = "-".join(name.split("-")[: stage + 1])
        sheet.states(letter, title, sheet.example(name, stage=stage, seed=seed))
    _phase(sheet, "F", _SHORT)
    _phase(sheet, "G", _LONG)


def phases(sheet: Sheet) -> None:
    """The phase in the final Integrate12 networks. Grey lines are seeds; their circular mean and
    its SEM are blue."""
    for letter, name in zip("ABCDE", _OTHER_ORDERS, strict=True):
        _phase(sheet, letter, name)


def preserved(sheet: Sheet) -> None:
    """Count6 against Count6-Integrate6 in the same run; the final networks of two seeds; another
    seed's Count6, aligned to this seed's, against this seed's final network; and the untrained
    network against Count6. Distances are without input noise. Mean and SD over seeds."""
    table = sheet.evidence.geometry
    if table.empty:
        raise InputError("fewer than two seeds have finished C6-I6")
    steps = {name: name.removeprefix("step_") for name in table if name.startswith("step_")}
    for letter, title, unit, measures in (
        ("A", "Similarity", "Similarity (1 is the same)", _SIMILARITIES),
        ("B", "Distance at each step in the trial", "Euclidean distance", steps),
        ("C", "Distance overall", "Euclidean distance", _DISTANCES),
    ):
        means = pd.concat([summarise(table, ["comparison"], name) for name in measures])
        ax = sheet.panel(letter, title, means)
        for index, (name, own) in enumerate(means.groupby("comparison", sort=False)):
            places = np.arange(len(own)) + 0.2 * index - 0.3
            label = name if letter == "A" else None
            ax.bar(places, own["mean"], 0.19, yerr=own["sd"], color=COLOURS[index], label=label)
        ax.set_xticks(range(len(measures)), measures.values())
        ax.set_ylabel(unit)
    sheet.figure.legend(loc="outside lower center", ncols=4)
