"""Fig. 2, and the same costs across a sweep."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter

from curricle.paper.effects import LENGTHS, named
from curricle.paper.figures.sheet import Sheet, summarise
from curricle.plot.style import COLOURS, GREY, literal, styled

_COLUMNS = {
    "Short integration": ["short integration"],
    "Counting": ["counting"],
    "Mixed": ["mixed", "mixed with long counting"],
}


def _log_ticks(axis: Axis) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:,g}")
    axis.set_minor_formatter(NullFormatter())


def against_solo(sheet: Sheet) -> None:
    """Each curriculum's cost against solo training's, as mean and SD over seeds; below the
    diagonal is faster. The top row counts as the paper does. The middle row leaves out
    pretraining, and the bottom row the ten confirming epochs of every stage, which flatters
    curricula: the target starts from weights that those epochs trained."""
    evidence, letters = sheet.evidence, iter("ABCDEFGHI")
    for table, column, unit in (
        (evidence.costs, "total_cost", "Total epochs"),
        (evidence.costs, "target_cost", "Epochs on the target"),
        (evidence.learning_costs, "total_cost", "Total updates to criterion"),
    ):
        costs = (
            summarise(table, ["curriculum"], column).assign(measure=unit).set_index("curriculum")
        )
        limits = (0.7 * costs["mean"].min(), 1.3 * costs["mean"].max())
        for title, families in _COLUMNS.items():
            shown = [named(f, length) for f in ("solo", *families) for length in LENGTHS]
            numbers = costs[costs.index.isin(shown)].reset_index()
            ax = sheet.panel(next(letters), title, numbers)
            ax.plot(limits, limits, color=GREY, lw=0.8, ls="--")
            for length, colour in zip(LENGTHS, COLOURS, strict=False):
                for family, marker in zip(families, "os", strict=False):
                    x, y = costs.reindex(
                        [named("solo", length), named(family, length)]
                    ).itertuples()
                    ax.errorbar(x.mean, y.mean, y.sd, x.sd, marker, color=colour, ms=5, lw=1)
            ax.set(xscale="log", yscale="log", xlim=limits, ylim=limits)
            ax.set(xlabel="Solo training", ylabel=unit)
            _log_ticks(ax.xaxis)
            _log_ticks(ax.yaxis)
    keys = [(f"Integrate{n}", colour, "o") for n, colour in zip(LENGTHS, COLOURS, strict=False)]
    handles = [
        Line2D([], [], ls="", label=label, color=colour, marker=marker)
        for label, colour, marker in (*keys, ("with long counting", GREY, "s"))
    ]
    sheet.figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))


@styled
def across_sweep(claims: Mapping[str, pd.DataFrame]) -> tuple[Figure, pd.DataFrame]:
    """Each curriculum's speed-up at each point of a sweep, with 95% intervals over seeds."""
    titles = {"faster in total": "A  In total", "faster on target": "B  On the target"}
    table = pd.concat(claims, names=["setting"]).reset_index(level=0)
    table = table[table["claim"].isin(titles)].drop(columns=["statement", "measure", "true_if"])
    cases = list(dict.fromkeys(table["case"]))
    figure = Figure(figsize=(9, 1.8 + 0.11 * len(cases) * (len(claims) + 1)))
    axes = figure.subplots(1, 2, sharex=True, sharey=True)
    offsets = np.linspace(-0.45, 0.45, len(claims) + 2)[1:-1]
    for ax, (claim, title) in zip(axes, titles.items(), strict=True):
        looks = zip(cycle(COLOURS), cycle("osD^vPX*"))
        for setting, offset, (colour, marker) in zip(claims, offsets, looks, strict=False):
            own = table[(table["claim"] == claim) & (table["setting"] == setting)]
            rows = own["case"].map(cases.index) + offset
            ax.plot(own["effect"], rows, marker, color=colour, ms=4, label=literal(setting))
            ax.hlines(rows, own["low"].clip(lower=0.1), own["high"].clip(upper=10), color=colour)
        ax.axvline(1, color=GREY, lw=0.8, ls="--")
        ax.set(xscale="log", xlabel="Speed-up over solo training")
        ax.set_title(title, loc="left")
        _log_ticks(ax.xaxis)
    axes[0].set_yticks(range(len(cases)), [case.partition("/ ")[2] for case in cases])
    axes[0].invert_yaxis()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure, table
