"""The transfer matrix, and how well cheap measures predict it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from curricle.base.errors import InputError, suggest
from curricle.plot.style import COLOURS, DIVERGING, GREY, canvas, literal, styled

_PARTS = {"target": "on the target stage", "total": "in total"}
_MARKS = {"": "", "at most": "\u2264", "at least": "\u2265", "unknown": "?"}


@styled
def transfer_matrix(matrix: pd.DataFrame, *, part: str = "target") -> Figure:
    """Speed-ups over solo training with 95% intervals, bold where the interval leaves out 1.

    Args:
        matrix: From `search.transfer_matrix`. Each point of a sweep gets a panel.
        part: "target" for the cost of the target stage, or "total".
    """
    if part not in _PARTS:
        raise InputError(f"part: {part!r} is unknown; {suggest(part, _PARTS)}")
    if matrix.empty:
        raise InputError("the matrix is empty; train a target alone and after one other task")
    swept = list(matrix.columns[: list(matrix.columns).index("pretraining")])
    panels = [own for _, own in matrix.groupby(swept, sort=False)] if swept else [matrix]
    rows, columns = (list(matrix[name].unique()) for name in ("pretraining", "target"))
    size = (2.6 + 1.05 * len(columns), (1.2 + 0.48 * len(rows)) * len(panels))
    figure = Figure(figsize=(max(size[0], 4.4), max(size[1], 2.4)))
    reach = max(2.0, float(np.exp(np.abs(np.log(matrix[f"{part}_speedup"])).max())))
    norm = LogNorm(1 / reach, reach)
    for ax, panel in zip(figure.subplots(len(panels), squeeze=False).flat, panels, strict=True):
        values = panel.pivot(index="pretraining", columns="target", values=f"{part}_speedup")
        grid = values.reindex(index=rows, columns=columns).to_numpy(float)
        image = ax.imshow(grid, cmap=f"{DIVERGING}_r", norm=norm, aspect="auto")
        for cell in panel.to_dict("records"):
            place = (columns.index(cell["target"]), rows.index(cell["pretraining"]))
            _annotate(ax, place, cell, part, norm)
        ax.set_xticks(range(len(columns)), map(literal, columns), rotation=20, ha="right")
        ax.set_yticks(range(len(rows)), map(literal, rows))
        title = "\n".join(f"{key} = {panel[key].iloc[0]}" for key in swept)
        ax.set(xlabel="Target", ylabel="Pretraining", title=literal(title))
        ax.spines[:].set_visible(False)
        bar = figure.colorbar(image, ax=ax, label=f"Speed-up {_PARTS[part]}")
        bar.set_ticks([1 / reach, 1, reach], labels=[f"{1 / reach:.2f}", "1", f"{reach:.2f}"])
        bar.ax.yaxis.set_minor_locator(NullLocator())
    return figure


def _annotate(ax: Axes, place: tuple[int, int], cell: Any, part: str, norm: LogNorm) -> None:
    value, low, high = (cell[f"{part}_speedup{end}"] for end in ("", "_low", "_high"))
    interval = "" if np.isnan(low) else f"\n[{low:.2f}, {high:.2f}]"
    ax.text(
        *place,
        f"{_MARKS[cell['bound']]}{value:.2f}{interval}",
        ha="center",
        va="center",
        fontsize=8,
        fontweight="bold" if low > 1 or high < 1 else "normal",
        color="white" if abs(norm(value) - 0.5) > 0.38 else "black",
    )


@styled
def predictors(table: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """`Transfer.predictors`: each measure's held-out rank correlation, with its 95% interval."""
    figure, ax = canvas(ax)
    places = np.arange(len(table))
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.hlines(places, table["low"], table["high"], color=COLOURS[0])
    ax.plot(table["correlation"], places, "o", color=COLOURS[0])
    labels = [
        name.replace("_", " ") + (f" ({direction})" if direction else "")
        for name, direction in zip(table["predictor"], table["cheaper_if"], strict=True)
    ]
    ax.set_yticks(places, labels)
    ax.set(xlim=(-1.05, 1.05), ylim=(len(table) - 0.5, -0.5))
    ax.set(xlabel="Held-out rank correlation with\nthe target's cost (95% interval)")
    ax.set_ylabel("Measure (the end that means cheap)")
    return figure
