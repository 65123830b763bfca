"""Sample trials of a task, with a network's answers if there is one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.special import softmax

from curricle.base.arrays import count
from curricle.networks.network import Simulation
from curricle.plot.style import COLOURS, DIVERGING, GREY, literal, styled
from curricle.tasks import Batch, Mixture, Task, as_task

_TRIALS_SHOWN = 4
_MOST_NAMED_ROWS = 16


@styled
def trials(
    task: Task, run: Simulation | None = None, *, sequences: int | None = None, seed: int = 0
) -> Figure:
    """Inputs above targets, with a column for each sequence. Masked targets are left out.

    Args:
        run: From `network.simulate(task)`. Its sequences are drawn, with its outputs over them.
        sequences: By default three, or one for each member of a mixture.
        seed: Picks the sequences if there is no `run`.
    """
    task = as_task(task)
    members = task.names if isinstance(task, Mixture) else ()
    wanted = count("sequences", (len(members) or 3) if sequences is None else sequences)
    steps, pool = max(200, task.longest_trial), max(64, wanted, len(members))
    batch = run or task.held_out("analysis", sequences=pool, steps=steps, seed=seed)
    member = batch.labels["task"][:, 0] if members else np.zeros(len(batch.inputs), int)
    turn = np.arange(len(member)) - np.searchsorted(member, member)
    chosen = np.argsort(turn, kind="stable")[:wanted]

    outputs = run.outputs if run else None
    classes = task.objective == "cross_entropy"
    names = [f"{'class' if classes else 'output'} {k}" for k in range(task.output_width)]
    answers = 2 if outputs is not None and len(names) > len(COLOURS) else 1
    figure = Figure(figsize=(1.6 + 2.5 * len(chosen), 2 + 1.8 * answers))
    grid = figure.subplots(1 + answers, len(chosen), sharex="col", sharey="row", squeeze=False)
    for column, index in zip(grid.T, chosen, strict=True):
        shown = (index, slice(_steps_shown(batch, index)))
        mask = np.asarray(batch.mask)[shown] > 0
        _traces(column[0], batch.inputs[shown], task.channels, drawstyle="steps-mid")
        faint: dict[str, Any] = {"linewidth": 4, "alpha": 0.3} if outputs is not None else {}
        _traces(column[1], np.where(mask, batch.targets[shown], np.nan), names, **faint)
        if outputs is not None:
            own = np.where(mask.any(axis=0), outputs[shown], -np.inf if classes else np.nan)
            _traces(column[-1], softmax(own, axis=1) if classes else own, names, named=False)
        if members:
            column[0].set_title(literal(members[member[index]]))
        column[-1].set_xlabel("step")

    overlaid = outputs is not None and answers == 1
    labels = ("input", "target (pale) and output" if overlaid else "target", "output")
    for row, label in zip(grid, labels, strict=False):
        row[0].set_ylabel(label)
        if row[-1].images:
            figure.colorbar(row[-1].images[0], ax=row[-1])
            limit = max(ax.images[0].get_clim()[1] for ax in row)
            for ax in row:
                ax.images[0].set_clim(-limit, limit)
        else:
            row[-1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _steps_shown(batch: Batch | Simulation, index: int) -> int:
    """Up to the padding, or to the end of the first few trials."""
    counted = np.asarray(batch.mask)[index].any(axis=1)
    if "trial" in batch.labels:
        counted &= batch.labels["trial"][index] < _TRIALS_SHOWN
    return len(counted) - int(counted[::-1].argmax())


def _traces(
    ax: Axes, values: NDArray[Any], names: Sequence[str], *, named: bool = True, **line: Any
) -> None:
    """Values (steps, channels) as lines or, if the colours would run out, as an image."""
    if len(names) <= len(COLOURS):
        ax.axhline(0, color=GREY, linewidth=0.5)
        for trace, name, colour in zip(values.T, names, COLOURS, strict=False):
            label = literal(f"input {name}" if name.isdecimal() else name) if named else None
            ax.plot(trace, color=colour, label=label, **{"linewidth": 1.2, **line})
            known = np.pad(np.isfinite(trace), 1)  # a line would not show a step that stands alone
            alone = np.flatnonzero(known[1:-1] & ~known[:-2] & ~known[2:])
            ax.plot(alone, trace[alone], "o", color=colour, alpha=line.get("alpha"))
        return
    limit = np.abs(values[np.isfinite(values)]).max(initial=1e-6)
    ax.imshow(values.T, aspect="auto", cmap=DIVERGING, vmax=limit, interpolation="nearest")
    if len(names) <= _MOST_NAMED_ROWS:
        ax.set_yticks(range(len(names)), [literal(name) for name in names], fontsize=7)
