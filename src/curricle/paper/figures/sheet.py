"""A figure under construction: lettered panels, and the numbers that each one shows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from curricle import geometry, plot
from curricle.analysis import Subject
from curricle.base.errors import InputError
from curricle.paper.evidence import Evidence, trained
from curricle.runner.results import Results

MOST_POINTS = 1200
_LABEL_INCHES = 0.3  # the layout engine leaves no room for the labels of 3-D axes


class Sheet:
    """`rows` names the panels by letter, as "AB;CDE"; those in `solid` are 3-D."""

    def __init__(
        self, results: Results, evidence: Evidence, rows: str, size: Sequence[float], solid: str
    ) -> None:
        self.results, self.evidence = results, evidence
        crowded = len(solid) > 2
        layout = ConstrainedLayoutEngine(w_pad=_LABEL_INCHES if crowded else None)
        self.figure = Figure(figsize=(size[0], size[1]), layout=layout)
        lines, self._axes = rows.split(";"), dict[str, Any]()
        heights = [1.25 if set(line) & set(solid) else 1 for line in lines]
        strips = self.figure.subfigures(len(lines), squeeze=False, height_ratios=heights)
        for line, [strip] in zip(lines, strips, strict=True):
            grid = strip.add_gridspec(1, len(line))
            for place, letter in enumerate(line):
                projection = "3d" if letter in solid else None
                self._axes[letter] = strip.add_subplot(grid[place], projection=projection)
        self._tables: list[pd.DataFrame] = []

    def panel(self, letter: str, title: str, numbers: Any = None) -> Any:
        """A panel's axes. `numbers` are what it will show, as anything that makes a DataFrame."""
        if numbers is not None:
            self._tables.append(pd.DataFrame(numbers).assign(panel=letter))
        self._axes[letter].set_title(f"{letter}  {title}", loc="left")
        return self._axes[letter]

    @property
    def table(self) -> pd.DataFrame:
        table = pd.concat(self._tables, ignore_index=True)
        return table[["panel", *table.columns.drop("panel")]]

    def example(self, curriculum: str, *, stage: int = -1, seed: int | None = None) -> Subject:
        """By default, from the first seed that has finished the curriculum."""
        if not (entries := trained(self.results, curriculum)):
            raise InputError(f"no seed has finished {curriculum}")
        return self.results.subject(
            curriculum, entries[0].seed if seed is None else seed, stage=stage
        )

    def states(self, letter: str, title: str, subject: Subject, *, by: str = "time") -> None:
        """Activity in three PCs, upright along the one that varies least with time in the trial."""
        shown, time = subject.some(MOST_POINTS), subject.label("time")
        pca = geometry.pca(subject.rates)
        timed = pd.DataFrame(pca.points).groupby(time).mean().var(ddof=0) / pca.variance[:3]
        pca = geometry.PCA(pca.mean, pca.axes, pca.variance, pca.points[shown])
        label = time[shown] if by == "time" else subject.targets[shown, 0]
        columns = dict(zip(("pc1", "pc2", "pc3"), pca.points.T, strict=True))
        ax = self.panel(letter, title, {"seed": subject.seed, **columns, by: label})
        if by == "time":
            plot.states(pca, label, name="Step in trial", colours="cyclic", ax=ax)
        else:
            plot.states(pca, label, name="Target", colours="diverging", ax=ax)
        ax.view_init(elev=18, azim=35, vertical_axis="xyz"[int(np.argmin(timed))])


def summarise(table: pd.DataFrame, by: list[str], column: str) -> pd.DataFrame:
    """The mean, SD and count of a column for each group, in order of appearance."""
    if table.empty or column not in table:
        raise InputError("its curricula have not finished")
    values = table[by].assign(value=table[column].astype(float)).groupby(by, sort=False)["value"]
    return values.agg(mean="mean", sd="std", n="count").reset_index().assign(measure=column)
