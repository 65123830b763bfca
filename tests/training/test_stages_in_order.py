"""What one stage hands to the next, and how a stage ends."""

import numpy as np
import pytest

from curricle import tasks

TASKS = {
    "Sum6": tasks.Integrate(length=6),
    "Sum12": tasks.Integrate(length=12),
    "Count": tasks.Count(length=6),
    "Choice": tasks.Decision(fixation=2, stimulus=10),
}


@pytest.fixture
def ends(small_study, run_here):
    """The networks at the start and at the end of each stage of a curriculum."""

    def run(*steps):
        results = run_here(small_study(tasks=TASKS, curricula={"only": list(steps)}))
        stored = [results.stored(entry) for entry in results.entries()]
        return [stage.start for stage in stored], [stage.final for stage in stored]

    return run


def test_a_head_is_handed_on_over_another_task(ends):
    start, final = ends("Sum6", "Count", "Sum12")
    assert (final[0].w_out != start[0].w_out).all()
    np.testing.assert_array_equal(start[2].w_out, final[0].w_out)
    np.testing.assert_equal(start[2].weights()[:3], final[1].weights()[:3])
    np.testing.assert_array_equal(final[2].with_head("count:2").w_out, final[1].w_out)


def test_a_new_head_is_the_same_in_every_curriculum(ends):
    np.testing.assert_array_equal(ends("Count", "Sum6")[0][1].w_out, ends("Sum12")[0][0].w_out)


def test_a_fresh_head_starts_again_and_the_rest_goes_on(ends):
    start, final = ends("Sum6", {"task": "Sum12", "fresh_head": True})
    np.testing.assert_array_equal(start[1].w_out, start[0].w_out)
    np.testing.assert_equal(start[1].weights()[:3], final[0].weights()[:3])


def test_a_named_head_leaves_the_usual_one_alone(ends):
    start, final = ends("Sum6", {"task": "Sum12", "head": "long"}, "Sum6")
    assert (start[1].w_out != start[0].w_out).all()
    assert (start[1].w_out != final[0].w_out).all()
    np.testing.assert_array_equal(start[2].w_out, final[0].w_out)


def test_a_task_adds_and_trains_only_its_own_input_columns(ends):
    start, final = ends("Sum6", "Choice")
    assert final[1].channels == ("0", "1", "go", "motion")
    np.testing.assert_array_equal(final[1].w_in[:, :2], final[0].w_in)
    assert (final[1].w_in != start[1].w_in)[:, 2:].all()


def test_an_intervention_edits_the_weights_and_leaves_the_batches_as_they_were(ends):
    """Keeping every mode changes no weight, so the next stage must go just as it would have."""
    plain, edited = ends("Count", "Sum6")[1], ends("Count", {"keep_modes": 10}, "Sum6")[1]
    np.testing.assert_allclose(edited[2].w_rec, plain[1].w_rec, atol=1e-6)
    start, _ = ends("Count", {"reset": "recurrent"}, "Sum6")
    np.testing.assert_array_equal(start[2].w_rec, start[0].w_rec)


def test_outcomes_costs_and_snapshots(small_study, run_here):
    second = {"task": "Sum12", "criterion": {"updates": 9}, "max_epochs": 5, "snapshot_every": 2}
    results = run_here(small_study(tasks=TASKS, curricula={"only": ["Sum6", second]}))
    table = results.table()
    assert table.outcome.tolist() == ["exhausted", "converged"]
    assert (table.updates.tolist(), table.epochs.tolist()) == ([4, 9], [2, 5])
    assert table.updates_to_criterion.isna().tolist() == [True, False]

    snapshots = results.snapshots("only", seed=0)
    assert list(snapshots) == [0, 4, 8, 9]
    second["criterion"] = {"updates": 8}
    shorter = run_here(small_study(tasks=TASKS, curricula={"only": ["Sum6", second]}))
    np.testing.assert_equal(snapshots[8].weights(), shorter.network("only", seed=0).weights())


def test_an_overflow_in_the_kernel_ends_the_stage_as_diverged(small_study, run_here):
    """These weights are finite, but a ReLU network with them overflows within one sequence."""
    sweep = {"network.activation": ["relu"], "network.noise": [0.1], "network.init.gain": [1e3]}
    results = run_here(small_study(tasks=TASKS, curricula={"only": ["Count"]}, sweep=sweep))
    assert results.table()[["outcome", "updates"]].values.tolist() == [["diverged", 0]]


@pytest.mark.parametrize("name", ["w_rec", "w_in", "bias", "w_out"])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_one_bad_weight_is_not_hidden_by_a_saturated_unit(small, name, bad):
    network = small(TASKS["Sum6"]).trained(0).network()
    spoilt = getattr(network, name).copy()
    spoilt.flat[0] = bad
    trainer = small(TASKS["Sum6"], before=network.with_weights(**{name: spoilt})).trained(0)
    assert np.isnan(trainer.measure().loss)


def test_a_nan_that_arises_in_training_is_reported(small_study, run_here):
    def spoilt(rng, batch_size, steps):
        inputs = rng.standard_normal((batch_size, steps, 2))
        targets = inputs[..., 0].copy()
        if batch_size == 5:  # in training alone, a target whose gradient overflows
            targets[2, 7] = 3e38
        return inputs, targets

    results = run_here(small_study(tasks={"A": spoilt}, curricula={"only": ["A"]}))
    assert results.table()[["outcome", "updates"]].values.tolist() == [["diverged", 2]]
