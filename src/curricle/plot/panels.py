"""What the plots of a study's tables share: a row of panels for each group, and rows of dots."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from curricle.base.errors import InputError, suggest
from curricle.plot.style import COLOURS, canvas, literal

WIDTH = 6.8  # inches
PARTS = {"target": "Target stage", "total": "Whole curriculum"}
_MOST_GROUPS = 48
_NAME_WIDTH = 34
_DOT: Any = {"marker": "o", "markersize": 3.5, "markeredgewidth": 0, "alpha": 0.55, "ls": ""}
_CROSS: Any = {"marker": "x", "markersize": 4.5, "color": COLOURS[1], "ls": ""}
_MEAN: Any = {"color": "black", "marker": "|", "markersize": 9, "linewidth": 1}


def require(table: pd.DataFrame, columns: Sequence[str], source: str) -> None:
    """Refuse a table that has no rows, or that `source` did not make."""
    if lacking := [name for name in columns if name not in table]:
        hint = suggest(lacking[0], list(map(str, table)))
        raise InputError(f"the table has no column {lacking[0]!r}, so pass {source}; {hint}")
    if table.empty:
        raise InputError("the table is empty; nothing has finished training yet")


def between(table: pd.DataFrame, after: str | None, before: str) -> list[str]:
    """The columns between two others, which is where a study's tables keep the swept settings."""
    names = list(table.columns)
    return names[names.index(after) + 1 if after else 0 : names.index(before)]


def chosen_parts(part: str | None, ax: Axes | None, single: str) -> list[str]:
    """The parts to draw: the one asked for, or else both if there is room for both."""
    if part is not None and part not in PARTS:
        raise InputError(f"part: {part!r} is unknown; {suggest(part, PARTS)}")
    return [part] if part else [single] if ax else list(PARTS)


def heading(name: object, where: Mapping[str, Any]) -> str:
    """A panel's title, from what it shows and its point of the sweep."""
    return ", ".join(filter(None, [str(name), *(f"{k} = {v}" for k, v in where.items())]))


def wrapped(name: object, width: int = _NAME_WIDTH, most: int = 2) -> str:
    """A user's name on at most so many lines. A longer one loses its middle."""
    lines = textwrap.wrap(str(name), width, break_on_hyphens=False)
    if len(lines) > most:
        lines = [*lines[: most - 1], f"\u2026{str(name)[1 - width :]}"]
    return literal("\n".join(lines))


def grid(
    titles: Sequence[str], heights: Sequence[float], columns: int, ax: Axes | None
) -> tuple[Figure, list[Any]]:
    """A titled row of axes for each group, `heights` inches high; or the caller's own axes."""
    if ax and len(titles) * columns > 1:
        raise InputError(f"these rows need {len(titles) * columns} panels; pass fewer, or no ax")
    if len(titles) > _MOST_GROUPS:
        raise InputError(f"these rows make {len(titles)} groups; pass at most {_MOST_GROUPS}")
    if ax:
        ax.set_title(wrapped(titles[0], 44, most=5))
        return canvas(ax)[0], [[ax]]
    names = [wrapped(title, 72 if columns > 1 else 54, most=5) for title in titles]
    heights = [
        height + 0.17 * len(name.splitlines()) for height, name in zip(heights, names, strict=True)
    ]
    figure = Figure(figsize=(WIDTH if columns > 1 else 5.2, sum(heights)))
    figure.set_layout_engine("constrained", w_pad=0.08)
    bands = figure.subfigures(len(titles), squeeze=False, height_ratios=heights)[:, 0]
    for band, name in zip(bands, names, strict=True):
        if name:
            band.suptitle(name, x=0.012, ha="left", fontsize=10, fontweight="bold")
    return figure, [band.subplots(1, columns, sharey=True, squeeze=False)[0] for band in bands]


def rows_height(names: Sequence[object]) -> float:
    """The inches that a panel of `dot_rows` needs, with its axis."""
    return 0.72 + max(len(names), 2.5) * (
        0.32 if any("\n" in wrapped(name) for name in names) else 0.24
    )


def dot_rows(ax: Axes, table: pd.DataFrame, by: str, value: str, failed: Any = False) -> None:
    """A row for each `by`: a dot for each value, a cross if it `failed`, and the mean and SD."""
    places, names = pd.factorize(table[by])
    values = table[value].astype(float).reset_index(drop=True)
    rows, failed = values.groupby(places), np.broadcast_to(failed, len(values))
    spread = places + 0.56 * ((rows.cumcount() + 0.5) / rows.transform("size") - 0.5)
    ax.plot(values[~failed], spread[~failed], color=COLOURS[0], **_DOT)
    ax.plot(values[failed], spread[failed], **_CROSS)
    ax.errorbar(rows.mean(), range(len(names)), xerr=rows.std().fillna(0), ls="", **_MEAN)
    ax.set_yticks(range(len(names)), map(wrapped, names), fontsize=8.5, linespacing=1.0)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="y", color="#EBEBEB", linewidth=0.6)
    ax.set_axisbelow(True)
    whole = bool((values.dropna() % 1 == 0).all() and values.max() > 1)
    ax.xaxis.set_major_locator(MaxNLocator(4, integer=whole, steps=[1, 2, 2.5, 5, 10]))
    if not values.min() < 0:
        ax.update_datalim([(0, 0)])
        ax.autoscale(axis="x")
        ax.set_xlim(left=-0.02 * ax.get_xlim()[1])


def same_scale(axes: Sequence[Axes]) -> None:
    lows, highs = zip(*(ax.get_xlim() for ax in axes), strict=True)
    for ax in axes:
        ax.set_xlim(min(lows), max(highs))


def dot_key(figure: Figure, ax: Axes | None, *, failed: bool, more: Sequence[Line2D] = ()) -> None:
    """Say what the marks of `dot_rows` mean: under the figure, or in the caller's axes."""
    marks = [
        Line2D([], [], color=COLOURS[0], label="one seed", **_DOT),
        *[Line2D([], [], label="failed, charged its budget", **_CROSS)] * failed,
        Line2D([], [], label="mean \u00b1 SD", **_MEAN),
        *more,
    ]
    if ax:
        ax.legend(handles=marks, fontsize=7)
    else:
        figure.set_figheight(figure.get_figheight() + 0.3)
        figure.legend(handles=marks, loc="outside lower center", ncols=len(marks), columnspacing=1)
