from itertools import combinations

import numpy as np
import pytest

from curricle import similarity
from curricle.base.errors import InputError

OPTIONS = {
    similarity.cka: {"debiased": True},
    similarity.pc_similarity: {"components": 2},
    similarity.subspace_overlap: {"components": 2},
    similarity.svcca_similarity: {"variance": 0.8},
    similarity.procrustes_distance: {},
    similarity.dynamics_distance: {"modes": 3},
    similarity.trajectory_distances: {},
}
ON_TRIALS = (similarity.dynamics_distance, similarity.trajectory_distances)


def population(measure, seed=0):
    """Members along a path, so that the triangle inequality is nearly tight."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, 5, 12, 4))
    members = [a + weight * b.cumsum(axis=1) for weight in rng.uniform(0, 1, size=7)]
    return members if measure in ON_TRIALS else [member.reshape(-1, 4) for member in members]


@pytest.mark.parametrize("measure", OPTIONS)
def test_all_pairs_equal_single_calls_and_the_name_tells_what_the_same_scores(measure):
    members = population(measure)

    def single(x, y):
        value = measure(x, y, **OPTIONS[measure])
        return value.mean if measure is similarity.trajectory_distances else value

    found = similarity.pairwise(
        dict(zip("abcdefg", members, strict=True)), measure, **OPTIONS[measure]
    )
    expected = np.array([[single(x, y) for y in members] for x in members])
    assert found.values == pytest.approx(expected, abs=1e-6)
    assert found.pairs == pytest.approx([single(*pair) for pair in combinations(members, 2)])
    assert found.labels == tuple("abcdefg")
    assert found.is_distance == ("distance" in found.measure) == (expected[0, 0] < 0.5)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("measure", [similarity.procrustes_distance, *ON_TRIALS])
def test_every_distance_obeys_the_triangle_inequality(measure, seed):
    d = similarity.pairwise(population(measure, seed), measure, **OPTIONS[measure]).values
    assert (d[:, None, :] <= d[:, :, None] + d[None, :, :] + 1e-9).all()


def test_errors_name_the_member():
    x, y, *_ = population(similarity.cka)
    with pytest.raises(InputError, match="member 'dead' is constant"):
        similarity.pairwise({"fine": x, "dead": 0 * y})
    with pytest.raises(InputError, match="member 1 59"):
        similarity.pairwise([x, y[1:]])
    with pytest.raises(InputError, match="two members"):
        similarity.pairwise([x])
    with pytest.raises(InputError, match="not a measure"):
        similarity.pairwise([x, y], "cka")
