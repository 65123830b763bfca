"""The section with the 3-D viewer, and the data that its script reads."""

import json
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np

from curricle.plot import style
from curricle.plot.panels import heading
from curricle.report.blocks import Fold, Section, Table, Viewer
from curricle.report.frames import DOTS, MISSING
from curricle.report.survey import Measured

_TEXT = (
    f"A dot is the network's activity at one of up to {DOTS:,} steps of the stage's task, about "
    "its mean. The scale is the same throughout a run. Between stages the dots glide in straight "
    "lines, which is not the path that training took."
)
_AXES = {
    "output": (
        "output and trial",
        "Upwards, the last stage's readout. Across it, the plane in which the mean state moves "
        "most over a trial, in all stages together; without timed trials, the top two PCs there.",
    ),
    "shared": ("PCs of all stages", "The top three PCs of all stages, each with the same weight."),
    "own": ("PCs of each stage", "The stage's own top three, turned to match those of all stages."),
}


def _scales() -> dict[str, Sequence[str]]:
    maps = {"sequential": style.SEQUENTIAL, "diverging": style.DIVERGING, "cyclic": style.CYCLIC}
    places = np.linspace(0, 1, MISSING)
    ramps = {k: list(map(mpl.colors.to_hex, mpl.colormaps[v](places))) for k, v in maps.items()}
    return {"categories": style.COLOURS, **ramps}


def states(found: Measured, swept: Sequence[str]) -> Section | None:
    rule = found.sample.rule("run")
    if "moment" not in found.table:
        return Section("States", rule) if rule else None
    runs: dict[str, dict[int, list[Any]]] = {}
    colourings: dict[str, int] = {}  # all stages on one task have the same, so each is kept once
    for row in found.table.dropna(subset="moment").to_dict("records"):
        name = heading(row["curriculum"], {key: row[key] for key in swept})
        views = [{"name": _AXES[key][0], **view} for key, view in row["views"].items()]
        frame = {"name": row["moment"], "views": views}
        frame["colourings"] = colourings.setdefault(json.dumps(row["colourings"]), len(colourings))
        runs.setdefault(name, {}).setdefault(row["seed"], []).append(frame)
    # Lists, since a JSON object would lose its order.
    curricula = [
        {"name": name, "runs": [{"name": str(seed), "frames": own} for seed, own in seeds.items()]}
        for name, seeds in runs.items()
    ]
    named = [[{"name": k, **v} for k, v in json.loads(text).items()] for text in colourings]
    data = {"curricula": curricula, "colourings": named, "scales": _scales()}
    axes = Fold("What the axes are", [Table(["axes", "meaning"], list(_AXES.values()))])
    return Section("States", [Viewer(data), " ".join([_TEXT, *rule]), axes])
