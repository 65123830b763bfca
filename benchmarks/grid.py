"""Time the gradient of every cell beside JAX and PyTorch, over sizes, on one core.

    python benchmarks/grid.py [--cell gru lstm] [--units 100] [--batch 1] [--steps 50]
                              [--csv FILE] [--retime]

Against each peer, an entry must be twice as fast or, if that peer is above 40% of the limit, reach
80% of the limit. The limit is the sgemm peak or, where lower, what the bandwidth allows when the
recurrent weights are read once a step in each direction. An entry's margin is its speed over the
speed so required. Exits with 1 if a margin is below 1.
"""

import timing  # isort: skip

import argparse
import csv
import sys
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import peers
import torch

from curricle.networks import Cell, Weights
from curricle.networks.rollout import rollout

SIZES = {"units": (32, 100, 256, 500), "batch": (1, 32, 128), "steps": (50, 1000)}
CELLS = ("leaky", "current", "gru", "lstm")
# These differ from their tanh forms only pointwise, so they run at 100 units alone.
VARIANTS = ("leaky-relu", "leaky-softplus", "current-relu", "current-softplus")
PEERS = ("jax_scan", "jax_fused", "torch_loop", "torch_fused")
INPUTS, OUTPUTS = 2, 1
SECONDS_EACH = 0.08
MOST_COPIES = 6  # that a contender holds of all steps' drives; all of them hold the weights too


class Entry(NamedTuple):
    cell: str
    units: int
    batch: int
    steps: int

    @property
    def equation(self) -> Cell:
        return Cell(*self.cell.split("-"), leak=0.9)


COLUMNS = (*Entry._fields, "curricle", *PEERS, "at_peak", "at_bandwidth")  # times in seconds


def jax_gradient(
    model: Callable[..., jax.Array], cell: Cell, *arrays: Any, **options: str
) -> timing.Call:
    loss, arrays = partial(peers.jax_loss, model, cell), jax.device_put(arrays)
    gradient = jax.jit(jax.grad(loss)).lower(*arrays).compile(options)
    return lambda: gradient(*arrays).w_rec.block_until_ready()


def torch_gradient(model: peers.TorchModel, *data: np.ndarray) -> timing.Call:
    (run, parameters), (inputs, targets) = model, map(torch.tensor, data)
    return lambda: torch.autograd.grad(((run(inputs) - targets) ** 2).mean(), parameters)[0]


def contenders(entry: Entry, with_peers: bool) -> dict[str, timing.Call]:
    """Each takes the gradient of the MSE in all the weights, and returns its recurrent part."""
    rng, cell, units = np.random.default_rng(0), entry.equation, entry.units
    rows = cell.gates * units
    shapes = [(rows, units), (rows, INPUTS), (cell.bias_blocks * units,), (OUTPUTS, units)]
    drawn = [rng.standard_normal(shape, np.float32) * (0.5 / shape[-1] ** 0.5) for shape in shapes]
    weights = Weights(*drawn, np.zeros(OUTPUTS, np.float32))
    data = [rng.random((entry.steps, entry.batch, n), np.float32) for n in (INPUTS, OUTPUTS)]

    def ours(cell: Cell, weights: Weights, inputs: jax.Array) -> jax.Array:
        return rollout(cell, weights, inputs, jnp.uint32(0)).outputs

    by_sequence = (array.swapaxes(0, 1).copy() for array in data)
    calls = {"curricle": jax_gradient(ours, cell, weights, *by_sequence)}
    if with_peers:
        scan = (peers.jax_scan, cell, weights, *data)
        calls["jax_scan"] = jax_gradient(*scan)
        if entry.batch == 1:  # without a worker's flag, XLA makes one kernel of so small a loop
            calls["jax_fused"] = jax_gradient(*scan, xla_backend_extra_options="")
        calls["torch_loop"] = torch_gradient(peers.torch_loop(cell, weights), *data)
        if cell.gates > 1:
            calls["torch_fused"] = torch_gradient(peers.torch_fused(cell, weights), *data)
    return calls


