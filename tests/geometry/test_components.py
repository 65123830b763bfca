import numpy as np
import pytest
from sklearn.decomposition import PCA

from curricle import geometry
from curricle.base.errors import InputError


def cloud(samples, units, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(samples, units)) * 0.8 ** np.arange(units) + rng.normal(size=units)


@pytest.mark.parametrize("shape", [(300, 12), (12, 12), (10, 40)])
@pytest.mark.parametrize("offset", [0, 3, 1e6])
def test_pca_agrees_with_scikit_learn(shape, offset):
    states, others = cloud(*shape) + offset, cloud(*shape, seed=1) + offset
    ours, theirs = geometry.pca(states), PCA(svd_solver="full").fit(states)
    assert ours.variance == pytest.approx(theirs.explained_variance_, abs=1e-8)
    assert ours.explained == pytest.approx(theirs.explained_variance_ratio_, abs=1e-8)
    assert ours.axes == pytest.approx(theirs.components_[:3], abs=1e-7)
    assert ours.points == pytest.approx(theirs.transform(states)[:, :3], abs=1e-6)
    assert ours.project(others[None])[0] == pytest.approx(theirs.transform(others)[:, :3], abs=1e-6)


def test_the_type_and_layout_of_the_input_do_not_matter_and_it_is_left_alone():
    counts = np.random.default_rng(0).poisson(900, size=(50, 6))
    expected = PCA(3, svd_solver="full").fit_transform(counts)
    for states in (counts, counts.tolist(), counts.astype("f4", order="F"), counts.astype("f8")):
        assert geometry.pca(states).points == pytest.approx(expected)
        assert np.array_equal(states, counts)


@pytest.mark.parametrize(("dimensions", "units"), [(1, 5), (3, 5), (7, 200)])
def test_participation_ratio_counts_equally_used_dimensions(dimensions, units):
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(units, dimensions)))[0].T
    states = np.concatenate([axes, -axes]) + 2
    assert geometry.participation_ratio(states) == pytest.approx(dimensions)
    assert geometry.pca(states, components=1).participation_ratio == pytest.approx(dimensions)


def test_participation_ratio_of_unequal_variances():
    states = [[2, 0], [-2, 0], [0, 1], [0, -1]]
    assert geometry.participation_ratio(states) == pytest.approx(25 / 17)


def test_joint_pca_is_pca_of_the_pool():
    a, b = cloud(40, 6), cloud(70, 6, seed=1)[:, ::-1]
    joint, theirs = geometry.joint_pca({"a": a, "b": b}), PCA(3).fit(np.concatenate([a, b]))
    for name, states in {"a": a, "b": b}.items():
        points = theirs.transform(states)
        assert joint.points[name] == pytest.approx(points)
        assert joint.captured[name] == pytest.approx(points.var(0).sum() / states.var(0).sum())


@pytest.mark.parametrize(
    ("states", "message"),
    [
        (np.full((9, 4), 0.1), "constant"),
        (np.ones((1, 4)), "constant"),
        (np.where(np.eye(9, 4, -2), np.nan, 1), r"NaN or infinity, first at \[2, 0\]"),
        (cloud(9, 4) * 1e200, "too large"),
        (cloud(9, 4) * 1e-200, "too little"),
        (cloud(9, 4) * 1j, "real numbers"),
        (np.zeros((2, 9, 4)), r"shape \(samples, units\)"),
        (np.zeros((0, 4)), "non-empty"),
        ([[1, 2], [3]], "ragged"),
    ],
)
@pytest.mark.parametrize("analysis", [geometry.pca, geometry.participation_ratio])
def test_bad_states_are_refused(analysis, states, message):
    with pytest.raises(InputError, match=message):
        analysis(states)


def test_mismatches_are_refused():
    with pytest.raises(InputError, match="components=2 or fewer"):
        geometry.pca(cloud(9, 2))
    with pytest.raises(InputError, match="whole number"):
        geometry.pca(cloud(9, 4), components=0)
    with pytest.raises(InputError, match="4 units on the last axis"):
        geometry.pca(cloud(9, 4)).project(cloud(9, 5))
    with pytest.raises(InputError, match="same units"):
        geometry.joint_pca({"a": cloud(9, 4), "b": cloud(9, 5)})
