import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.stats

import curricle
from curricle.cli import main
from curricle.runner.comparison import choose_cost
from curricle.runner.wording import blocks


def test_totals_charge_a_shared_prefix_to_every_curriculum(results):
    table = results.table()
    for cost in ("epochs", "updates"):
        running = table.groupby(["curriculum", "seed"])[cost].cumsum()
        assert (running == table[f"total_{cost}"]).all()
    first = table[(table.stage == 0) & table.curriculum.isin(["counting", "cut", "hasty"])]
    assert (first.groupby("seed").epochs.nunique() == 1).all()


def test_every_outcome_is_shown(results):
    outcomes = results.table().groupby("curriculum").outcome.agg(list)
    assert outcomes["wild"] == ["diverged", "skipped"] * 3
    assert outcomes["hasty"] == ["converged", "exhausted"] * 3


def test_speedup_is_paired_by_seed_and_corrected_over_the_target(results):
    last = results.table().query("is_target")
    total = last.pivot(index="seed", columns="curriculum", values="total_epochs")
    row = results.compare().set_index("curriculum").loc["counting"]
    test = scipy.stats.ttest_rel(np.log(total.solo), np.log(total.counting))
    interval = (row.total_speedup_low, row.total_speedup_high)
    assert interval == pytest.approx(np.exp(test.confidence_interval()))
    assert test.pvalue <= row.total_p_value <= 4 * test.pvalue * (1 + 1e-9)
    assert (row.baseline, row.converged, row.seeds, row.bound) == ("solo", 3, 3, "")


def test_failing_never_looks_cheap(results):
    rows = results.compare().set_index("curriculum").loc[["hasty", "wild"]]
    assert rows.target_cost.tolist() == [60, 60]
    assert rows.bound.tolist() == ["at most"] * 2
    [block] = blocks(results.compare(), [])
    assert "hasty" not in block.answer
    assert "wild" not in block.answer


@pytest.mark.parametrize(
    ("speedup", "solo", "counting", "begins", "ends"),
    [
        (0.7, 0, 3, "No run of solo met the criterion", "in total."),
        (0.7, 1, 3, "Cheapest: solo.", "solo failed in 2 of 3 runs, so it costs more"),
        (1.3, 3, 2, "Cheapest: counting,", "counting failed in 1 of 3 runs, so it costs more"),
        (1.3, 0, 3, "Cheapest: counting,", "seed noise."),
    ],
)
def test_the_answer_does_not_rest_on_failed_runs(results, speedup, solo, counting, begins, ends):
    pair = results.compare().query("curriculum in ('solo', 'counting')")
    [block] = blocks(pair.assign(total_speedup=[np.nan, speedup], converged=[solo, counting]), [])
    assert block.answer.startswith(begins)
    assert block.answer.removesuffix(" than it was charged.").endswith(ends)


def test_a_lead_within_seed_noise_is_named(results):
    rows = results.compare().query("converged > 0 and pairs > 0")
    best, *others = rows.sort_values("total_speedup", ascending=False).itertuples()
    logs = np.log(results.costs().pivot(index="seed", columns="curriculum")["total_cost"])
    raw = [scipy.stats.ttest_rel(logs[best.curriculum], logs[o.curriculum]).pvalue for o in others]
    assert np.isnan(best.best_p_value)
    assert min(o.best_p_value for o in others) == pytest.approx(min(1, min(raw) * len(raw)))
    for p, named in ((0.3, True), (0.01, False)):
        table = results.compare().assign(total_speedup=2.0)
        [block] = blocks(table.assign(best_p_value=np.where(table.best_p_value > 0, p, np.nan)), [])
        assert (f"lead over {others[0].curriculum}" in block.answer) == named


def test_a_stage_that_ends_within_an_epoch_is_charged_in_updates(results):
    entries = results.entries()
    assert choose_cost(entries, None) == "epochs"
    training = entries[0].step["training"]
    brief = replace(entries[0], step={"training": training | {"criterion": {"updates": 3}}})
    assert choose_cost([brief, *entries], None) == "updates"


def test_updates_to_criterion_agrees_with_the_curve(results):
    curve = results.curves("solo", seed=0)
    last_above = curve["update"][curve.loss >= 0.2].max()
    row = results.table().query("curriculum == 'solo' and seed == 0").iloc[0]
    assert (row.updates_to_criterion, row.test_loss) == (last_above + 16, curve.loss.iloc[-1])


def test_the_cli_prints_what_python_returns(results, capsys):
    main(["table", str(results.folder)])
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    pd.testing.assert_frame_equal(printed, results.table(), check_dtype=False)
    main(["status", str(results.folder)])
    assert capsys.readouterr().out.strip() == str(curricle.load(results.folder).status())


@pytest.mark.parametrize(
    ("asked", "told"),
    [
        ({"curriculum": "countin", "seed": 0}, "did you mean 'counting'"),
        ({"curriculum": "solo", "seed": 9}, "no seed 9"),
        ({"curriculum": "solo", "seed": 0, "stage": 1}, "no stage 1"),
        ({"curriculum": "wild", "seed": 0}, "skipped"),
        ({"curriculum": "solo", "seed": np.arange(2)}, "seed is array"),
        ({"curriculum": "solo", "seed": None}, "seed is None"),
        ({"curriculum": "counting", "seed": 0, "stage": None}, "stage is None"),
        ({"curriculum": "counting", "seed": 0, "stage": "Count"}, "stage is 'Count'"),
        ({"curriculum": "solo", "seed": 0, "where": "gain=1"}, "where is 'gain=1'"),
    ],
)
def test_a_network_that_is_not_there_says_why(results, asked, told):
    with pytest.raises(curricle.InputError, match=told):
        results.network(**asked)
