"""`start` in the `[network]` table: training that begins from a network which exists already."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from curricle.base.errors import InputError
from curricle.base.files import typed_path
from curricle.networks.cell import RATE_CELLS, Cell
from curricle.networks.importing import read_network
from curricle.networks.network import Head, Network


def read_start(table: Mapping[str, Any], folder: Path) -> Network:
    """The table's start in float32, from a network, a file's name, or a table with a `file`."""
    start = table["start"]
    if not isinstance(start, Network):
        options = dict(start) if isinstance(start, Mapping) else {"file": start}
        if not isinstance(file := options.pop("file", None), str | Path):
            raise InputError('start names no file; give start = "a.npz" or { file = "a.pt", ... }')
        usual = {name: table[name] for name in ("cell", "leak", "activation") if name in table}
        try:
            start = read_network(folder / typed_path(file), options, folder, usual)
        except InputError as error:
            raise InputError(f"start: {error}") from error.__cause__

    def single(array: Any) -> Any:
        if not np.isfinite(array := np.array(array, np.float32, order="C")).all():
            raise InputError("start holds NaN or infinity; choose a network that has not diverged")
        return array

    weights = {name: single(getattr(start, name)) for name in ("w_rec", "w_in", "bias")}
    heads = {
        name: Head(single(w), single(b), serves) for name, (w, b, serves) in start.heads.items()
    }
    return replace(start, **weights, heads=heads)


def settings_of(start: Network, table: Mapping[str, Any]) -> dict[str, Any]:
    """What a start brings with it, for the settings that the table leaves out."""
    cell = start.cell
    settings = {
        "cell": cell.function or cell.kind,
        "units": start.units,
        "noise": cell.noise,
        "output_bias": any(head.b_out.any() for head in start.heads.values()),
    }
    if not cell.built_in:
        return settings | {"gates": cell.gates}
    if cell.kind in RATE_CELLS:
        settings["activation"] = cell.activation
        if "dt" not in table:
            settings["leak"] = cell.leak
    return settings


def check_fit(start: Network, cell: Cell, units: int) -> None:
    """Leak, activation and noise may differ from the start's own; its kind and size may not."""
    has = start.cell
    if units != start.units:
        raise InputError(f"units is {units}, but start has {start.units}; remove units")
    if has.gates != cell.gates or ((has.built_in or cell.built_in) and has.kind != cell.kind):
        raise InputError(f"cell is {cell.kind}, but start's is {has.kind}; remove cell")
