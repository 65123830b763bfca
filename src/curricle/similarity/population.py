"""One measure between all pairs of a population."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from curricle.base.arrays import Floats
from curricle.base.errors import InputError
from curricle.similarity import operators, trajectories
from curricle.similarity.representation import Representation
from curricle.similarity.shape import cka, procrustes_distance, svcca_similarity
from curricle.similarity.subspaces import pc_similarity, subspace_overlap

_ON_STATES = (cka, pc_similarity, procrustes_distance, subspace_overlap, svcca_similarity)


@dataclass(frozen=True, eq=False)
class Pairwise:
    """A symmetric matrix of one measure."""

    values: Floats  # (members, members)
    labels: tuple[str, ...]
    measure: str
    is_distance: bool

    @property
    def pairs(self) -> Floats:
        """The value for each distinct pair, in the order of SciPy's condensed distances."""
        return self.values[np.triu_indices(len(self.values), k=1)]


def pairwise(
    members: Mapping[Any, ArrayLike] | Iterable[ArrayLike],
    measure: Callable[..., Any] = cka,
    **options: Any,
) -> Pairwise:
    """`measure(a, b, **options)` for all pairs, checking and decomposing each member only once.

    `measure` is any in this package; `trajectory_distances` gives its mean. A mapping's keys
    become the labels.
    """
    named = dict(members if isinstance(members, Mapping) else enumerate(members))
    if len(named) < 2:
        raise InputError(f"a population of {len(named)} has no pairs; pass two members or more")
    prepare, compare = _stages(measure, options)
    prepared = [prepare(f"member {label!r}", member) for label, member in named.items()]
    is_distance = "distance" in measure.__name__
    values = np.zeros((len(named), len(named))) if is_distance else np.eye(len(named))
    for i, j in combinations(range(len(named)), 2):
        values[i, j] = values[j, i] = compare(prepared[i], prepared[j])
    return Pairwise(values, tuple(map(str, named)), measure.__name__, is_distance)


def _stages(
    measure: Callable[..., Any], options: dict[str, Any]
) -> tuple[Callable[[str, ArrayLike], Any], Callable[[Any, Any], float]]:
    """The part of a measure that concerns one member, and the part that needs both."""
    if measure in _ON_STATES:
        return Representation, partial(measure, **options)
    if measure is operators.dynamics_distance:
        return partial(operators.fit, **options), operators.between
    if measure is trajectories.trajectory_distances:
        return trajectories.trajectories, lambda a, b: trajectories.between(a, b, **options).mean
    raise InputError(
        f"{measure!r} is not a measure of curricle.similarity; pass one such as similarity.cka, "
        "with its options as keywords"
    )
