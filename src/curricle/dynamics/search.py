"""Many descents for the price of a few: starts share factorisations, and merge as they meet."""

from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from curricle.base.arrays import Floats
from curricle.dynamics.descent import Landscape, length

_MAX_ITERATIONS = 200
_TRAIL = 2048  # the latest states of earlier descents that are remembered
_INVERSE_BYTES = 2**28


@dataclass(frozen=True, eq=False)
class Root:
    state: Floats
    speed: float
    index: int  # sign det(I - J), or 0 if that is singular
    inverse: Floats | None  # of J - I, while there is room for it

    def explains(self, states: Floats, moves: Floats) -> np.ndarray:
        """Whether Newton moves made with this root's Jacobian all but reach it.

        Near any other root the move is almost nil, so no other root is mistaken for this one.
        """
        return length(states + moves - self.state) <= 0.2 * length(states - self.state)


class Search:
    """The roots and the minima of the speed reached from the starts so far."""

    def __init__(self, landscape: Landscape, units: int) -> None:
        self.landscape = landscape
        self.roots: list[Root] = []
        self.minima: list[tuple[float, Floats]] = []
        self._places = np.empty((0, units))  # the roots' states
        self._trail = np.zeros((2, _TRAIL, units))  # states and velocities
        self._offsets = np.full(_TRAIL, np.inf)  # |state|^2 - reach^2
        self._laid = 0

    def run(self, starts: Floats) -> None:
        """Descend from every start that no known root accounts for."""
        states, velocities = starts.copy(), self.landscape.system.velocity(starts)
        pending = np.isfinite(velocities).all(axis=1)
        nearest = np.full(len(states), np.inf)
        swept = 0
        for start in range(len(states)):
            for root in self.roots[swept:]:
                distance = length(states - root.state)
                rows = np.flatnonzero(pending & (distance < nearest))
                nearest[rows] = distance[rows]
                pending[self._gather(root, states, velocities, rows)] = False
            swept = len(self.roots)
            if pending[start]:
                pending[start] = False
                self._follow(states[start], velocities[start])

    def _gather(
        self, root: Root, states: Floats, velocities: Floats, rows: np.ndarray
    ) -> np.ndarray:
        """The rows that Newton's method, with the root's Jacobian for all, brings to the root."""
        arrived = [rows[:0]]
        here, velocity = states[rows], velocities[rows]
        while root.inverse is not None and len(rows):
            moves = -velocity @ root.inverse.T
            done = root.explains(here, moves)
            arrived.append(rows[done])
            closer = length(here + moves - root.state) < 0.8 * length(here - root.state)
            going = closer & ~done
            rows, here = rows[going], (here + moves)[going]
            velocity = self.landscape.system.velocity(here) if len(rows) else here
        return np.concatenate(arrived)

    def _follow(self, state: Floats, velocity: Floats) -> None:
        path: list[tuple[Floats, Floats]] = []
        descent = islice(self.landscape.descend(state, velocity), _MAX_ITERATIONS)
        for visit in chain([(state, velocity)], descent):
            path.append(visit)
            if self._is_known(*visit):
                break
        else:
            self._record(*path[-1], settled=len(path) <= _MAX_ITERATIONS)
        for (here, velocity), (after, _) in zip(path, path[1:], strict=False):
            reach = min(0.5 * length(after - here), 0.1 * self.landscape.scale)
            slot = self._laid % _TRAIL
            self._trail[:, slot], self._offsets[slot] = (here, velocity), here @ here - reach**2
            self._laid += 1

    def _is_known(self, state: Floats, velocity: Floats) -> bool:
        """Whether a descent has met an earlier one, or is as good as at a known root."""
        if self.roots:
            root = self.roots[length(self._places - state).argmin()]
            if root.inverse is not None and root.explains(state, -root.inverse @ velocity):
                return True
        states, velocities = self._trail[:, : self._laid]
        near = self._offsets[: self._laid] - 2 * (states @ state) < -(state @ state)
        return bool(np.any(length(velocities[near] - velocity) < 0.5 * length(velocity)))

    def _record(self, state: Floats, velocity: Floats, *, settled: bool) -> None:
        landscape, speed = self.landscape, float(length(velocity))
        if not landscape.is_fixed(state, velocity):
            if settled and speed < landscape.slow_speed:
                self.minima.append((speed, state))
            return
        slope = landscape.slope(state)
        # Where J - I is all but singular, a small residual leaves the root's place open.
        singular = landscape.is_flat(slope, 1e-5 * landscape.rate)
        inverse = None if singular else np.linalg.inv(slope)
        error = 1e-3 * landscape.scale
        if inverse is not None:
            error = 4 * np.linalg.norm(inverse) * max(speed, landscape.tolerance)
        if self.roots and length(self._places - state).min() <= error:
            return
        index = 0 if singular else int(np.linalg.slogdet(-slope).sign)
        has_room = len(self.roots) * slope.nbytes < _INVERSE_BYTES
        self.roots.append(Root(state.copy(), speed, index, inverse if has_room else None))
        self._places = np.vstack([self._places, state])
