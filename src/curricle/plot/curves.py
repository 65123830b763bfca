"""Learning curves: the median over seeds, on the last stage and over the whole curriculum."""

from collections.abc import Sequence
from itertools import cycle, product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

from curricle.base.errors import InputError, suggest
from curricle.plot import panels
from curricle.plot.style import COLOURS, styled

_MEASURES = ("loss", "accuracy", "worst_loss", "worst_accuracy")
_DASHES = ("-", (0, (5, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (3, 1, 1, 1, 1, 1)))
_MOST_POINTS = 200
_MOST_BANDS = 7


def median_curves(curves: pd.DataFrame, measure: str = "loss") -> pd.DataFrame:
    """The numbers that `learning_curves` draws: each stage's quartiles over seeds, by update.

    A seed that has stopped keeps its last value, and one that diverged counts as the worst.
    `length` is the median of the seeds' updates in the stage, and `target` the last task reached.
    """
    if measure not in _MEASURES:
        raise InputError(f"measure: {measure!r} is unknown; {suggest(measure, _MEASURES)}")
    panels.require(curves, ["task", "is_target", "update", measure], "results.curves()")
    swept = panels.between(curves, "task", "is_target")
    keys, parts = [*swept, "curriculum", "stage", "task"], []
    worst = np.inf if measure.endswith("loss") else 0.0
    for names, stage in curves.groupby(keys, sort=False, dropna=False):
        updates, values = stage["update"].to_numpy(), stage[measure].fillna(worst).to_numpy()
        seeds = list(stage.groupby("seed").indices.values())
        times, length = np.unique(updates), np.median([updates[own[-1]] for own in seeds])
        if len(times) > _MOST_POINTS:  # closest together at the start, where curves are steep
            places = np.linspace(0, 1, _MOST_POINTS) ** 1.5 * (len(times) - 1)
            times = np.union1d(times[places.astype(int)], [int(length)])
        held = [values[own[np.searchsorted(updates[own], times, "right") - 1]] for own in seeds]
        ordered, at = np.sort(held, axis=0), np.array([0.25, 0.5, 0.75]) * (len(seeds) - 1)
        low, median, high = (
            ordered[np.floor(at).astype(int)] / 2 + ordered[np.ceil(at).astype(int)] / 2
        )
        labels = dict(zip(keys, names, strict=True)) | {"seeds": len(seeds), "length": length}
        numbers = {"update": times, "median": median, "low": low, "high": high}
        parts.append(pd.DataFrame(labels | numbers))
    table = pd.concat(parts, ignore_index=True)
    table.insert(len(swept), "target", last_task(table, swept))
    return table


def last_task(curves: pd.DataFrame, swept: Sequence[str]) -> pd.Series:
    """For each row, the task of the last stage that its curriculum has in the table."""
    runs = curves.sort_values("stage").groupby([*swept, "curriculum"], dropna=False)
    return runs["task"].transform("last")


@styled
def learning_curves(
    curves: pd.DataFrame,
    *,
    measure: str = "loss",
    part: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """The median over seeds, with a band between the quartiles. Solo training is black.

    Each target and point of a sweep gets a row of panels. The whole curriculum is its stages laid
    end to end, each for its median length; pretraining is faint, and on its own task. A cross at
    the top marks a median that has diverged.

    Args:
        curves: `Results.curves()`, or some of its rows.
        measure: "loss", "accuracy" or, in a mixture, "worst_loss" or "worst_accuracy".
        part: "target" or "total". By default both or, with `ax`, the target stage.
        ax: Axes for the one panel of a table with a single target.
    """
    parts, table = panels.chosen_parts(part, ax, "target"), median_curves(curves, measure)
    swept = panels.between(table, None, "target")
    groups = [own for _, own in table.groupby([*swept, "target"], sort=False, dropna=False)]
    titles = [panels.heading(own["target"].iloc[0], own[swept].iloc[0].to_dict()) for own in groups]
    layouts = [_key_layout(own["curriculum"].unique(), len(parts)) for own in groups]
    figure, rows = panels.grid(titles, [2.2 + inches for _, inches in layouts], len(parts), ax)
    for axes, own, (columns, _) in zip(rows, groups, layouts, strict=True):
        for panel, name in zip(axes, parts, strict=True):
            lines = _draw(panel, own, whole=name == "total")
            panel.set_xlabel(f"{panels.PARTS[name]} (updates)")
        _scale(axes[0], own, measure)
        if ax:
            ax.legend(handles=lines, ncols=1 + len(lines) // 12, fontsize=7)
        else:
            place = {"loc": "outside lower center", "ncols": columns, "handlelength": 2.6}
            axes[0].figure.legend(handles=lines, **place)
    return figure


def _key_layout(names: Any, parts: int) -> tuple[int, float]:
    """How many columns of names fit under the panels, and the inches that they need."""
    labels = [panels.wrapped(name).splitlines() or [""] for name in names]
    widest = max(len(line) for label in labels for line in label)
    columns = max(1, min(len(names), (100 if parts > 1 else 74) // (widest + 10)))
    return columns, 0.1 + -(-len(names) // columns) * (0.05 + 0.13 * max(map(len, labels)))


def _draw(ax: Axes, group: pd.DataFrame, *, whole: bool) -> list[Any]:
    curricula = [own for _, own in group.groupby("curriculum", sort=False)]
    solo = next((own for own in curricula if not own["stage"].any()), None)
    looks, lines = cycle(product(_DASHES, COLOURS[:-1])), list[Any]()
    for own in curricula:
        dashes, colour = ("-", "black") if own is solo else next(looks)
        *earlier, last = (stage for _, stage in own.groupby("stage"))
        start, style = 0.0, dict[str, Any](color=colour, linestyle=dashes)
        for stage in earlier if whole else ():
            kept = stage[stage["update"] <= stage["length"]]
            ax.plot(start + kept["update"], kept["median"], linewidth=0.8, alpha=0.45, **style)
            start += stage["length"].iloc[0]
        last = last[last["update"] <= last["length"]] if whole else last
        name = panels.wrapped(own["curriculum"].iloc[0])
        lines += ax.plot(start + last["update"], last["median"], linewidth=1.4, label=name, **style)
        if np.isinf(last["median"].iloc[-1]):
            _mark_divergence(ax, start + last["update"].iloc[-1], colour)
        if not whole and len(curricula) <= _MOST_BANDS:
            band = last["update"], last["low"], last["high"]
            ax.fill_between(*band, color=colour, alpha=0.18, linewidth=0)
    ax.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.set_xlim(left=0)
    return lines


def _mark_divergence(ax: Axes, update: float, colour: str) -> None:
    top = ax.get_xaxis_transform()
    ax.plot(update, 1, "x", color=colour, transform=top, clip_on=False)
    ax.update_datalim([(0, 1), (update, 1)], updatey=False)
    ax.autoscale(axis="x")


def _scale(ax: Axes, group: pd.DataFrame, measure: str) -> None:
    ax.set_ylabel(f"Median test {measure.replace('_', ' ')}")
    values = group["median"][np.isfinite(group["median"])]
    if measure.endswith("loss") and values.min() > 0:
        ax.set_yscale("log")
        if 10 <= (reach := values.max() / values.min()) < 1e4:
            ax.yaxis.set_major_locator(LogLocator(subs=(1, 3) if reach < 300 else (1,)))
        if reach >= 10:  # plain numbers, since mathematical text is slow to lay out
            ax.yaxis.set_major_formatter("{x:g}")
            ax.yaxis.set_minor_formatter(NullFormatter())
        else:
            ax.set_yscale("linear")
