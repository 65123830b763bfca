"""The one visual style, readable with any common colour blindness."""

from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from curricle.base.files import typed_path

# Okabe and Ito's palette, without the yellow that vanishes on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#777777"
SEQUENTIAL = "viridis"
DIVERGING = "coolwarm"
CYCLIC = "twilight_shifted"

_STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "image.cmap": SEQUENTIAL,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
    "text.usetex": False,
}


def styled[**P, R](draw: Callable[P, R]) -> Callable[P, R]:
    """Run a drawing function in curricle's style, leaving the user's own settings as they were."""

    @wraps(draw)
    def in_style(*args: P.args, **kwargs: P.kwargs) -> R:
        with mpl.rc_context(_STYLE):
            return draw(*args, **kwargs)

    return in_style


def canvas(ax: Axes | None, **subplot: Any) -> tuple[Figure, Any]:
    """The axes to draw on and their figure: the caller's, or new ones."""
    ax = ax or Figure(figsize=(4.4, 3.4)).add_subplot(**subplot)
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure, ax


def literal(text: object) -> str:
    """A user's text, which matplotlib must neither parse as maths nor hide from a legend."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


@styled
def save(figure: Figure, stem: str | Path, formats: Sequence[str] = ("png", "pdf")) -> None:
    """Write `stem.png` and `stem.pdf`."""
    stem = typed_path(stem)
    stem.parent.mkdir(parents=True, exist_ok=True)
    for suffix in formats:
        figure.savefig(f"{stem}.{suffix}")
