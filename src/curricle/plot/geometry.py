"""States in their principal components, phase, and the birdcage score."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from curricle.base import arrays
from curricle.base.arrays import Floats
from curricle.base.errors import InputError, suggest
from curricle.geometry import BIRDCAGE_THRESHOLD, PCA, Birdcage, JointPCA, MeanPhase, Phase
from curricle.plot.style import (
    COLOURS,
    CYCLIC,
    DIVERGING,
    GREY,
    SEQUENTIAL,
    canvas,
    literal,
    styled,
)

Colours = Literal["sequential", "diverging", "cyclic"]
# A faint rim keeps the palest colours of a scale visible.
_DOTS = {"s": 7, "linewidths": 0.15, "edgecolors": "#00000066", "rasterized": True}


@styled
def states(
    pca: PCA,
    label: ArrayLike | None = None,
    *,
    name: str = "",
    colours: Colours = "sequential",
    ax: Axes | None = None,
) -> Figure:
    """States in their top three PCs, or in two if the PCA or the axes have only two.

    `label` (samples,) colours them: numbers get a colour bar titled `name`, and text a legend.
    "diverging" colours centre on 0; "cyclic" ones suit time in the trial, which wraps round.
    """
    label = np.zeros(0) if label is None else np.ravel(label)
    if label.size not in (0, len(pca.points)):
        raise InputError(
            f"label has {label.size} values for {len(pca.points)} states; pass one for each"
        )
    if label.dtype.kind not in "iuf":
        groups = {group: pca.points[label == group] for group in dict.fromkeys(label.tolist())}
        return _groups(pca, groups, name, ax)
    scale = _colour_scale(arrays.finite("label", label, "samples"), colours) if label.size else {}
    figure, ax, dimensions, dots = _pc_axes(pca, ax)
    drawn = ax.scatter(*pca.points.T[:dimensions], **dots, **scale)
    if scale:
        ticks = MaxNLocator(6, integer=label.dtype.kind != "f")
        figure.colorbar(drawn, ax=ax, label=literal(name), ticks=ticks, shrink=0.6, pad=0.1)
    return figure


@styled
def joint_states(joint: JointPCA, *, ax: Axes | None = None) -> Figure:
    """Several sets of states in their shared PCs, a colour for each set."""
    return _groups(joint.pca, joint.points, "", ax)


@styled
def explained_variance(pca: PCA, *, components: int = 10, ax: Axes | None = None) -> Figure:
    """The share of the variance along each leading PC, and the participation ratio."""
    shares = pca.explained[: arrays.count("components", components)]
    figure, ax = canvas(ax)
    numbers = np.arange(1, len(shares) + 1)
    ax.bar(numbers, shares, color=COLOURS[0], label="each")
    ax.plot(numbers, shares.cumsum(), ".-", color=GREY, label="cumulative")
    ax.set(xlabel="Principal component", ylabel="Share of variance", ylim=(0, 1.03))
    ax.set_title(f"Participation ratio {pca.participation_ratio:.2f}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(loc="center right")
    return figure


@styled
def phase(
    phases: Phase | MeanPhase | Mapping[str, Phase | MeanPhase], *, ax: Axes | None = None
) -> Figure:
    """Phase in turns against time in the trial. A mean over networks has a band of one SEM."""
    figure, ax = canvas(ax)
    named = phases if isinstance(phases, Mapping) else {"": phases}
    for (name, one), colour in zip(named.items(), cycle(COLOURS)):
        turns = one.angle / (2 * np.pi)
        ax.plot(turns, ".-", color=colour, label=literal(name))
        if isinstance(one, MeanPhase):
            error = one.error / (2 * np.pi)
            band = np.arange(len(turns)), turns - error, turns + error
            ax.fill_between(*band, color=colour, alpha=0.25, linewidth=0)
    ax.set(xlabel="Step in trial", ylabel="Phase (turns)")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if any(named):
        ax.legend()
    return figure


@styled
def birdcage(cage: Birdcage, *, ax: Axes | None = None) -> Figure:
    """The five parts of the birdcage score, against the threshold that each must pass."""
    figure, ax = canvas(ax)
    values = list(cage.parts.values())
    colours = [COLOURS[0] if value > BIRDCAGE_THRESHOLD else COLOURS[1] for value in values]
    ax.bar_label(ax.barh(list(cage.parts), values, color=colours), fmt="%.2f", padding=2)
    ax.axvline(BIRDCAGE_THRESHOLD, color="black", linestyle="--", linewidth=1)
    ax.set(xlim=(0, 1.12), ylim=(len(values) - 0.4, -0.6), xlabel="Score")
    ax.set_title(f"{'A' if cage.is_birdcage else 'No'} birdcage: score {cage.score:.2f}")
    return figure


def _pc_axes(pca: PCA, ax: Axes | None) -> tuple[Figure, Any, int, dict[str, Any]]:
    """The figure, labelled axes, how many dimensions they show, and the style of their dots."""
    kept = len(pca.axes)
    if kept < (3 if ax and ax.name == "3d" else 2):
        raise InputError(f"these axes need more PCs than the {kept} kept; pass components=3 to pca")
    figure, axes = canvas(ax, projection="3d" if kept > 2 else None)
    dimensions = 3 if axes.name == "3d" else 2
    for k, letter in enumerate("xyz"[:dimensions]):
        axes.set(**{f"{letter}label": f"PC {k + 1} ({pca.explained[k]:.0%})"})
    axes.locator_params(nbins=4)
    if dimensions == 2:
        return figure, axes, 2, _DOTS
    axes.set_box_aspect(None, zoom=0.85)  # or the labels leave the figure
    return figure, axes, 3, _DOTS | {"depthshade": False}


def _groups(pca: PCA, groups: Mapping[Any, Floats], title: str, ax: Axes | None) -> Figure:
    figure, ax, dimensions, dots = _pc_axes(pca, ax)
    for (name, points), colour in zip(groups.items(), cycle(COLOURS)):
        ax.scatter(*points.T[:dimensions], color=colour, label=literal(name), **dots)
    ax.legend(title=literal(title), markerscale=3, loc="upper left")
    return figure


def _colour_scale(label: Floats, colours: Colours) -> dict[str, Any]:
    # One level's room at the top keeps the first and last steps from sharing a colour.
    room = np.ptp(label) / max(1, len(np.unique(label)) - 1)
    scales: dict[str, dict[str, Any]] = {
        "sequential": {"cmap": SEQUENTIAL},
        "diverging": {"cmap": DIVERGING, "norm": CenteredNorm()},
        "cyclic": {"cmap": CYCLIC, "vmin": label.min(), "vmax": label.max() + room},
    }
    if colours not in scales:
        raise InputError(f"unknown colours {colours!r}; {suggest(str(colours), scales)}")
    return {"c": label, **scales[colours]}
