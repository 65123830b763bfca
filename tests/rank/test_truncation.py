import numpy as np
import pytest
from scipy.linalg import svdvals
from sklearn.decomposition import TruncatedSVD

from curricle import plot, rank
from curricle.base.errors import InputError

SHAPES = {
    "recurrent": (30, 30),
    "gru": (90, 30),
    "lstm": (120, 30),
    "input": (30, 4),
    "readout": (4, 30),
}


def planted(shape, k, seed=0, dtype=np.float64):
    rng = np.random.default_rng(seed)
    before = rng.normal(size=shape)
    after = before + 0.1 * rng.normal(size=(shape[0], k)) @ rng.normal(size=(k, shape[1]))
    before, after = before.astype(dtype), after.astype(dtype)
    return before, after, lambda weights: np.sum((weights - after) ** 2)


def scripted(losses):
    """A change whose truncation to rank k has `losses[k]`, and the ranks that get tried."""
    after, tried = np.diag(np.arange(len(losses) - 1, 0.0, -1)), []

    def loss(weights):
        tried.append(np.linalg.matrix_rank(weights))
        return losses[tried[-1]]

    return (0 * after, after, loss), tried


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("weights", SHAPES)
def test_a_planted_rank_three_change_has_minimum_rank_three(weights, dtype):
    case = planted(SHAPES[weights], 3, dtype=dtype)
    curve = rank.rank_curve(*case)
    assert rank.minimum_rank(*case) == curve.rank == 3
    assert len(curve.losses) == min(SHAPES[weights]) + 1
    assert rank.truncate(*case[:2], rank=3).dtype == dtype


def test_a_planted_change_is_found_from_a_networks_outputs_beneath_small_full_rank_drift():
    rng = np.random.default_rng(1)
    before, after, _ = planted((30, 30), 3)
    teacher, after = after, after + 1e-3 * rng.normal(size=(30, 30))
    drive = rng.normal(size=(10, 8, 30))

    def run(weights):
        state = np.zeros((8, 30))
        for inputs in drive:
            state = np.tanh(0.15 * state @ weights.T + inputs)
        return state

    found = rank.minimum_rank(
        before, after, lambda w: np.mean((run(w) - run(teacher)) ** 2), threshold=1e-4
    )
    assert found == 3


def test_a_nilpotent_change_counts_though_its_eigenvalues_are_zero():
    after = np.eye(4, k=1)
    assert rank.minimum_rank(0 * after, after, lambda w: np.sum((w - after) ** 2)) == 3


def test_the_curve_follows_eckart_young_and_scikit_learn():
    before, after, loss = planted((12, 8), 8)
    values, curve = svdvals(after - before), rank.rank_curve(before, after, loss)
    assert curve.singular_values == pytest.approx(values)
    assert curve.losses == pytest.approx([np.sum(values[k:] ** 2) for k in range(9)])
    theirs = TruncatedSVD(2, algorithm="arpack", random_state=0)
    change = theirs.inverse_transform(theirs.fit_transform(after - before))
    assert rank.truncate(before, after, rank=2) == pytest.approx(before + change)


def test_an_early_dip_is_found_without_trying_higher_ranks():
    case, tried = scripted([9, 5, 0.1, 7, 7, 7, 7, 7, 0.15, 0.05])
    assert rank.minimum_rank(*case, threshold=0.2) == 2
    assert sorted(tried) == [0, 1, 2, 9]


@pytest.mark.parametrize("seed", range(20))
def test_both_rules_match_their_definitions_on_any_curve(seed):
    losses = np.random.default_rng(seed).lognormal(sigma=2, size=9)
    case, _ = scripted(losses)
    solved = np.flatnonzero(losses < max(0.2, 1.1 * losses[-1]))[0]
    relative = next(iter(np.flatnonzero(losses < 0.05 * losses[0])), None)
    curve = rank.rank_curve(*case, threshold=0.2)
    assert curve.rank == rank.minimum_rank(*case, threshold=0.2) == solved
    assert curve.relative_rank == rank.minimum_rank(*case, rule="relative") == relative


def test_no_change_needs_rank_zero_and_no_convergence_has_no_rank():
    assert rank.minimum_rank(np.eye(3), np.eye(3), lambda w: 0.1) == 0
    case, tried = scripted([3, 2, 1])
    assert rank.minimum_rank(*case, converged=False) is None
    assert not tried
    curve = rank.rank_curve(*case, converged=False)
    assert (curve.rank, curve.relative_rank, curve.losses.tolist()) == (None, None, [3, 2, 1])


def test_a_truncation_that_diverges_does_not_solve_the_task():
    curve = rank.rank_curve(*scripted([np.nan, np.nan, 1, 1])[0])
    assert (curve.rank, curve.relative_rank, curve.losses[1]) == (2, None, np.inf)


def test_bad_input_is_refused():
    before, after, loss = planted((5, 5), 2)
    for arguments, options, message in [
        ((before, after[:4], loss), {}, "same matrix at two stages"),
        ((before, np.nan * after, loss), {}, "after holds NaN"),
        ((before[0], after[0], loss), {}, "rows, columns"),
        ((before, after, lambda w: np.nan), {}, r"loss\(after\) is nan"),
        ((before, after, loss), {"threshold": np.nan}, "threshold"),
        ((before, after, loss), {"rule": "solve"}, "did you mean 'solved'"),
    ]:
        with pytest.raises(InputError, match=message):
            rank.minimum_rank(*arguments, **options)
    with pytest.raises(InputError, match="at least 0"):
        rank.truncate(before, after, rank=-1)


def test_the_plot_shows_the_curve_and_each_rules_rank():
    ax = plot.rank_curve(rank.rank_curve(*scripted([9, np.nan, 1, 1])[0])).axes[0]
    assert ax.lines[0].get_ydata().tolist() == [9, np.inf, 1, 1]
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert labels == ["solved: rank 2", "5% of rank 0: no rank"]
