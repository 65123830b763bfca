"""Slow manifolds: where states come to rest once only their fast directions have relaxed."""

from dataclasses import replace
from itertools import chain, islice

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csgraph, csr_array
from scipy.spatial.distance import cdist

from curricle.base.arrays import Floats
from curricle.dynamics.descent import Landscape, length, spread_out
from curricle.dynamics.points import Manifold, Point

_PROBES = 8  # starts that look for a slow set before all the samples are spent on it
_SAMPLES = 96
_LEAST_EXTENT = 0.25  # of the starts' scale
_SPACING = 0.02  # likewise


def slow_manifolds(
    landscape: Landscape, starts: Floats, found: Floats
) -> list[tuple[Manifold, np.ndarray]]:
    """Each manifold that the starts reach, with the rows of `found` points that lie on it."""
    flat = np.flatnonzero([_slow_direction(landscape, state) is not None for state in found])
    probes = (_settle(landscape, state) for state in starts[spread_out(starts, _PROBES)])
    if not any(_extends(landscape, seed) for seed in chain(found[flat], probes)):
        return []
    settled = [_settle(landscape, state) for state in starts[spread_out(starts, _SAMPLES)]]
    states = np.array([*found[flat], *(state for state in settled if state is not None)])
    samples = states[spread_out(states, _SAMPLES, apart=_SPACING * landscape.scale)]
    edges = _links(landscape, samples)
    graph = csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(len(samples),) * 2)
    count, labels = csgraph.connected_components(graph, directed=False)
    homes = labels[cdist(found[flat], samples).argmin(axis=1)]
    manifolds = []
    for label in range(count):
        rows = np.flatnonzero(labels == label)
        own_edges = np.searchsorted(rows, edges[labels[edges[:, 0]] == label])
        if manifold := _describe(landscape, samples[rows], own_edges):
            manifolds.append((manifold, flat[homes == label]))
    return manifolds


def _slow_direction(landscape: Landscape, state: Floats) -> Floats | None:
    """The direction of the eigenvalue nearest 1, if that is slow, by inverse iteration.

    A small singular value of J - I would not do: networks are far from normal.
    """
    slope = landscape.slope(state)
    slope.flat[:: len(state) + 1] -= 1e-6 * landscape.slow_rate  # it may be exactly singular
    factor, pivots, _ = lapack.dgetrf(slope)
    direction, growth = np.cos(np.arange(len(state))), []
    for _ in range(10):
        direction = lapack.dgetrs(factor, pivots, direction)[0]
        growth.append(length(direction))
        direction /= growth[-1]
    return direction if np.log(growth[4:]).mean() > -np.log(landscape.slow_rate) else None


def _extends(landscape: Landscape, seed: Floats | None) -> bool:
    """Whether the slow set goes on from `seed`, as it does not from a mere inflection."""
    if seed is None or (direction := _slow_direction(landscape, seed)) is None:
        return False
    reach = _LEAST_EXTENT * landscape.scale / 2
    ends = [_settle(landscape, seed + side * reach * direction) for side in (1, -1, 2, -2)]
    return sum(end is not None and length(end - seed) > reach / 2 for end in ends) >= 2


def _settle(landscape: Landscape, state: Floats) -> Floats | None:
    """Where the fast directions take `state`, if it is slow there and has a slow direction."""
    velocity = landscape.system.velocity(state)
    descent = landscape.descend(state, velocity, least_damping=(2 * landscape.slow_rate) ** 2)
    for after, slower in islice(descent, 12):
        moved, state, velocity = length(after - state), after, slower
        if moved < _SPACING * landscape.scale:
            break
    is_slow = length(velocity) < landscape.slow_speed
    return state if is_slow and _slow_direction(landscape, state) is not None else None


def _links(landscape: Landscape, samples: Floats) -> np.ndarray:
    """The edges of the samples' shortest spanning tree along which the slow set is unbroken."""
    # Leeway, or a manifold that hovers about the threshold would fall to pieces.
    lenient = replace(landscape, slow_rate=2 * landscape.slow_rate)
    tree = csgraph.minimum_spanning_tree(csr_array(cdist(samples, samples))).tocoo()

    def is_unbroken(one: Floats, other: Floats, gap: float) -> bool:
        pieces = min(8, 2 + int(gap / (0.2 * landscape.scale)))
        for between in np.linspace(one, other, pieces + 1)[1:-1]:
            settled = _settle(lenient, between)
            if (
                settled is None
                or length(settled - between) > 0.35 * gap + _SPACING * landscape.scale
            ):
                return False
        return True

    edges = zip(tree.row, tree.col, tree.data, strict=True)
    kept = [(i, j) for i, j, gap in edges if is_unbroken(samples[i], samples[j], gap)]
    return np.array(kept, dtype=np.intp).reshape(-1, 2)


def _describe(landscape: Landscape, states: Floats, edges: np.ndarray) -> Manifold | None:
    """The manifold, if the set is long and truly has eigenvalues near 1."""
    if cdist(states, states).max() < _LEAST_EXTENT * landscape.scale:
        return None
    system = landscape.system
    typical = states[np.linspace(0, len(states) - 1, 5).astype(int)]
    spectra = np.array([np.linalg.eigvals(system.jacobian(state)) for state in typical])
    dimension = int(np.median(np.sum(abs(spectra - 1) < landscape.slow_rate, axis=1)))
    if not dimension:
        return None
    states = np.array([_sharpen(landscape, state) for state in states])
    velocities = system.velocity(states)
    speeds = length(velocities)
    slowest = Point(states[speeds.argmin()], float(speeds.min()), system)
    exact = bool(landscape.is_fixed(states, velocities).all())
    return Manifold(dimension, states, speeds, edges, slowest, exact)


def _sharpen(landscape: Landscape, state: Floats) -> Floats:
    """Go on while the speed falls fast, so that what is left of it is drift along the manifold."""
    velocity = landscape.system.velocity(state)
    for after, slower in landscape.descend(state, velocity, least_damping=landscape.slow_rate**2):
        if length(slower) > 0.5 * length(velocity):
            break
        state, velocity = after, slower
    return state
