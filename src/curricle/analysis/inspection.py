"""The attractors and fixed points of one network, found without a task."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from curricle.base import arrays
from curricle.base.arrays import Floats
from curricle.base.errors import InputError
from curricle.base.seeding import stream
from curricle.networks import Network
lazy from curricle import dynamics
lazy from curricle.analysis.inspection_text import as_data, as_text
lazy from curricle.dynamics import Plane, flow_field, trajectories

if TYPE_CHECKING:  # a dataclass would load these, and JAX, before the input has passed its checks
    from curricle.dynamics import Attractor, FixedPoints, FlowField

MOST_STATE_SIZE = 2048  # the search solves with the Jacobian thousands of times
MOST_STARTS = 65_536
_ORBIT_SHARE = 8  # one start in this many is also run until it settles
_STEPS = 32
_SLOW = 0.02  # less than usual: it scales with the starts' spread, and random states spread widely


@dataclass(frozen=True, eq=False, repr=False)
class Inspection:
    """What a network does under a constant input. `print` it, or draw it with `plot.portrait`.

    Attributes:
        attractors: Most often reached first, and then any stable fixed points that none reached.
        shares: The share of the orbits that reached each.
        from_zero: Where the state of zero leads, from which every sequence starts.
        flow: In the plane that shows the findings best. A state of one number has the flow along
            its line instead, as (2, samples): states and their changes.
    """

    network: Network
    inputs: Floats
    attractors: tuple[Attractor, ...]
    shares: Floats
    from_zero: Attractor
    fixed_points: FixedPoints
    flow: FlowField | Floats

    def content(self) -> dict[str, Any]:
        """The findings as JSON data. A complex number is a pair, real part first."""
        return as_data(self)

    def __repr__(self) -> str:
        return as_text(self)


def inspect(
    network: Network, inputs: ArrayLike | None = None, *, starts: int = 1024, seed: int = 0
) -> Inspection:
    """Find the attractors and fixed points under constant `inputs`; by default, none.

    The search starts from zero, from random states, from where the network takes those, and from
    where random inputs take it. No search is known to be complete.
    """
    held = _checked_inputs(network, inputs)
    if arrays.count("starts", starts, least=16) > MOST_STARTS:
        raise InputError(f"starts is {starts:,}, past the limit of {MOST_STARTS:,}; lower it")
    if (size := network.cell.state_size(network.units)) > MOST_STATE_SIZE:
        raise InputError(
            f"the state has {size:,} numbers, past the limit of {MOST_STATE_SIZE:,}; "
            "call dynamics.attractors on a few states of your choice instead"
        )
    step, rng, zero = network.step(held), stream("inspection", seed), np.zeros(size)
    random, radius = _random_states(network, held, starts // 2, rng)
    free = dynamics.trajectories(step, random[: starts // _ORBIT_SHARE], steps=_STEPS)
    visited, driven = (
        _sample(states, starts // 4, 30 * radius, rng)
        for states in (free, _driven(network, held, rng))
    )
    orbits = starts // _ORBIT_SHARE
    found = dynamics.attractors(step, np.vstack([driven[: orbits // 4], random])[:orbits])
    settled = [one.states[-64:] for one in found if not one.unbounded]
    jittered = driven + 0.25 * radius * rng.standard_normal(driven.shape) * rng.random(
        (len(driven), 1)
    )
    resting = [one.states for one in found if one.period == 1]
    everywhere = np.vstack([zero, *resting, random, visited, jittered])
    points = dynamics.fixed_points(step, everywhere, slow=_SLOW)

    missed = [
        dynamics.Attractor("fixed point", point.state[None], 1, point.eigenvalues)
        for point in points.stable
        if not any(np.allclose(point.state, state, atol=1e-6) for state in resting)
    ]
    findings = np.vstack([zero, *settled, *(point.state for point in points)])
    near = _sample(
        np.vstack([visited, random[:8]]), starts, 2 * abs(findings).max(initial=radius), rng
    )
    return Inspection(
        network,
        held,
        attractors=(*found, *missed),
        shares=np.pad(found.shares, (0, len(missed))),
        from_zero=dynamics.attractor(step, zero),
        fixed_points=points,
        flow=_flow(step, findings, near),
    )


def _checked_inputs(network: Network, inputs: ArrayLike | None) -> Floats:
    width = len(network.channels)
    if inputs is None:
        return np.zeros(width)
    held = arrays.finite("the input", np.atleast_1d(inputs), "channels").astype(float)
    if len(held) != width:
        names = f" ({', '.join(network.channels)})" if width and all(network.channels) else ""
        raise InputError(f"the input has {len(held)} values; give {width}{names}")
    return held


def _random_states(
    network: Network, held: Floats, count: int, rng: np.random.Generator
) -> tuple[Floats, float]:
    """States in a box as wide as the cell's own range, a quarter of them near its centre."""
    box = rng.uniform(-1, 1, (count, network.cell.state_size(network.units)))
    moves = trajectories(network.step(held), box[: count // 4], steps=1)[:, 1] - box[: count // 4]
    aims = np.abs(box[: count // 4] + moves / network.cell.leak)
    radius = float(aims[aims < 1e100].max(initial=1))
    box[3::4] *= 0.1
    return radius * box, radius


def _driven(network: Network, held: Floats, rng: np.random.Generator) -> Floats:
    """In many dimensions, random states come nowhere near those that the inputs lead to."""
    pushes = rng.standard_normal((128, len(held))) * (rng.random((128, 1)) < 0.5)
    zero = np.zeros((1, network.cell.state_size(network.units)))
    if not pushes.size:
        return zero[:0]
    inputs = held + np.repeat(pushes, 4, axis=0)
    return trajectories(network.update, zero, steps=len(inputs), inputs=inputs)[:, 1:]


def _sample(paths: Floats, count: int, bound: float, rng: np.random.Generator) -> Floats:
    """Some of the states on `paths`, but none of those that have run away past `bound`."""
    states = paths.reshape(-1, paths.shape[-1])
    return rng.permutation(states[np.abs(states).max(axis=1) <= bound])[:count]


def _flow(step: Any, findings: Floats, visited: Floats) -> FlowField | Floats:
    if findings.shape[1] == 1:
        line = np.linspace(-1.2, 1.2, 201) * np.abs([*findings, *visited]).max()
        return np.array([line, trajectories(step, line[:, None], steps=1)[:, 1, 0] - line])
    # The findings weigh as much as the other states, or a lone attractor might lie edge on.
    repeats = -(-len(visited) // len(findings))
    states = np.vstack([np.repeat(findings, repeats, axis=0), visited])
    if states.shape[1] > 2:
        return flow_field(step, states)
    field, own = flow_field(step, states, axes=np.eye(2)), Plane(np.zeros(2), np.eye(2))
    return replace(field, plane=own, grid=field.grid + field.plane.origin, points=states)
