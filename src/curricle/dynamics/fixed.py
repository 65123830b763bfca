"""Fixed points, slow points and slow manifolds of a map."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from curricle.base.arrays import Floats
from curricle.base.errors import InputError
from curricle.dynamics.descent import Landscape, spread_out
from curricle.dynamics.manifolds import slow_manifolds
from curricle.dynamics.points import FixedPoints, Point
from curricle.dynamics.search import Search
from curricle.dynamics.steps import Step
from curricle.dynamics.system import System, doubles


@np.errstate(all="ignore")  # a trial step may overflow; it is then refused
def fixed_points(
    step: Step, starts: ArrayLike, *, tolerance: float = 1e-10, slow: float = 0.05
) -> FixedPoints:
    """The states with |step(h) - h| <= tolerance reached from `starts` (n, units) or between them.

    A direction is slow if its rate is under `slow` times the map's typical rate, the root mean
    square singular value of J - I. A state is slow if its speed is under that rate times the
    spread of the starts. No search is known to be complete: see the result's `index_check`.
    """
    starts = doubles("starts", starts, "starts", "units")
    for name, value in (("tolerance", tolerance), ("slow", slow)):
        if not 0 < value < 1:
            raise InputError(f"{name} is {value!r}; pass a number between 0 and 1")
    system = System.of(step, starts[0])
    landscape = Landscape.around(system, starts, slow, tolerance)
    search = Search(landscape, starts.shape[1])
    search.run(starts)
    _search_between(search, budget=max(64, len(starts)))

    roots = search.roots
    minima = _distinct(search.minima, 0.05 * landscape.scale)
    points = [Point(root.state, root.speed, system) for root in roots]
    points += [Point(state, speed, system) for speed, state in minima]
    found = np.reshape([point.state for point in points], (-1, starts.shape[1]))
    manifolds = slow_manifolds(landscape, starts, found)
    hidden = set()
    for _, rows in manifolds:
        hidden.update(rows[rows >= len(roots)])
        hidden.update([row for row in rows if row < len(roots) and not roots[row].index][1:])
    indices = [root.index for root in roots]
    return FixedPoints(
        points=tuple(points[row] for row in range(len(roots)) if row not in hidden),
        slow=tuple(points[row] for row in range(len(roots), len(points)) if row not in hidden),
        manifolds=tuple(manifold for manifold, _ in manifolds),
        index_sum=sum(indices) if all(indices) else None,
    )


def _search_between(search: Search, budget: int) -> None:
    """Start again between neighbouring roots of equal index, where the other index is due.

    A network's own states keep near its attractors, and seldom lead to the saddles between them.
    """
    tried: set[tuple[int, int]] = set()
    while len(tried) < budget and len(search.roots) > 1:
        states = np.array([root.state for root in search.roots])
        indices = np.array([root.index for root in search.roots])
        pairs = set()
        for row in np.flatnonzero(indices):
            peers = np.flatnonzero(indices == indices[row])
            nearest = peers[cdist(states[[row]], states[peers])[0].argsort()[1:4]]
            pairs.update((min(row, peer), max(row, peer)) for peer in nearest)
        if not (fresh := sorted(pairs - tried)[: budget - len(tried)]):
            return
        tried.update(fresh)
        search.run(states[np.array(fresh)].mean(axis=1))


def _distinct(minima: list[tuple[float, Floats]], apart: float) -> list[tuple[float, Floats]]:
    if not minima:
        return []
    minima = sorted(minima, key=lambda minimum: minimum[0])
    states = np.array([state for _, state in minima])
    return [minima[row] for row in sorted(spread_out(states, len(states), apart=apart))]
