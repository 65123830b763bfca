"""What orbits settle on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from curricle.base.arrays import Floats
from curricle.dynamics.points import MARGIN, Complexes

Kind = Literal["fixed point", "periodic orbit", "invariant circle", "chaos", "undecided"]


@dataclass(frozen=True, eq=False, repr=False)
class Attractor:
    """Where an orbit ends up. What does not apply to its kind is None."""

    kind: Kind
    states: Floats  # (steps, units) in order of time: one period, or the orbit's last stretch
    period: int | None = None  # in steps
    multipliers: Complexes | None = None  # over one period, largest modulus first
    rotation_number: float | None = None  # turns per step, from 0 to 1/2
    exponent: float | None = None  # the largest Lyapunov exponent, per step
    reason: str | None = None  # why it is undecided
    unbounded: bool = False  # undecided because the state grew without limit

    @property
    def stability(self) -> Literal["stable", "marginal", "unstable"] | None:
        """By the largest multiplier. Only a start on its stable set reaches an unstable orbit."""
        if self.multipliers is None:
            return None
        excess = abs(self.multipliers[0]) - 1
        return "marginal" if abs(excess) <= MARGIN else "stable" if excess < 0 else "unstable"

    def __str__(self) -> str:
        match self.kind:
            case "fixed point":
                return f"{self.stability} fixed point"
            case "periodic orbit":
                return f"{self.stability} orbit of period {self.period}"
            case "invariant circle":
                assert self.rotation_number
                return f"invariant circle, one turn in {1 / self.rotation_number:.4g} steps"
            case "chaos":
                return f"chaos, exponent {self.exponent:.3g} per step"
        return f"undecided: {self.reason}"

    def __repr__(self) -> str:
        return f"<Attractor: {self}>"


@dataclass(frozen=True, eq=False)
class Attractors(Sequence[Attractor]):
    """The distinct attractors reached from many starts, as a sequence, most often reached first."""

    attractors: tuple[Attractor, ...]
    labels: NDArray[np.intp]  # (starts,), the attractor that each start reached

    def __len__(self) -> int:
        return len(self.attractors)

    def __getitem__(self, index: Any) -> Any:
        return self.attractors[index]

    @property
    def shares(self) -> Floats:
        """The share of the starts that reached each attractor."""
        return np.bincount(self.labels) / len(self.labels)
