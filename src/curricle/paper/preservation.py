"""Fig. 6's comparisons: how much of the counting network's geometry survives integration."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curricle import similarity
from curricle.analysis.subject import Row, Subject
from curricle.base.errors import InputError
from curricle.networks import Network

SAME_RUN, OTHER_SEED = "same run", "two seeds"
ALIGNED, UNTRAINED = "aligned seed", "before counting"


class _Activity(NamedTuple):
    noisy: NDArray[Any]  # (samples, units)
    noiseless: NDArray[Any]  # (signs, steps, units)

    @classmethod
    def of(cls, network: Network, subject: Subject) -> _Activity:
        task = type(subject.task)(**subject.task.given() | {"sigma": 0.0})
        quiet = network.simulate(task, sequences=16, steps=subject.lesson.steps)
        sign, time = quiet.labels["sign"], quiet.labels["time"]
        means = [
            [
                quiet.rates[quiet.settled & (sign == s) & (time == t)].mean(0)
                for t in np.unique(time)
            ]
            for s in (-1, 1)
        ]
        return cls(subject.simulate(network).rates[subject.settled].astype(float), np.array(means))

    def aligned_to(self, other: _Activity) -> _Activity:
        return _Activity(*map(similarity.procrustes_alignment(self.noisy, other.noisy).apply, self))


def _compare(first: _Activity, second: _Activity) -> Row:
    distances = similarity.trajectory_distances(first.noiseless, second.noiseless)
    row: Row = {"mean_distance": distances.mean, "between_means": distances.between_means}
    row |= {f"step_{time}": value for time, value in enumerate(distances.per_step)}
    for measure in (similarity.pc_similarity, similarity.subspace_overlap, similarity.cka):
        row[measure.__name__] = np.nan
        with suppress(InputError):  # an untrained network's activity may have no third PC
            row[measure.__name__] = measure(first.noisy, second.noisy)
    return row


def comparisons(pair: Sequence[Subject]) -> Iterator[Row]:
    """Four comparisons for each of two seeds of Count6, then Integrate6."""
    stages = [
        [_Activity.of(network, one) for network in (one.before(0), one.before(), one.network)]
        for one in pair
    ]
    for subject, (initial, counted, final), other in zip(pair, stages, stages[::-1], strict=True):
        for name, first, second in (
            (SAME_RUN, counted, final),
            (OTHER_SEED, other[2], final),
            (ALIGNED, other[1].aligned_to(counted), final),
            (UNTRAINED, initial, counted),
        ):
            yield {"seed": subject.seed, "comparison": name, **_compare(first, second)}
