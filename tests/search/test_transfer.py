"""The transfer matrix, and the predictors on planted data."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.linear_model import Ridge

import curricle
from curricle import InputError, Study, search
from curricle.networks import Simulation
from curricle.plot import transfer as plot
from curricle.search.measures import readout_error
from curricle.search.predictors import CHOSEN, MEASURES, rank_predictors


def study(curricula, **more):
    return Study(
        seeds=2,
        network={"units": 8},
        training={
            "learning_rate": 0.01,
            "batch_size": 8,
            "sequence_length": 12,
            "batches_per_epoch": 8,
            "test_sequences": 8,
            "max_epochs": 40,
            "criterion": {"below": 0.15, "epochs": 1},
        },
        tasks={
            "$a_b^$": {"kind": "integrate", "length": 2},
            **{f"I{length}": {"kind": "integrate", "length": length} for length in (3, 4, 6)},
        },
        curricula=curricula,
        **more,
    )


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    curricula = {"I4": ["I4"], "I6": ["I6"]}
    curricula |= {f"{a}-{b}": [a, b] for a, b in product(("$a_b^$", "I3"), ("I4", "I6"))}
    curricula |= {
        "brief": [{"task": "I3", "criterion": {"updates": 8}}, "I6"],
        "brief4": [{"task": "I3", "criterion": {"updates": 8}}, "I4"],
        "long": ["I3", "I4", "I6"],
        "no solo": ["I4", "I3"],
    }
    out = tmp_path_factory.mktemp("transfer")
    swept = study(curricula, sweep={"network.leak": [0.9]})
    return curricle.run(swept, out, workers=1, report=False, progress=False)


def test_a_cell_is_a_pair_of_tasks_with_its_paired_speed_up(results):
    matrix = search.transfer_matrix(results).set_index(["pretraining", "target"])
    pairs = {*product(("$a_b^$", "I3"), ("I4", "I6")), ("I3 (brief)", "I6"), ("I3 (brief4)", "I4")}
    assert set(matrix.index) == pairs
    last = results.table().query("is_target").pivot(index="seed", columns="curriculum")["epochs"]
    expected = np.exp(np.log(last["I6"] / last["I3-I6"]).mean())
    assert matrix.loc[("I3", "I6"), "target_speedup"] == pytest.approx(expected)


def test_the_measures_are_of_the_network_before_the_target(results):
    found = search.transfer_of(results, workers=1)
    runs = found.runs.set_index(["curriculum", "seed"])
    assert len(runs) == 8 * 2
    assert runs[list(MEASURES)].notna().all().all()
    assert runs.loc[("I6", 1), "weight_change"] == 0
    change = results.network("I3-I6", 1, stage=0).w_rec - 0.5 * np.eye(8)
    assert runs.loc[("I3-I6", 1), "weight_change"] == pytest.approx(np.linalg.norm(change))
    curve = results.curves("I6", seed=1).set_index("update")["loss"]
    assert list(runs.loc[("I6", 1), ["first_loss", "early_loss"]]) == [curve[0], curve[32]]
    assert list(found.predictors["predictor"]) == [*MEASURES, CHOSEN]
    assert len(plot.predictors(found.predictors).axes[0].get_yticks()) == len(MEASURES) + 1


def test_the_heat_map_prints_each_interval_and_keeps_names_as_text(results, tmp_path):
    matrix = search.transfer_matrix(results)
    figure = plot.transfer_matrix(matrix, part="total")
    figure.savefig(tmp_path / "matrix.png", dpi=30)
    for text, cell in zip(figure.axes[0].texts, matrix.itertuples(), strict=True):
        assert f"[{cell.total_speedup_low:.2f}, {cell.total_speedup_high:.2f}]" in text.get_text()


def test_a_study_with_nothing_to_rank_has_no_section(results):
    solo = study({"I4": ["I4"]})
    solo = curricle.run(solo, results.folder, report=False, progress=False)
    assert search.transfer_of(solo) is None
    assert search.record_of(solo) is None
    with pytest.raises(InputError, match="the matrix is empty"):
        plot.transfer_matrix(search.transfer_matrix(solo))


def test_the_readout_error_is_scikit_learns():
    rng = np.random.default_rng(0)
    rates = rng.normal(size=(10, 20, 4)) * [1, 1, 0.1, 0.01]
    targets = rates @ rng.normal(size=(4, 2)) + 3 + 0.3 * rng.normal(size=(10, 20, 2))
    mask = rng.uniform(0.2, 1, (10, 20, 1)).repeat(2, axis=-1)
    x, y, w = (array.reshape(2, 100, -1) for array in (rates, targets, mask[..., :1]))
    fit = Ridge(1e-3 * w[0].sum()).fit(x[0], y[0], w[0].ravel())
    mean = np.average(y[0], axis=0, weights=w[0].ravel())
    expected = (w[1] * (y[1] - fit.predict(x[1])) ** 2).sum() / (w[1] * (y[1] - mean) ** 2).sum()
    run = Simulation(rates, targets, mask, None, rates, rates, {})
    assert readout_error(run) == pytest.approx(expected)


def planted(targets=4, seeds=8):
    rng = np.random.default_rng(0)
    runs = pd.DataFrame(product(range(targets), range(seeds), range(6)))
    runs.columns = ["target", "seed", "pretraining"]
    noise = {name: rng.normal(size=len(runs)) for name in ("target_cost", *MEASURES)}
    return runs.assign(group=runs["target"], **noise)


def test_predictors_score_by_how_they_rank():
    runs = planted()
    cost = runs["target_cost"]
    runs = runs.assign(activity=-np.exp(cost), early_loss=cost + runs["early_loss"], first_loss=1.0)
    table = rank_predictors(runs).set_index("predictor")
    assert list(table.loc["activity", ["cheaper_if", "correlation"]]) == ["high", pytest.approx(1)]
    assert table.loc[CHOSEN, "correlation"] == pytest.approx(1)
    assert table.loc["first_loss", "correlation"] == 0
    assert table.loc["readout_error", "correlation"] < 0.25
    each = [
        spearmanr(own["early_loss"], own["target_cost"]).statistic
        for _, own in runs.groupby(["target", "seed"])
    ]
    assert table.loc["early_loss", "correlation"] == pytest.approx(np.mean(each))


@pytest.mark.parametrize("split", ["target", "seed"])
def test_a_direction_that_does_not_carry_over_earns_nothing(split):
    runs = planted(targets=2, seeds=2)
    runs["activity"] = runs["target_cost"] * np.where(runs[split] == 0, 1, -1)
    table = rank_predictors(runs).set_index("predictor")
    assert table.loc[["activity", CHOSEN], "correlation"].tolist() == pytest.approx([-1, -1])


def test_telling_solo_from_pretraining_earns_nothing():
    runs = planted()
    solo = runs.query("pretraining == 0").assign(pretraining=None, target_cost=9, weight_change=-9)
    pd.testing.assert_frame_equal(rank_predictors(pd.concat([solo, runs])), rank_predictors(runs))


def test_one_target_leaves_nothing_to_hold_out():
    assert rank_predictors(planted(targets=1)).empty
