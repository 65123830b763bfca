"""Many descents for the price of a few: starts share factorisations, and merge as they meet."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise

import numpy as np

from curricle.base.arrays import Floats
from curricle.dynamics.descent import Landscape, length, spread_out
from curricle.dynamics.roots import Roots
from curricle.dynamics.system import CHUNK

_MAX_ITERATIONS = 200
_PATIENCE = 32
_BATCH = 512
_FORWARD_STEPS = 32
_PROBES = (-2.0, -1.0, -0.5, 0.5, 1.0, 2.0)  # in units of the starts' spread
_TRAIL = 1024  # the latest states of earlier descents that are remembered


class Search:
    """The roots, and the slow minima of the speed, that a set of starts leads to."""

    def __init__(self, landscape: Landscape, starts: Floats) -> None:
        self._landscape = landscape
        self.roots = Roots(landscape, starts.shape[1])
        self.minima: list[tuple[float, Floats]] = []
        self._trail = np.zeros((2, _TRAIL, starts.shape[1]))  # states and velocities
        self._offsets = np.zeros(_TRAIL)  # |state|^2 - reach^2
        self._laid = 0
        self._tried: set[frozenset[np.intp]] = set()
        self._probed = 0
        self._guesses: list[Floats] = []  # starts of the search's own
        self._budget = max(256, 2 * len(starts))
        crowd = self._scout(starts)
        self._sharing = len(crowd) > 0
        self._run(self._run_forward(starts[:: -(-len(starts) // CHUNK)]))
        self._explore()
        for first in range(0, len(crowd), _BATCH):
            self._run(crowd[first : first + _BATCH])
        self._explore()
        # While a root is known to be missing, every start is worth a descent of its own.
        for state in chain(crowd, self._guesses):
            if self.roots.index_sum in (1, None):
                break
            self._follow(state, landscape.system.velocity(state))

    def _scout(self, starts: Floats) -> Floats:
        """Descend from starts one by one until they stop finding roots, and return the rest.

        Shared factorisations favour the roots that are known, so those must be most of them.
        """
        far_flung = spread_out(starts, _PATIENCE)
        others = np.delete(np.arange(len(starts)), far_flung)
        starts = starts[[*far_flung, *np.random.default_rng(0).permutation(others)]]
        last_find = 0
        for number, state in enumerate(starts):
            known = len(self.roots.states)
            if number - last_find > max(_PATIENCE, 4 * known):
                return starts[number:]
            self._follow(state, self._landscape.system.velocity(state))
            if len(self.roots.states) > known:
                last_find = number
        return starts[:0]

    def _run_forward(self, states: Floats) -> Floats:
        """Where the map itself takes `states`: a descent can miss an attractor that it reaches."""
        for _ in range(_FORWARD_STEPS):
            later = states + self._landscape.system.velocity(states)
            states = np.where(np.isfinite(length(later))[:, None], later, states)
        return states

    def _run(self, states: Floats) -> None:
        velocities = self._landscape.system.velocity(states)
        pending = np.ones(len(states), dtype=bool)
        shared = 0
        for start in range(len(states)):
            if self._sharing and pending[start] and self.roots.shared > 1.5 * shared:
                shared = self.roots.shared
                pending[self.roots.gather(states, velocities, np.flatnonzero(pending))] = False
            if pending[start]:
                pending[start] = False
                self._follow(states[start], velocities[start])

    def _explore(self) -> None:
        """Start again where the roots found suggest others, for as long as the budget lasts.

        A network's own states keep near its attractors, and seldom lead to the saddles.
        """
        while True:
            room = min(_BATCH, self._budget - len(self._guesses))
            if not (fresh := list(islice(chain(self._between(), self._beyond()), room))):
                return
            self._guesses += fresh
            self._run(np.array(fresh))

    def _between(self) -> Iterator[Floats]:
        """Each root's mirror image, and the midpoints to its neighbours of equal index."""
        states, indices = self.roots.states, np.array(self.roots.indices)
        for row in np.flatnonzero(indices):
            if (alone := frozenset([row])) not in self._tried:
                self._tried.add(alone)
                yield -states[row]  # a tanh network with little bias is almost odd
            peers = np.flatnonzero(indices == indices[row])
            for peer in peers[length(states[peers] - states[row]).argsort()[1:4]]:
                if (pair := frozenset((row, peer))) not in self._tried:
                    self._tried.add(pair)
                    yield (states[row] + states[peer]) / 2

    def _beyond(self) -> Iterator[Floats]:
        """Along each root's softest direction, where a bifurcation would have left its partners."""
        while self._probed < self.roots.shared:
            root, direction = self.roots.softest_direction(self._probed)
            self._probed += 1
            yield from root + np.outer(_PROBES, self._landscape.scale * direction)

    def _follow(self, state: Floats, velocity: Floats) -> None:
        landscape, path = self._landscape, []
        descent = islice(landscape.descend(state, velocity), _MAX_ITERATIONS)
        for here, flow in chain([(state, velocity)], descent):
            path.append((here, flow))
            if self._meets_trail(here, flow) or self.roots.explain(here[None], flow[None])[0]:
                break
        else:
            speed = float(length(flow))
            if landscape.is_fixed(here, flow):
                self.roots.add(here, speed)
            elif speed < landscape.slow_speed and len(path) <= _MAX_ITERATIONS:
                self.minima.append((speed, here))
        for (here, flow), (after, _) in pairwise(path):
            reach = min(0.5 * length(after - here), 0.1 * landscape.scale)
            slot = self._laid % _TRAIL
            self._trail[:, slot], self._offsets[slot] = (here, flow), here @ here - reach**2
            self._laid += 1

    def _meets_trail(self, state: Floats, velocity: Floats) -> bool:
        """Whether an earlier descent passed within half a stride, at much the same velocity."""
        states, velocities = self._trail[:, : self._laid]
        near = self._offsets[: self._laid] - 2 * (states @ state) < -(state @ state)
        return bool(np.any(length(velocities[near] - velocity) < 0.5 * length(velocity)))
