"""One network's attractors and fixed points, side by side."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from curricle.analysis.inspection import Inspection
from curricle.base.arrays import Floats
from curricle.plot import dynamics
from curricle.plot.style import COLOURS, GREY, styled


@styled
def portrait(found: Inspection) -> Figure:
    """Attractors and fixed points over the flow, and the spectrum of the most stable point."""
    points, flow = found.fixed_points, found.flow
    panels = (1 if isinstance(flow, np.ndarray) else 2) + bool(points)
    figure = Figure(figsize=(4 * panels, 4.2))
    axes = figure.subplots(1, panels, squeeze=False)[0]
    if isinstance(flow, np.ndarray):
        _along_a_line(found, flow, axes[0])
    else:
        dynamics.attractors(found.attractors, flow, ax=axes[0])
        dynamics.fixed_points(points, flow, ax=axes[1])
        for ax, title in zip(axes, ("Attractors", "Fixed points"), strict=False):
            ax.text(0.5, -0.2, title, transform=ax.transAxes, ha="center", fontweight="bold")
    if points:
        point = min(points, key=lambda point: abs(point.eigenvalues[0]))
        dynamics.eigenvalues(point, ax=axes[-1])
        axes[-1].set_title("Eigenvalues at the most stable point")
    return figure


def _along_a_line(found: Inspection, flow: Floats, ax: Axes) -> None:
    ax.axhline(0, color=GREY, linestyle="--", lw=0.8)
    ax.plot(*flow, color=GREY, label="flow")
    for name, colour in zip(("stable", "source", "marginal"), COLOURS, strict=False):
        if states := [point.state[0] for point in found.fixed_points if point.stability == name]:
            ax.scatter(states, np.zeros(len(states)), color=colour, label=name, zorder=3)
    ax.set(xlabel="State", ylabel="Change in one step")
    ax.legend()
