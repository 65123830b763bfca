"""Time and peak memory of every command and analysis, on a small and a large input.

    python benchmarks/doors.py

A command is timed whole, in a process of its own. A Python call is timed in a session that has
made a call of the same size before, and its memory is the rise above the session's.
"""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from commands import curricle as command

import curricle
from curricle import analysis, dynamics, geometry, plot, rank, search, similarity, tasks
from curricle.runner.analyses import BUILT_IN

SIZES = {"small": (32, 2), "large": (256, 4)}  # units, seeds
STUDY = """
seeds = {seeds}
network = {{ units = {units} }}
training = {{ learning_rate = 2e-3, batches_per_epoch = 16, criterion = {{ updates = 96 }} }}
tasks.Count = {{ kind = "count", length = 6 }}
tasks.Sum = {{ kind = "integrate", length = 6 }}
"""
CURRICULA = 'curricula = { solo = ["Sum"], counting = ["Count", "Sum"] }'
SEARCH = """
seeds = {seeds}
network = {{ units = {units} }}
training = {{ learning_rate = 1e-3, sequence_length = 24, batches_per_epoch = 8 }}
tasks.Count = {{ kind = "count", length = 6 }}
tasks.Sum = {{ kind = "integrate", length = 6 }}
search = {{ target = "Sum", pool = ["Count"], budget = 3000 }}
"""
Call = Callable[[], Any]


def _megabytes(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def measured(call: Call, *, warm: bool = True) -> str:
    if warm:
        call()
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before, began = _megabytes("VmRSS"), time.perf_counter()
    call()
    return f"{time.perf_counter() - began:.3f} s, {_megabytes('VmHWM') - before:.0f} MB"


def commands(folder: Path, units: int, seeds: int) -> Iterator[tuple[str, list[Any], Call]]:
    """Each command's name and arguments, and the call that does the same."""
    study, out, net, fresh = folder / "study.toml", folder / "out", folder / "net.npz", count()
    study.write_text(STUDY.format(units=units, seeds=seeds) + CURRICULA)

    def new(suffix: str = "") -> Path:
        return folder / f"{next(fresh)}{suffix}"

    def report() -> None:
        shutil.rmtree(out / "analyses", ignore_errors=True)
        curricle.write_report(curricle.load(out))

    def inspect() -> None:
        plot.portrait(analysis.inspect(curricle.Network.from_file(net))).savefig(new(".png"))

    yield "new", [new()], lambda: curricle.new(new())
    yield "tasks", [], tasks.list_kinds
    yield "plan", [study], lambda: curricle.plan(study)
    train = [study, "--out", out, "--no-report"]
    yield "run", train, lambda: curricle.run(study, new(), report=False, progress=False)
    yield "status", [out], lambda: curricle.load(out).status()
    yield "table", [out], lambda: curricle.load(out).table()
    chosen = [out, "--curriculum", "counting", "--seed", 0, "-o", net]
    yield "export", chosen, lambda: curricle.load(out).network("counting", 0).save(new(".npz"))
    yield "inspect", [net], inspect
    yield "report", [out], report
    (pool := folder / "search.toml").write_text(SEARCH.format(units=units, seeds=seeds))
    look = [pool, "--out", new(), "--no-report"]
    yield "search", look, lambda: search.run(pool, new(), progress=False)


def on_arrays(results: curricle.Results) -> dict[str, Call]:
    subject, other = (results.subject("counting", seed) for seed in (0, 1))
    x, y, step, states = subject.rates, other.rates, subject.network.step(), subject.states
    time, paths = subject.label("time"), (subject.run.rates, other.run.rates)
    change = (subject.before().w_rec, subject.network.w_rec)
    calls: dict[Callable[..., Any], tuple[Any, ...]] = {
        dynamics.attractor: (step, states[0]),
        dynamics.lyapunov_spectrum: (step, states[0]),
        dynamics.flow_field: (step, states),
        geometry.pca: (x,),
        geometry.joint_pca: ({"x": x, "y": y},),
        geometry.phase: (x, time),
        rank.rank_curve: (*change, lambda weights: np.linalg.norm(weights - change[1])),
        similarity.cka: (x, y),
        similarity.procrustes_distance: (x, y),
        similarity.svcca_similarity: (x, y),
        similarity.pc_similarity: (x, y),
        similarity.subspace_overlap: (x, y),
        similarity.trajectory_distances: paths,
        similarity.dynamics_distance: paths,
    }
    return {
        f"{f.__module__.split('.')[1]}.{f.__name__}": lambda f=f, given=given: f(*given)
        for f, given in calls.items()
    }


def main(root: Path) -> None:
    doors: dict[str, dict[str, str]] = {}
    analyses: dict[str, dict[str, str]] = {}
    for size, (units, seeds) in SIZES.items():
        (folder := root / size).mkdir()
        for name, arguments, call in commands(folder, units, seeds):
            ran, row = command(name, *arguments, cwd=folder), doors.setdefault(name, {})
            row[f"CLI, {size}"] = f"{ran.seconds:.2f} s, {ran.megabytes:.0f} MB"
            row[f"Python, {size}"] = measured(call, warm=name not in ("run", "report", "search"))
        results = curricle.load(folder / "out")
        calls = on_arrays(results) | {
            f"analysis.{name}": lambda name=name, results=results: getattr(analysis, name)(
                results.subject("counting", 0)
            )
            for name in BUILT_IN
        }
        calls["Results.compare"] = results.compare
        calls["Results.pairwise"] = partial(results.pairwise, similarity.cka, "solo", "counting")
        for name, call in calls.items():
            analyses.setdefault(name, {})[size] = measured(call)
    for rows in (doors, analyses):
        table = pd.DataFrame(rows).T
        lines = [["", *table], ["---"] * (1 + table.shape[1])]
        lines += [[f"`{name}`", *row] for name, row in table.iterrows()]
        print("".join(f"| {' | '.join(line)} |\n" for line in lines))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
