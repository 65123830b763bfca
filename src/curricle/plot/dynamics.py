"""Fixed points, attractors, spectra, flow and recovery."""

from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from curricle.base import arrays
from curricle.base.errors import InputError
from curricle.dynamics import Attractor, FixedPoints, FlowField, FlowSplit, Plane, Point, Recovery
from curricle.geometry import PCA
from curricle.plot.style import COLOURS, GREY, canvas, literal, styled

_MARKS = {
    "stable": ("o", "black"),
    "marginal": ("D", COLOURS[4]),
    "saddle": ("X", COLOURS[1]),
    "source": ("^", COLOURS[3]),
    "slow": ("s", COLOURS[5]),
}
_RIMMED: Any = {"s": 55, "edgecolors": "white", "linewidths": 0.7, "zorder": 5}


@styled
def fixed_points(found: FixedPoints, view: PCA | FlowField, *, ax: Axes | None = None) -> Figure:
    """Fixed points by stability, slow points and manifolds, over a PCA's states or a flow field."""
    figure, ax, plane = _backdrop(view, ax)
    for number, manifold in enumerate(found.manifolds):
        segments = plane.project(manifold.states)[manifold.edges]
        label = "_" if number else "manifold"
        ax.add_collection(LineCollection(list(segments), color=COLOURS[2], lw=2.5, label=label))
    for name, (marker, colour) in _MARKS.items():
        points = found.slow if name == "slow" else [p for p in found if p.stability == name]
        if points:
            places = plane.project([point.state for point in points])
            ax.scatter(*places.T, marker=marker, color=colour, label=name, **_RIMMED)
    ax.autoscale_view()
    _legend(ax)
    return figure


@styled
def attractors(
    found: Attractor | Iterable[Attractor], view: PCA | FlowField, *, ax: Axes | None = None
) -> Figure:
    """One attractor or several, over a PCA's states or a flow field."""
    figure, ax, plane = _backdrop(view, ax)
    colours: dict[str, str] = {}
    for one in [found] if isinstance(found, Attractor) else found:
        name = "unbounded" if one.unbounded else str(one).partition(":")[0]
        label = "_" if name in colours else name
        colour = colours.setdefault(name, COLOURS[len(colours) % len(COLOURS)])
        places = np.empty((0, 2)) if one.unbounded else plane.project(one.states)
        if one.period:
            ax.plot(*np.vstack([places, places[0]]).T, color=colour, lw=1)
        dots = _RIMMED if one.period else {"s": 3, "zorder": 4}
        ax.scatter(*places.T, color=colour, label=label, **dots)
    _legend(ax)
    return figure


@styled
def flow_field(field: FlowField, *, ax: Axes | None = None) -> Figure:
    """Arrows towards the next state, all shortened alike, over the states that were given."""
    return _backdrop(field, ax)[0]


@styled
def trajectories(paths: ArrayLike, view: PCA | FlowField, *, ax: Axes | None = None) -> Figure:
    """`paths` (n, steps, units), each with a dot at its start, over states or a flow field."""
    figure, ax, plane = _backdrop(view, ax)
    places = plane.project(arrays.finite("paths", paths, "paths", "steps", "units"))
    for path, colour in zip(places, cycle(COLOURS)):
        ax.plot(*path.T, color=colour, lw=1, marker=".", markersize=3, zorder=4)
        ax.scatter(*path[0], color=colour, **_RIMMED)
    return figure


@styled
def eigenvalues(found: Point | Attractor, *, ax: Axes | None = None) -> Figure:
    """A point's eigenvalues, or a periodic orbit's multipliers, against the unit circle."""
    values = found.eigenvalues if isinstance(found, Point) else found.multipliers
    if values is None:
        raise InputError(f"{found!r} has no multipliers; plot its Lyapunov spectrum instead")
    figure, ax = canvas(ax)
    ax.add_patch(Circle((0, 0), 1, fill=False, color=GREY, linestyle="--"))
    ax.scatter(
        values.real, values.imag, s=14, color=np.where(abs(values) > 1, COLOURS[1], COLOURS[0])
    )
    ax.set(xlabel="Real part", ylabel="Imaginary part", aspect="equal")
    return figure


@styled
def lyapunov_spectrum(exponents: ArrayLike, *, ax: Axes | None = None) -> Figure:
    """The exponents in order. Those of minus infinity are left out."""
    exponents = arrays.real("exponents", exponents, "exponents")
    figure, ax = canvas(ax)
    ax.axhline(0, color=GREY, linestyle="--", lw=0.8)
    ax.plot(np.arange(len(exponents)) + 1, exponents, marker="o", markersize=3)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Index", ylabel="Lyapunov exponent (per step)")
    return figure


@styled
def flow_split(splits: FlowSplit | Mapping[str, FlowSplit], *, ax: Axes | None = None) -> Figure:
    """The mean flow along and across the readout by time in trial, for one network or several."""
    figure, ax = canvas(ax)
    named = splits if isinstance(splits, Mapping) else {"": splits}
    for (name, split), colour in zip(named.items(), cycle(COLOURS)):
        prefix = f"{literal(name)}, " if name else ""
        style: Any = {"color": colour, "markersize": 4}
        ax.plot(split.times, split.mean_along, "o-", label=f"{prefix}along the readout", **style)
        ax.plot(split.times, split.mean_across, "s--", label=f"{prefix}across it", **style)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Time in trial", ylabel="Mean flow per step", ylim=(0, None))
    ax.legend()
    return figure


@styled
def recovery(found: Recovery, *, ax: Axes | None = None) -> Figure:
    """The offset along each push over time: the mean over starts, and their range."""
    figure, ax = canvas(ax)
    ax.axhline(0, color=GREY, linestyle="--", lw=0.8)
    for size, along, colour in zip(found.sizes, found.along, cycle(COLOURS)):
        steps = np.arange(along.shape[1])
        ax.plot(steps, along.mean(axis=0), color=colour, label=f"push {size:+g}")
        ax.fill_between(steps, along.min(0), along.max(0), color=colour, alpha=0.2, lw=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Steps since the push", ylabel="Offset along the push")
    _legend(ax)
    return figure


def _backdrop(view: PCA | FlowField, ax: Axes | None) -> tuple[Figure, Any, Plane]:
    figure, ax = canvas(ax)
    if isinstance(view, FlowField):
        plane, name = view.plane, "PC" if view.is_principal else "Axis"
        # Not streamlines: those of a map that turns in big steps spiral inwards across its orbits.
        x, y = view.grid.transpose(2, 0, 1)
        u, v = view.flow.transpose(2, 0, 1)
        ax.quiver(x, y, u, v, color=GREY, angles="xy", width=0.003)
    elif len(view.axes) < 2:
        raise InputError("the PCA has one component; pass one with two or more")
    else:
        plane, name = Plane(view.mean, view.axes[:2]), "PC"
    ax.scatter(*view.points.T[:2], s=3, color="#C8C8C8", linewidths=0, rasterized=True, zorder=0)
    ax.set(xlabel=f"{name} 1", ylabel=f"{name} 2")
    return figure, ax, plane


def _legend(ax: Axes) -> None:
    """Above the axes, which the data fill."""
    if labels := ax.get_legend_handles_labels()[1]:
        columns = 3 if max(map(len, labels)) < 12 else 1
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0.2)
