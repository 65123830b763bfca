"""The loss against the rank of a weight change."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from curricle.plot.style import COLOURS, canvas, styled
from curricle.rank import RankCurve


@styled
def rank_curve(curve: RankCurve, *, ax: Axes | None = None) -> Figure:
    """The loss at every rank, with each rule's limit and the first rank that meets it."""
    figure, ax = canvas(ax)
    ax.plot(curve.losses, ".-", color=COLOURS[0])
    for rule, limit, rank, colour in [
        ("solved", curve.limit, curve.rank, COLOURS[1]),
        ("5% of rank 0", curve.relative_limit, curve.relative_rank, COLOURS[2]),
    ]:
        label = f"{rule}: {'no rank' if rank is None else f'rank {rank}'}"
        ax.axhline(limit, color=colour, linestyle="--", linewidth=1, label=label)
        if rank is not None:
            ax.plot(rank, curve.losses[rank], "o", color=colour, fillstyle="none", markersize=9)
    ax.set(xlabel="Rank of the change", ylabel="Loss")
    ax.set_yscale("log" if np.min(curve.losses) > 0 else "linear")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend()
    return figure
