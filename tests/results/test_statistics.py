import numpy as np
import pytest
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st

from curricle import stats


def test_paired_ratio_is_the_paired_t_test_on_logs():
    above, below = np.random.default_rng(0).lognormal(size=(2, 7))
    expected = scipy.stats.ttest_rel(np.log(above), np.log(below))
    found = stats.paired_ratio(above, below)
    assert found.value == pytest.approx(scipy.stats.gmean(above / below))
    assert found.p_value == pytest.approx(expected.pvalue)
    assert (found.low, found.high) == pytest.approx(np.exp(expected.confidence_interval()))


def test_five_seeds_of_whole_epochs_cover_the_true_speedup():
    rng = np.random.default_rng(1)
    seed_effect = rng.lognormal(0, 0.3, (4000, 5))
    solo, other = (np.ceil(c * seed_effect * rng.lognormal(0, 0.1, (4000, 5))) for c in (150, 100))
    found = [stats.paired_ratio(*pair) for pair in zip(solo, other, strict=True)]
    assert 0.94 < np.mean([each.low < 1.5 < each.high for each in found]) < 0.96


def test_ties_and_single_seeds_claim_no_certainty():
    assert stats.paired_ratio([21] * 3, [12] * 3).p_value == 0.25
    assert np.isnan(stats.paired_ratio([21], [12])[1:]).all()
    assert np.isnan(stats.paired_ratio([21] * 5, [12] * 5)[1:3]).all()
    assert stats.paired_ratio([21] * 6, [12] * 6).low == pytest.approx(1.75)


def test_holm_on_a_worked_example():
    corrected = stats.holm([0.01, np.nan, 0.04, 0.03, 0.005])
    np.testing.assert_allclose(corrected, [0.03, np.nan, 0.06, 0.06, 0.02])


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_lies_between_no_correction_and_bonferroni(p_values):
    corrected = stats.holm(p_values)
    assert (p_values <= corrected).all()
    assert (corrected <= np.multiply(p_values, len(p_values))).all()


@pytest.mark.parametrize("hits", [0, 1, 14, 25])
def test_share_interval_is_clopper_pearson(hits):
    expected = scipy.stats.binomtest(hits, 25).proportion_ci()
    assert stats.share_interval(hits, 25)[:3] == pytest.approx((hits / 25, *expected))
