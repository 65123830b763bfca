"""Figs. 1 and 4: how a network integrates, and how one counts."""

import numpy as np

from curricle import dynamics, geometry, plot
from curricle.analysis import Subject
from curricle.analysis.motion import push_aside, split_flow
from curricle.base.errors import InputError
from curricle.paper.figures.sheet import Sheet
from curricle.paper.measures import pushed_outward, ring_plane
from curricle.plot.style import COLOURS, GREY

_TRIALS = 4


def _traces(sheet: Sheet, letter: str, title: str, subject: Subject, *arrays: str) -> None:
    """The first trials of the first sequence. Targets are pale, under the outputs."""
    run, length = subject.run, subject.task.longest_trial
    names = ("stimulus", "cue") if arrays == ("inputs",) else ("cos", "sin")
    lines = {
        (array, k): trace
        for array in arrays
        for k, trace in enumerate(getattr(run, array)[0, : _TRIALS * length].T)
    }
    ax = sheet.panel(letter, title, {f"{array}_{k}": trace for (array, k), trace in lines.items()})
    for (array, k), trace in lines.items():
        style = {"lw": 5, "alpha": 0.3} if array == "targets" else {"marker": ".", "lw": 1}
        own = [array[:-1]] * (array != "inputs") + [names[k]] * (len(lines) > len(arrays))
        ax.plot(trace, color=COLOURS[k], label=", ".join(own), **style)
    for start in range(length, _TRIALS * length, length):
        ax.axvline(start - 0.5, color=GREY, lw=0.5, ls=":")
    ax.set(xlabel="Step", ylabel="Input" if arrays == ("inputs",) else "Output")
    ax.margins(y=0.3)
    ax.legend(ncols=2, loc="upper left")


def _flow(sheet: Sheet, letter: str, subjects: dict[str, Subject]) -> None:
    splits = {name: split_flow(subject) for name, subject in subjects.items()}
    rows = [
        {"seed": subjects[name].seed, "time": time, "along": along, "across": across}
        for name, split in splits.items()
        for time, along, across in zip(
            split.times, split.mean_along, split.mean_across, strict=True
        )
    ]
    ax = sheet.panel(letter, "Flow without input", rows)
    plot.flow_split(splits, ax=ax)
    ax.set_ylim(0, ax.get_ylim()[1] * (1 + 0.25 * len(splits)))
    ax.legend(loc="upper left")


def _paths(sheet: Sheet, letter: str, subject: Subject) -> None:
    usual, plane = subject.states[subject.label("time") == 0][:3], ring_plane(subject)
    starts = np.vstack([usual, pushed_outward(subject, usual)])
    paths = plane.project(dynamics.trajectories(subject.network.step(), starts, steps=18))
    rows = [
        {"path": number, "pushed": number >= len(usual), "time": time, "pc1": x, "pc2": y}
        for number, path in enumerate(paths)
        for time, (x, y) in enumerate(path)
    ]
    ax = sheet.panel(letter, "18 steps without input", rows)
    for number, path in enumerate(paths):
        pushed = number >= len(usual)
        label = None if number % len(usual) else "pushed outward" if pushed else "usual start"
        ax.plot(*path.T, ".-", color=COLOURS[pushed], lw=0.7, ms=4, label=label)
        ax.plot(*path[0], "o", color=COLOURS[pushed], ms=8)
    ax.set(xlabel="PC 1 outside the readout", ylabel="PC 2 outside the readout")
    ax.margins(0.15, 0.22)
    ax.legend(loc="upper left", ncols=2)


def integration(sheet: Sheet) -> None:
    """Solo training on Integrate6. A to F show the network with the highest birdcage score, and E
    also the one with the lowest. G has a dot for each seed."""
    cages = sheet.evidence.cages
    if "score" not in cages:
        raise InputError("no seed has finished I6")
    cages = cages.dropna(subset="score").sort_values("score", ascending=False)
    best, worst = (sheet.example("I6", seed=int(seed)) for seed in cages["seed"].iloc[[0, -1]])
    _traces(sheet, "A", "Inputs", best, "inputs")
    _traces(sheet, "B", "The running sum", best, "targets", "outputs")
    sheet.states("C", "States by time", best)
    sheet.states("D", "States by target", best, by="target")
    scores = cages["score"].to_numpy()
    _flow(sheet, "E", {f"score {scores[0]:.2f}": best, f"score {scores[-1]:.2f}": worst})
    _paths(sheet, "F", best)
    title = f"{int(cages['is_birdcage'].sum())} of {len(cages)} are birdcages"
    ax = sheet.panel("G", title, cages[["seed", "score"]])
    ax.plot(np.arange(len(scores)) + 1, scores, "o", ms=4)
    ax.axhline(geometry.BIRDCAGE_THRESHOLD, color=GREY, ls="--", lw=0.8)
    ax.set(xlabel="Networks, in order of score", ylabel="Birdcage score", ylim=(0, 1))
    ax.locator_params(axis="x", integer=True)


def counting(sheet: Sheet) -> None:
    """The first seed's Count6 network. The pushes in D are along the widest axis outside the
    readout plane; lines are means over 32 starts, and bands their range."""
    counter = sheet.example("C6-I6", stage=0)
    _traces(sheet, "A", "Counting", counter, "targets", "outputs")
    sheet.states("B", "States by phase", counter)
    _flow(sheet, "C", {"": counter})
    pushed = push_aside(counter, steps=12)
    rows = [
        {"push": size, "time": time, "offset": each.mean(), "low": each.min(), "high": each.max()}
        for size, along in zip(pushed.sizes, pushed.along, strict=True)
        for time, each in enumerate(along.T)
    ]
    plot.recovery(pushed, ax=(ax := sheet.panel("D", "Recovery from a push", rows)))
    ax.legend(ax.lines[1:], [f"push {size:+.1f}" for size in pushed.sizes])
