import shutil
from functools import partial

import numpy as np
import pandas as pd
import pytest

import curricle
from curricle import InputError, analysis, rank, similarity, tasks
from curricle.runner import analyses, analysis_cache


@pytest.fixture
def copy(results, tmp_path):
    return curricle.load(shutil.copytree(results.folder, tmp_path / "copy"))


@pytest.mark.parametrize("name", analyses.BUILT_IN)
def test_each_analysis_gives_a_tidy_table(results, name):
    table = results.analyse(name, "counting", seed=0, stage=-1, workers=1)
    assert list(table.columns[:5]) == ["curriculum", "seed", "stage", "task", "is_target"]
    assert len(table) > 0
    assert len(table.columns) > 5
    assert "note" not in table


def test_own_function_runs_on_workers_for_every_trained_stage(results):
    scale = 2.0
    table = results.analyse(lambda subject: scale * subject.network.w_rec.max(), workers=2)
    assert len(table) == 3 * (1 + 2 + 3 + 2)
    for row in table.itertuples():
        network = results.network(row.curriculum, row.seed, stage=row.stage)
        assert row.value == pytest.approx(2 * network.w_rec.max())


def test_rank_is_the_array_function_on_the_right_weights(results):
    network, task = results.network("counting", 1), results.task("Sum")
    first = results.snapshots("counting", 1, stage=0)

    def loss(w_rec):
        return network.with_weights(w_rec=w_rec).evaluate(task, steps=24).loss

    expected = [
        rank.minimum_rank(before.w_rec, network.w_rec, loss, threshold=0.2)
        for before in (first[max(first)], first[0])
    ]
    row = results.analyse("rank", "counting", seed=1, stage=1).iloc[0]
    assert [row["rank"], row["total_rank"]] == expected
    assert results.analyse("rank", "hasty", stage=1, workers=1)["rank"].isna().all()


def test_initial_weights_include_a_head_that_came_later(results):
    initial, solo = results.subject("cut", 0).before(0), results.snapshots("solo", 0)[0]
    for found, expected in zip(initial.weights(), solo.weights(), strict=True):
        np.testing.assert_array_equal(found, expected)


def test_forgetting_starts_from_what_the_earlier_stage_reached(results):
    table = results.analyse("forgetting", "counting", seed=0, workers=1)
    reached = results.network("counting", 0, stage=0).evaluate(results.task("Count"), steps=24)
    assert set(table.earlier_task) == {"Count"}
    assert table["update"].tolist()[:2] == [0, 32]
    assert table.loss.iloc[0] == pytest.approx(reached.loss)
    assert table.loss.iloc[-1] > reached.loss


def test_forgetting_shows_what_an_intervention_destroyed(results):
    table = results.analyse("forgetting", "cut", seed=0, stage=1, workers=1)
    ends = [results.network("cut", 0, stage=stage) for stage in (0, 1)]
    before, after = (end.evaluate(results.task("Count"), steps=24).loss for end in ends)
    assert table.loss.tolist() == [before, after]
    assert before != after


def test_scores_take_a_task_by_its_name_and_options_through_partial(results):
    which = {"curriculum": "counting", "seed": 0, "stage": 1, "workers": 1}
    named = results.analyse("scores", on="Count", **which)
    bound = results.analyse(partial(analysis.scores, on=results.task("Count")), **which)
    expected = results.network("counting", 0).evaluate(results.task("Count"), steps=24).loss
    assert named.loss.item() == bound.loss.item() == expected


def test_a_stage_is_analysed_through_the_head_that_it_trained(tmp_path):
    study = curricle.Study(
        seeds=1,
        network={"units": 8},
        training={"sequence_length": 8, "criterion": {"updates": 2}},
        tasks={"Sum": tasks.Integrate(length=4, head="own")},
        curricula={"twice": ["Sum", {"task": "Sum", "head": "other"}]},
    )
    subject = curricle.run(study, tmp_path, workers=1, report=False).subject("twice", 0)
    assert subject.network.head == "other"
    expected = subject.network.read_out(subject.run.states)
    np.testing.assert_allclose(subject.run.outputs, expected, atol=1e-5)


def test_pairwise_runs_all_seeds_on_the_same_inputs(results):
    matrix = results.pairwise(similarity.cka, "solo", "counting")
    pair = [results.subject(name, seed).rates for name, seed in (("solo", 0), ("counting", 2))]
    assert matrix.values[0, 5] == pytest.approx(similarity.cka(*pair))


def test_cached_rows_are_reused_but_never_stale(copy, monkeypatch):
    calls, measure = [], analyses._measure
    monkeypatch.setattr(analyses, "_measure", lambda *job: calls.append(1) or measure(*job))

    def scores(**options):
        before = len(calls)
        return copy.analyse("scores", "solo", seed=2, **options), len(calls) - before

    first, _ = scores()
    again, computed = scores()
    pd.testing.assert_frame_equal(first, again)
    assert computed == 0
    longer, computed = scores(on=tasks.Integrate(length=12))
    assert (computed, longer.loss[0] > first.loss[0]) == (1, True)

    [file] = (copy.folder / "analyses/seed-2").rglob(copy.entries("solo")[0].path.stem + ".json")
    file.write_text(file.read_text().replace('"loss": 0.', '"loss": 9.'))
    repaired, computed = scores()
    assert (computed, repaired.loss[0]) == (1, first.loss[0])
    monkeypatch.setattr(analysis_cache, "_code", lambda: "a later release")
    assert scores()[1] == 1


def test_an_analysis_that_does_not_apply_says_so(results):
    table = results.analyse("birdcage", "counting", seed=0, workers=1)
    assert table.score.isna().tolist() == table.note.notna().tolist() == [True, False]
    for name, options, told in [
        ("rnak", {}, "did you mean 'rank'"),
        ("rank", {"wieghts": "input"}, "wieghts"),
        ("rank", {"weights": "inptu"}, "did you mean 'input'"),
        (lambda subject: {"seed": 1}, {}, "names the stage"),
    ]:
        with pytest.raises(InputError, match=told):
            results.analyse(name, "solo", workers=1, **options)


def test_a_network_answers_raw_inputs_as_it_does_its_task(results):
    subject = results.subject("counting", 0)
    outputs = subject.network.respond(subject.run.inputs.astype(float)).outputs
    np.testing.assert_array_equal(outputs, subject.run.outputs)
    with pytest.raises(InputError, match="3 channels; give 2"):
        subject.network.respond(np.zeros((1, 5, 3)))
