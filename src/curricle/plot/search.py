"""The course of a search."""

from itertools import accumulate

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from curricle.plot.style import COLOURS, GREY, canvas, styled
from curricle.search.record import SearchRecord


@styled
def search_progress(record: SearchRecord, *, ax: Axes | None = None) -> Figure:
    """The candidates' costs on the seed of the rounds and, at the right, the confirmed costs."""
    figure, ax = canvas(ax or Figure(figsize=(6.4, 3.6)).add_subplot())
    dropped = [one for one in record.candidates if not one.converged and one.forecast]
    finished = [one for one in record.candidates if one.converged]
    places, forecasts = [one.spent for one in dropped], [one.forecast for one in dropped]
    ax.plot(places, forecasts, "x", color=GREY, markersize=4, label="dropped (forecast)")
    places, costs = [one.spent for one in finished], [one.updates for one in finished]
    ax.plot(places, costs, "o", color=COLOURS[0], markersize=4, label="met the criterion")
    if best := list(accumulate(costs, min)):
        steps = ([*places, record.spent], [*best, best[-1]])
        ax.step(*steps, where="post", color=COLOURS[0], label="best so far")
    if winner := record.confirmation:
        for cost, name, marker, colour in (
            (winner.solo_updates, "solo", "s", "black"),
            (winner.updates, "winner", "D", COLOURS[1]),
        ):
            label = f"{name}, mean of\n{winner.seeds} fresh seeds"
            ax.plot(record.spent, cost, marker, color=colour, label=label)
    ax.set(xlabel="Updates spent by the search", ylabel="Total updates to learn the target")
    ax.set(xlim=(0, None), ylim=(0, None))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure
