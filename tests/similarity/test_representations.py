import tracemalloc
from functools import partial
from itertools import permutations

import numpy as np
import pytest
from scipy import linalg, spatial
from sklearn.cross_decomposition import CCA
from sklearn.decomposition import PCA
from sklearn.preprocessing import KernelCenterer

from curricle import similarity
from curricle.base.errors import InputError

debiased_cka = partial(similarity.cka, debiased=True)
PAIRED = [similarity.cka, debiased_cka, similarity.procrustes_distance, similarity.svcca_similarity]
ON_AXES = [similarity.pc_similarity, similarity.subspace_overlap]
SHAPES = [(60, 8, 8), (60, 5, 11), (12, 30, 40), (12, 5, 40)]  # samples, x's units, y's units


def related(samples, *widths, seed=0):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=(samples, 3))
    return [
        shared @ rng.normal(size=(3, units)) + rng.normal(size=(samples, units)) + 1
        for units in widths
    ]


def orthogonal(units, rng):
    return np.linalg.qr(rng.normal(size=(units, units)))[0]


@pytest.mark.parametrize("shape", SHAPES)
def test_cka_is_the_cosine_of_centred_kernels(shape):
    x, y = related(*shape)
    kernels = [KernelCenterer().fit_transform(z @ z.T).ravel() for z in (x, y)]
    assert similarity.cka(x, y) == pytest.approx(1 - spatial.distance.cosine(*kernels))


@pytest.mark.parametrize("widths", [(3, 4), (9, 12), (3, 12)])
def test_debiased_cka_is_the_u_statistic(widths):
    x, y = related(7, *widths)
    i, j, q, r = np.array(list(permutations(range(7), 4))).T

    def hsic(a, b):
        a, b = a @ a.T, b @ b.T
        return np.mean(a[i, j] * (b[i, j] + b[q, r] - 2 * b[i, q]))

    assert debiased_cka(x, y) == pytest.approx(hsic(x, y) / np.sqrt(hsic(x, x) * hsic(y, y)))


def test_only_debiased_cka_reads_zero_on_unrelated_data_with_few_samples():
    pairs = np.random.default_rng(0).normal(size=(20, 2, 200, 50))
    assert np.mean([similarity.cka(*pair) for pair in pairs]) == pytest.approx(0.2, abs=0.01)
    assert np.mean([debiased_cka(*pair) for pair in pairs]) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("shape", SHAPES)
def test_procrustes_distance_agrees_with_scipy(shape):
    x, y = related(*shape)
    padded = np.pad(x, ((0, 0), (0, shape[2] - shape[1])))
    a, b = (z / np.linalg.norm(z) for z in (padded - padded.mean(0), y - y.mean(0)))
    found = similarity.procrustes_distance(x, y)
    assert found == pytest.approx(np.linalg.norm(a @ linalg.orthogonal_procrustes(a, b)[0] - b))
    assert 1 - (1 - found**2 / 2) ** 2 == pytest.approx(spatial.procrustes(padded, y)[2])


def test_alignment_agrees_with_scipy_and_carries_over_to_other_states():
    x, y = related(60, 8, 8)
    expected = linalg.orthogonal_procrustes(x - x.mean(0), y - y.mean(0))[0]
    assert similarity.procrustes_alignment(x, y).rotation == pytest.approx(expected)
    turn, others = orthogonal(8, np.random.default_rng(0)), y.reshape(6, 10, 8)
    aligned = similarity.procrustes_alignment(x, x @ turn + 4).apply(others)
    assert aligned == pytest.approx(others @ turn + 4)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("variance", [0.7, 0.99])
def test_svcca_is_the_mean_cosine_of_scipys_principal_angles(shape, variance):
    x, y = related(*shape)
    scores = [PCA(variance, svd_solver="full").fit_transform(z) for z in (x, y)]
    expected = np.cos(linalg.subspace_angles(*scores)).mean()
    assert similarity.svcca_similarity(x, y, variance=variance) == pytest.approx(expected)


def test_svcca_of_all_the_variance_is_scikit_learns_cca_even_with_a_repeated_unit():
    x, y = related(80, 3, 4)
    a, b = CCA(3, tol=1e-14, max_iter=5000).fit_transform(x, y)
    expected = np.diag(np.corrcoef(a.T, b.T), k=3).mean()
    found = similarity.svcca_similarity(x[:, [0, 1, 2, 2]], y, variance=1)
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("samples", "units"), [(60, 8), (12, 30)])
def test_axis_measures_agree_with_scikit_learn_and_scipy(samples, units):
    x, y = related(samples, units, units)
    y = y[:-2]
    u, v = (PCA(3, svd_solver="full").fit(z).components_ for z in (x, y))
    assert similarity.pc_similarity(x, y) == pytest.approx(abs(np.sum(u * v, axis=1)).mean())
    overlap = np.mean(np.cos(linalg.subspace_angles(u.T, v.T)) ** 2)
    assert similarity.subspace_overlap(x, y) == pytest.approx(overlap)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("measure", PAIRED + ON_AXES)
def test_symmetry_and_invariance_to_rotation_scale_shift_and_sample_order(measure, seed):
    rng = np.random.default_rng(seed)
    samples, units = rng.integers(8, 30, size=2)
    x, y = related(samples, units, units, seed=seed)
    order, scale, turn = rng.permutation(samples), 10 ** rng.uniform(-9, 9), orthogonal(units, rng)
    y_turn = turn if measure in ON_AXES else orthogonal(units, rng)
    moved = measure(scale * (x[order] @ turn + 10.0 ** rng.integers(6)), y[order] @ y_turn)
    assert moved == pytest.approx(measure(x, y), abs=1e-7)
    assert measure(y, x) == pytest.approx(measure(x, y))
    same = 0 if measure is similarity.procrustes_distance else 1
    assert measure(x, x) == pytest.approx(same, abs=1e-6)


@pytest.mark.parametrize("measure", PAIRED + ON_AXES)
@pytest.mark.parametrize("shape", [(100_000, 4), (5, 100_000)])
def test_no_square_matrix_of_the_long_side_is_built(measure, shape):
    x, y = related(shape[0], shape[1], shape[1])
    tracemalloc.start()
    try:
        measure(x, y)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 8 * x.nbytes  # a square one would take 20,000 times as much


@pytest.mark.parametrize("measure", [*PAIRED, *ON_AXES, similarity.procrustes_alignment])
def test_constant_nan_and_mismatched_input_is_refused(measure):
    x, y = related(20, 5, 5)
    mismatched = (y[:, :4], "4, so their axes") if measure in ON_AXES else (y[:19], "20 samples")
    for bad, message in [
        (np.full_like(y, 0.1), "is constant"),
        (np.tile(y[0], (20, 1)).astype(np.float32), "is constant"),
        (np.where(y > 3, np.nan, y), "NaN"),
        (np.where(y > 3, np.inf, y), "infinity"),
        (y[:, 0], r"\(samples, units\)"),
        mismatched,
    ]:
        with pytest.raises(InputError, match=message):
            measure(x, bad)


def test_what_the_data_cannot_define_is_refused():
    x, y = related(20, 5, 5)
    with pytest.raises(InputError, match="only 2 axes"):
        similarity.subspace_overlap(x, (y[:, :2] @ x[:2]).astype(np.float32))
    with pytest.raises(InputError, match="4 or more"):
        debiased_cka(x[:3], y[:3])
    with pytest.raises(InputError, match="y has no structure"):
        debiased_cka(x, np.eye(20))
    with pytest.raises(InputError, match="at most 1"):
        similarity.svcca_similarity(x, y, variance=99)
