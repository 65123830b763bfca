"""Fixed points, slow points and slow manifolds of a map."""

import numpy as np
from numpy.typing import ArrayLike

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
    search = Search(landscape, starts)
    roots, minima = search.roots, _distinct(search.minima, 0.05 * landscape.scale)
    fixed = [Point(*root, system) for root in zip(roots.states, roots.speeds, strict=True)]
    slowest = [Point(state, speed, system) for speed, state in minima]
    points = fixed + slowest
    found = np.reshape([point.state for point in points], (-1, starts.shape[1]))
    manifolds = slow_manifolds(landscape, starts, found)
    # A manifold stands for its slow points, and one of its non-isolated roots for the others.
    merged: set[Point] = set()
    for _, rows in manifolds:
        merged.update(points[row] for row in rows if row >= len(fixed))
        continuum = [points[row] for row in rows if row < len(fixed) and not roots.indices[row]]
        merged.update(continuum[1:])
    return FixedPoints(
        points=tuple(point for point in fixed if point not in merged),
        slow=tuple(point for point in slowest if point not in merged),
        manifolds=tuple(manifold for manifold, _ in manifolds),
        index_sum=roots.index_sum,
    )


def _distinct(minima: list[tuple[float, Floats]], apart: float) -> list[tuple[float, Floats]]:
    if not minima:
        return []
    minima = sorted(minima, key=lambda minimum: minimum[0])
    states = np.array([state for _, state in minima])
    return [minima[row] for row in sorted(spread_out(states, len(states), apart=apart))]
