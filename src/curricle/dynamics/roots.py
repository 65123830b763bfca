"""The roots found so far, whose factorisations settle most later starts."""

import numpy as np

from curricle.base.arrays import Floats
from curricle.dynamics.descent import Landscape, length

_INVERSE_BYTES = 2**28
_BROYDEN_STEPS = 12


class Roots:
    """Distinct fixed points, in order of discovery."""

    def __init__(self, landscape: Landscape, units: int) -> None:
        self._landscape = landscape
        self.states: Floats = np.empty((0, units))
        self.speeds: list[float] = []
        self.indices: list[int] = []  # sign det(I - J), or 0 if that is singular
        self._anchors: Floats = np.empty((0, units))  # the roots whose inverse of J - I is kept
        self._inverses: list[np.ndarray] = []
        self._errors: list[float] = []  # how far each anchor may be from the exact root

    @property
    def shared(self) -> int:
        """How many factorisations there are to share."""
        return len(self._inverses)

    @property
    def index_sum(self) -> int | None:
        return sum(self.indices) if all(self.indices) else None

    def add(self, state: Floats, speed: float) -> None:
        """Keep a root, unless its residual cannot tell it from a known one."""
        landscape = self._landscape
        slope = landscape.slope(state)
        singular = not np.isfinite(slope).all() or landscape.is_flat(slope, 1e-5 * landscape.rate)
        error = 1e-3 * landscape.scale
        if not singular:
            inverse = np.linalg.inv(slope)
            error = 4 * float(np.linalg.norm(inverse)) * max(speed, landscape.tolerance)
        if np.any(length(self.states - state) <= error):
            return
        self.states = np.vstack([self.states, state])
        self.speeds.append(speed)
        self.indices.append(0 if singular else int(np.linalg.slogdet(-slope).sign))
        if not singular and self.shared * slope.nbytes < _INVERSE_BYTES:
            self._anchors = np.vstack([self._anchors, state])
            self._inverses.append(inverse)
            self._errors.append(error)

    def explain(self, states: Floats, velocities: Floats) -> np.ndarray:
        """Whether a Newton move with the nearest root's Jacobian all but reaches that root.

        Near any other root the move is almost nil, so no other is mistaken for a known one.
        """
        if not self.shared:
            return np.zeros(len(states), dtype=bool)
        nearest = self._nearest(states)
        offsets = states - self._anchors[nearest]
        missed_by = length(offsets - self._solve(nearest, velocities))
        return missed_by <= 0.2 * length(offsets) + np.take(self._errors, nearest)

    def softest_direction(self, anchor: int) -> tuple[Floats, Floats]:
        """A factorised root, and the unit direction from it in which the speed grows least."""
        inverse = self._inverses[anchor]
        direction = inverse[:, length(inverse.T).argmax()]
        for _ in range(8):
            direction = inverse @ (inverse.T @ direction)
            direction /= length(direction)
        return self._anchors[anchor], direction

    def gather(self, states: Floats, velocities: Floats, rows: np.ndarray) -> np.ndarray:
        """Move `rows` downhill together, in place, and return those that reach a known root.

        This is Broyden's method from the nearest root's inverse Jacobian H. Each step multiplies
        H by (I + u s'), so a start costs a few vectors and no factorisation of its own.
        """
        here, velocity = states[rows], velocities[rows]
        owners = self._nearest(here)
        newton = self._solve(owners, velocity)
        updates: list[tuple[Floats, Floats]] = []
        trust: Floats = np.full(len(rows), self._landscape.scale)
        arrived = []
        for _ in range(_BROYDEN_STEPS):
            move = newton * -np.minimum(1, trust / length(newton))[:, None]
            trial = self._landscape.system.velocity(here + move)
            after = self._solve(owners, trial)
            for u, s in updates:
                after += u * np.vecdot(s, after)[:, None]
            change = after - newton
            u = (move - change) / np.vecdot(move, change)[:, None]
            updates.append((u, move))
            better = length(trial) < length(velocity)
            here[better] += move[better]
            velocity[better], newton[better] = trial[better], after[better]
            newton += u * np.vecdot(move, newton)[:, None]
            trust = np.where(better, trust, 0.5 * length(move))
            states[rows], velocities[rows] = here, velocity
            done = self.explain(here, velocity)
            arrived.append(rows[done])
            if not (going := ~done & np.isfinite(length(newton))).any():
                break
            rows, here, velocity, owners, newton, trust = (
                part[going] for part in (rows, here, velocity, owners, newton, trust)
            )
            updates = [(u[going], s[going]) for u, s in updates]
        return np.concatenate(arrived)

    def _nearest(self, states: Floats) -> np.ndarray:
        return np.argmin(length(self._anchors) ** 2 - 2 * states @ self._anchors.T, axis=1)

    def _solve(self, owners: np.ndarray, velocities: Floats) -> Floats:
        solved = np.empty_like(velocities)
        for owner in set(owners.tolist()):
            rows = owners == owner
            solved[rows] = velocities[rows] @ self._inverses[owner].T
        return solved
