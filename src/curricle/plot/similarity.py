"""Similarities and distances between networks."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from curricle.base import arrays
from curricle.plot.style import COLOURS, GREY, SEQUENTIAL, canvas, literal, styled
from curricle.similarity import Pairwise, TrajectoryDistances

_MOST_TICKS = 25


@styled
def pairwise(matrix: Pairwise, *, ax: Axes | None = None) -> Figure:
    """One measure between all pairs. Bright means alike, for distances and similarities both."""
    figure, ax = canvas(ax)
    image = ax.imshow(
        matrix.values,
        cmap=f"{SEQUENTIAL}_r" if matrix.is_distance else SEQUENTIAL,
        vmin=min(0, matrix.values.min()),
        vmax=matrix.values.max() or 1,
        interpolation="nearest",
    )
    ticks = range(0, len(matrix.labels), -(-len(matrix.labels) // _MOST_TICKS))
    labels = [literal(matrix.labels[tick]) for tick in ticks]
    ax.set_xticks(ticks, labels, rotation=90)
    ax.set_yticks(ticks, labels)
    same = 0 if matrix.is_distance else 1
    figure.colorbar(image, ax=ax, label=f"{matrix.measure} ({same} = the same)", shrink=0.8)
    return figure


@styled
def measure_by_group(
    groups: Mapping[str, ArrayLike], *, name: str = "", ax: Axes | None = None
) -> Figure:
    """A dot for each value of one measure, such as CKA or rank, and a bar at each group's mean."""
    figure, ax = canvas(ax)
    for position, (group, colour) in enumerate(zip(groups, cycle(COLOURS))):
        values = arrays.finite(f"groups[{group!r}]", groups[group], "values")
        spread = np.linspace(-0.2, 0.2, len(values) + 2)[1:-1]
        ax.plot(position + spread, values, "o", color=colour, markersize=4, alpha=0.7)
        ax.hlines(values.mean(), position - 0.3, position + 0.3, color="black")
    ax.set_xticks(range(len(groups)), [literal(group) for group in groups])
    ax.set_ylabel(literal(name))
    return figure


@styled
def trajectory_distances(
    distances: TrajectoryDistances | Mapping[str, TrajectoryDistances], *, ax: Axes | None = None
) -> Figure:
    """The distance at each step, and (dashed) the distance between the mean states."""
    figure, ax = canvas(ax)
    named = distances if isinstance(distances, Mapping) else {"at each step": distances}
    for (name, one), colour in zip(named.items(), cycle(COLOURS)):
        ax.plot(one.per_step, ".-", color=colour, label=literal(name))
        ax.axhline(one.between_means, color=colour, linestyle="--", linewidth=1)
    ax.plot([], [], "--", color=GREY, linewidth=1, label="between mean states")
    ax.update_datalim([(0, 0)])
    ax.set(xlabel="Step", ylabel="Distance", ylim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend()
    return figure


@styled
def operator_eigenvalues(spectra: Mapping[str, ArrayLike], *, ax: Axes | None = None) -> Figure:
    """The eigenvalues of named fitted operators, with the unit circle."""
    figure, ax = canvas(ax)
    ax.add_patch(Circle((0, 0), 1, fill=False, color=GREY, linewidth=0.8))
    for name, colour, marker in zip(spectra, cycle(COLOURS), cycle("ox+s^")):
        values = np.asarray(spectra[name])
        ax.plot(values.real, values.imag, marker, c=colour, fillstyle="none", label=literal(name))
    ax.set(xlabel="Real part", ylabel="Imaginary part", aspect="equal")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure
