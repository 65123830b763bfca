"""Any analysis of a study's stages, seed by seed."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from curricle.plot import panels
from curricle.plot.style import literal, styled


@styled
def measures(
    table: pd.DataFrame,
    columns: str | Sequence[str] | Mapping[str, str],
    *,
    by: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """A panel for each measure and a row for each stage: a dot for each seed, the mean and SD.

    Args:
        table: From `Results.analyse`. Each point of a sweep gets a row of panels.
        columns: The measures to draw, or a mapping from each to the label of its axis.
        by: The column that names the rows; by default, the curriculum and its stage.
        ax: Axes for one measure at one point of the sweep.
    """
    names = [columns] if isinstance(columns, str) else list(columns)
    panels.require(table, ["task", "is_target", *names, by or "stage"], "results.analyse(...)")
    labels = columns if isinstance(columns, Mapping) else {n: n.replace("_", " ") for n in names}
    swept = panels.between(table, "task", "is_target")
    stages = table["curriculum"] + ", stage " + table["stage"].astype(str) + ": " + table["task"]
    table = table.assign(_row=table[by] if by else stages)
    groups = (
        [own for _, own in table.groupby(swept, sort=False, dropna=False)] if swept else [table]
    )
    titles = [panels.heading("", own[swept].iloc[0].to_dict()) for own in groups]
    heights = [panels.rows_height(list(own["_row"].unique())) for own in groups]
    figure, rows = panels.grid(titles, heights, len(names), ax)
    for axes, own in zip(rows, groups, strict=True):
        for panel, name in zip(axes, names, strict=True):
            panels.dot_rows(panel, own, "_row", name)
            panel.set_xlabel(literal(labels[name]))
    for column in zip(*rows, strict=True):  # one scale for all points of the sweep
        panels.same_scale(column)
    panels.dot_key(figure, ax, failed=False)
    return figure