def measure(entry: Entry, with_peers: bool) -> dict[str, Any]:
    """One row of the CSV file."""
    gradients, rows = {}, entry.equation.gates * entry.units

    def keep(name: str, call: timing.Call) -> None:
        gradients[name] = call()

    calls = {
        name: partial(keep, name, call) for name, call in contenders(entry, with_peers).items()
    }
    calls["sgemm"], product_flops = timing.sgemm()
    timing.touch_memory(4 * MOST_COPIES * rows * (entry.batch * entry.steps + 4 * entry.units))
    times = timing.best_times(calls, seconds=SECONDS_EACH * len(calls))
    ours = np.asarray(gradients["curricle"])
    for name, theirs in gradients.items():
        error = np.linalg.norm(np.asarray(theirs) - ours) / np.linalg.norm(ours)
        assert error < 1e-3, f"{name} disagrees by {error:.1e} at {entry}"

    weights_read = entry.steps * rows * entry.units
    times["at_peak"] = 6 * entry.batch * weights_read * times.pop("sgemm") / product_flops
    times["at_bandwidth"] = 2 * 4 * weights_read / timing.bandwidth(4 * rows * entry.units)
    return entry._asdict() | times


def read(path: Path) -> pd.DataFrame:
    """The latest time of each contender in each entry."""
    return pd.read_csv(path).groupby(list(Entry._fields)).last()


def judge(rows: pd.DataFrame) -> pd.DataFrame:
    """Add each entry's speed-ups, its share of the limit and its margin."""
    limit, ours = rows[["at_peak", "at_bandwidth"]].max(axis=1), rows["curricle"]
    # Half a peer's time is under limit / 0.8 exactly when that peer is above 40% of the limit.
    allowed = np.maximum(rows[list(PEERS)].min(axis=1) / 2, limit / 0.8)
    return rows.assign(
        jax=rows[["jax_scan", "jax_fused"]].min(axis=1) / ours,
        torch=rows[["torch_loop", "torch_fused"]].min(axis=1) / ours,
        share=limit / ours,
        margin=allowed / ours,
    )


def report(rows: pd.DataFrame) -> str:
    texts = [
        f"{row.jax:.1f} / {row.torch:.1f} / {row.share:.0%}" + " MISSED" * (row.margin < 1)
        for row in rows.itertuples()
    ]
    table = rows.assign(text=texts).pivot(
        index=["cell", "units"], columns=["batch", "steps"], values="text"
    )
    table = table.sort_index(axis=1).fillna("")
    lines = [["cell", "units", *(f"{batch} x {steps}" for batch, steps in table.columns)]]
    lines += [["---"] * len(lines[0]), *([*name, *row] for name, row in table.iterrows())]
    worst = rows.loc[rows["margin"].idxmin()]
    return (
        "Speed over JAX / over PyTorch / as a share of the limit, by batch x steps.\n\n"
        + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
        + f"\n{(rows['margin'] >= 1).sum()} of {len(rows)} entries meet their target. The worst is "
        f"{worst.cell}, {worst.units} units, {worst.batch} x {worst.steps}, "
        f"with a margin of {worst.margin:.2f}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cell", nargs="+", choices=CELLS + VARIANTS)
    for name, sizes in SIZES.items():
        parser.add_argument(f"--{name}", nargs="+", type=int, default=sizes)
    parser.add_argument("--csv", type=Path, default=Path("grid.csv"), help="resumed if it exists")
    parser.add_argument("--retime", action="store_true", help="time curricle again, but no peer")
    options = parser.parse_args()
    sizes = (getattr(options, name) for name in SIZES)
    entries = [Entry(*values) for values in product(options.cell or CELLS + VARIANTS, *sizes)]
    entries = [one for one in entries if options.cell or one.cell in CELLS or one.units == 100]

    torch.set_flush_denormal(True)  # as XLA does
    with options.csv.open("a", newline="", buffering=1) as file:
        writer = csv.DictWriter(file, COLUMNS)
        if not file.tell():
            writer.writeheader()
        done = read(options.csv).index
        for entry in entries:
            if options.retime or entry not in done:
                print(*entry, file=sys.stderr)
                writer.writerow(measure(entry, with_peers=entry not in done))
    rows = judge(read(options.csv).loc[entries].reset_index())
    print(report(rows))
    raise SystemExit(bool((rows["margin"] < 1).any()))


if __name__ == "__main__":
    main()
