"""The measurements of one network that are particular to the paper."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from curricle import analysis, dynamics, geometry
from curricle.analysis.motion import push_aside, split_flow
from curricle.analysis.subject import Row, Subject
from curricle.base.errors import InputError


def ring_plane(subject: Subject) -> dynamics.Plane:
    """The top two PCs of the states outside the readout, through their mean."""
    readout = subject.readout / np.linalg.norm(subject.readout)
    pca = geometry.pca(subject.states - subject.states @ readout.T @ readout, components=2)
    return dynamics.Plane(subject.states.mean(axis=0), pca.axes)


def pushed_outward(subject: Subject, starts: NDArray[Any]) -> NDArray[Any]:
    """The same states, twice as far from the cage's axis."""
    plane = ring_plane(subject)
    return starts + plane.project(starts) @ plane.axes


def cage(subject: Subject) -> Row:
    """An integrating network: is it a birdcage, and how does it move without input?"""
    split, plane = split_flow(subject), ring_plane(subject)
    usual = subject.states[subject.some(64)]
    paths = (
        dynamics.trajectories(subject.network.step(), starts, steps=subject.task.longest_trial)
        for starts in (usual, pushed_outward(subject, usual))
    )
    radius, pushed = (np.linalg.norm(plane.project(path), axis=-1).mean(axis=0) for path in paths)
    return {
        **analysis.birdcage(subject),
        "flow_ratio": split.mean_along.mean() / split.mean_across.mean(),
        "flow_variation": split.mean_across.std() / split.mean_across.mean(),
        "push_left": (pushed[-1] - radius[-1]) / (pushed[0] - radius[0]),
        "sustained": analysis.rotation(subject)["sustained"],
    }


def ring(subject: Subject) -> Row:
    """A counting network: does it keep turning, and does it recover from a push off its ring?"""
    pushed = push_aside(subject, steps=subject.task.longest_trial)
    return {**analysis.rotation(subject), "push_left": pushed.remaining[:, -1].mean()}


def gathering(subject: Subject) -> Row:
    """How this stage's states share out among the fixed points that the stage before settled on."""
    earlier = Subject(subject.history[:-1])
    found = dynamics.attractors(
        earlier.network.step(), earlier.states[earlier.some(32)], max_steps=8192
    )
    points = [one.states[0] for one in found if one.kind == "fixed point"]
    if len(points) < 2:
        raise InputError("the earlier network has no fixed points to choose between")
    nearest = np.bincount(cdist(subject.states, points).argmin(axis=1))
    return {"attractors": len(points), "share": nearest.max() / nearest.sum()}
