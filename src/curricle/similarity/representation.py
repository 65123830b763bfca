"""One set of states, with what the measures need from it computed at most once."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from curricle.base.arrays import Centred, Floats


class Representation(Centred):
    """States (samples, units), prepared for comparison with any number of others."""

    @cached_property
    def kernel_diagonal(self) -> Floats:
        """The diagonal of XX' / |X|^2."""
        squares = np.vecdot(self.data, self.data) - 2 * (self.data @ self.offset)
        return (squares + self.offset @ self.offset) / self.total

    @property
    def narrow(self) -> Centred:
        """The same states in no more coordinates than samples, so products with them stay small."""
        return self._in_own_span if self.is_wide else self

    @cached_property
    def _in_own_span(self) -> Centred:
        squares, vectors = np.linalg.eigh(self.gram)
        return Centred(self.name, vectors * np.sqrt(np.where(squares > 1e-15, squares, 0.0)))


States = ArrayLike | Representation


def represent(name: str, states: States) -> Representation:
    """Prepare `states`, unless that has been done."""
    return states if isinstance(states, Representation) else Representation(name, states)
