"""Which weights a stage may change."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curricle.base.errors import InputError, suggest
from curricle.networks import Weights
from curricle.training.settings import GROUPS, Selection, Training


def trainable(training: Training, shapes: Weights, channels: Sequence[str]) -> Weights:
    """Boolean arrays of the given shapes: what `train_only` names, less what `freeze` names."""
    free = {
        name: np.full(shapes._asdict()[name], not training.train_only) for name in GROUPS.values()
    }
    for selections, value in ((training.train_only, True), (training.freeze, False)):
        for selection in selections:
            weights = free[GROUPS[selection.group]]
            weights[_selected(selection, weights.shape, channels)] = value
    return Weights(**free, b_out=free["w_out"].any(axis=1))


def _selected(
    selection: Selection, shape: tuple[int, ...], channels: Sequence[str]
) -> NDArray[Any]:
    group, chosen = selection.group, np.ones(shape, bool)
    if selection.mask is not None:
        if selection.mask.shape != shape:
            raise InputError(f"the {group} mask has shape {selection.mask.shape}, not {shape}")
        chosen = selection.mask != 0
    grid = chosen.reshape(shape[0], -1)
    for axis, items, names in (
        ("row", selection.rows, ()),
        ("column", selection.columns, channels),
    ):
        if items is not None:
            lines = grid if axis == "row" else grid.T
            known = names if group == "input" else ()
            kept = [_index(item, len(lines), known, f"{group} {axis}") for item in items]
            lines[~np.isin(np.arange(len(lines)), kept)] = False
    return chosen


def _index(item: int | str, count: int, names: Sequence[str], what: str) -> int:
    if str(item) in names:  # a channel shared by position need not lie in that column
        return names.index(str(item))
    if str(item).isdecimal() and int(item) < count:
        return int(item)
    mend = suggest(str(item), names) if names else f"choose from 0 to {count - 1}"
    raise InputError(f"there is no {what} {item!r}; {mend}")
