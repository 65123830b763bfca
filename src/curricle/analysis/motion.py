"""What a network does when left alone, starting from the states that its task visits."""

import numpy as np
from numpy.typing import ArrayLike

from curricle import dynamics
from curricle.analysis.shape import phase_of
from curricle.analysis.subject import Row, Subject
from curricle.base.seeding import stream

CYCLES = ("periodic orbit", "invariant circle")


def _described(found: dynamics.Attractor) -> Row:
    return {
        "kind": found.kind,
        "period": found.period,
        "steps_per_turn": 1 / found.rotation_number if found.rotation_number else None,
        "description": str(found),
    }


def attractors(
    subject: Subject, *, inputs: ArrayLike | None = None, starts: int = 32, max_steps: int = 65536
) -> list[Row]:
    """A row for each attractor under constant inputs, with the share of starts that reach it."""
    step, states = subject.network.step(inputs), subject.states[subject.some(starts)]
    found = dynamics.attractors(step, states, max_steps=max_steps)
    return [
        {"attractor": index, "share": found.shares[index], **_described(one)}
        for index, one in enumerate(found)
    ]


def rotation(subject: Subject, *, max_steps: int = 65536) -> Row:
    """Turns per trial during the task, and whether the rotation goes on with no input or cue."""
    turns = phase_of(subject).turns
    alone = dynamics.attractor(subject.network.step(), subject.states[0], max_steps=max_steps)
    sustained = None if alone.kind == "undecided" else alone.kind in CYCLES
    return {"turns": turns, "sustained": sustained, **_described(alone)}


def find_fixed_points(
    subject: Subject, *, inputs: ArrayLike | None = None, starts: int = 1024
) -> dynamics.FixedPoints:
    """From visited states, half of them jittered by the states' own spread."""
    states = subject.states[subject.some(starts)].astype(float)
    states[1::2] += states.std() * stream("jitter").standard_normal(states[1::2].shape)
    return dynamics.fixed_points(subject.network.step(inputs), states)


def fixed_points(subject: Subject, *, inputs: ArrayLike | None = None, starts: int = 1024) -> Row:
    """How many fixed points, slow points and slow manifolds there are under constant inputs."""
    found = find_fixed_points(subject, inputs=inputs, starts=starts)
    return {
        "fixed_points": len(found),
        "stable": len(found.stable),
        "slow_points": len(found.slow),
        "manifolds": len(found.manifolds),
        "index_sum": found.index_sum,
    }


def lyapunov(subject: Subject, *, inputs: ArrayLike | None = None, top: int = 1) -> list[Row]:
    """The largest Lyapunov exponents, per step."""
    found = dynamics.lyapunov_spectrum(subject.network.step(inputs), subject.states[0], top=top)
    return [{"index": index, "exponent": exponent} for index, exponent in enumerate(found)]


def split_flow(subject: Subject) -> dynamics.FlowSplit:
    time = subject.label("time") if "time" in subject.run.labels else None
    return dynamics.flow_split(subject.network.step(), subject.states, subject.readout, time=time)


def flow(subject: Subject) -> list[Row]:
    """The mean flow without input along the readout and across it, at each time in the trial."""
    split = split_flow(subject)
    means = zip(split.times, split.mean_along, split.mean_across, strict=True)
    return [{"time": int(time), "along": along, "across": across} for time, along, across in means]


def push_aside(subject: Subject, *, steps: int = 24) -> dynamics.Recovery:
    """Pushes both ways along the widest axis outside the readout, by the states' RMS radius."""
    axis = dynamics.widest_axis(subject.states, outside=subject.readout)
    size = float(np.sqrt(subject.states.var(axis=0).sum()))
    starts = subject.states[subject.some(32)]
    return dynamics.recovery(subject.network.step(), starts, axis, sizes=(-size, size), steps=steps)


def recovery(subject: Subject, *, steps: int = 24) -> list[Row]:
    """The share of a push, along the widest axis outside the readout, left after each step."""
    remaining = push_aside(subject, steps=steps).remaining.mean(axis=0)
    return [{"step": step, "remaining": share} for step, share in enumerate(remaining)]
