"""What each curriculum cost, beside solo training on the same target."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from curricle.plot import panels
from curricle.plot.style import GREY, styled

_SOLO: Any = {"color": GREY, "linestyle": "--", "linewidth": 0.8, "zorder": 1}


@styled
def costs(table: pd.DataFrame, *, part: str | None = None, ax: Axes | None = None) -> Figure:
    """Each seed's cost, with the mean and SD, and a line at the mean of solo training.

    Each target and point of a sweep gets a row of panels. A run that failed is a cross.

    Args:
        table: `Results.costs()`, or some of its rows.
        part: "target" or "total". By default both or, with `ax`, the total.
        ax: Axes for the one panel of a table with a single target.
    """
    panels.require(table, ["group", "baseline", "target_cost", "total_cost"], "results.costs()")
    parts, swept = panels.chosen_parts(part, ax, "total"), panels.between(table, None, "group")
    groups = [own for _, own in table.groupby("group", sort=False)]
    titles = [panels.heading(own["target"].iloc[0], own[swept].iloc[0].to_dict()) for own in groups]
    heights = [panels.rows_height(list(own["curriculum"].unique())) for own in groups]
    figure, rows = panels.grid(titles, heights, len(parts), ax)
    for axes, own in zip(rows, groups, strict=True):
        solo, unit = own[own["curriculum"] == own["baseline"]], own["cost"].iloc[0]
        for panel, name in zip(axes, parts, strict=True):
            panels.dot_rows(panel, own, "curriculum", f"{name}_cost", ~own["converged"].to_numpy())
            panel.set_xlabel(f"{panels.PARTS[name]} ({unit.replace('_', ' ')})")
            means = own.groupby("curriculum", sort=False)[f"{name}_cost"].mean()
            panel.barh(range(len(means)), means, height=0.7, color="#E6EDF3", zorder=0.7)
            if len(solo):
                panel.axvline(solo[f"{name}_cost"].mean(), **_SOLO)
        panels.same_scale(axes)
    has_solo = bool((table["curriculum"] == table["baseline"]).any())
    line = [Line2D([], [], label="solo mean", **_SOLO)] * has_solo
    panels.dot_key(figure, ax, failed=not table["converged"].all(), more=line)
    return figure
