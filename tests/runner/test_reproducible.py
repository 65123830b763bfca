import os
import subprocess
import sys
from itertools import pairwise
from types import SimpleNamespace

import pytest

import curricle
from curricle.runner import job, session, stagefile, workers
from curricle.runner.store import Store
from curricle.runner.tree import Tree
from curricle.training.trainer import Trainer


def test_workers_order_and_names_change_no_bit(lab, undisturbed, tmp_path):
    tasks = {"b →": {"kind": "trapped:echo", "lag": 1}, "a": {"kind": "trapped:echo", "lag": 0}}
    study = lab.study(tasks=tasks, curricula={"z": ["a", "b →"], "y": ["b →"]})
    results = lab.train(tmp_path, study)
    assert lab.bits(results, "y", "z") == lab.bits(undisturbed, "solo", "both")
    assert lab.batches == 2 * 3 * 24


def test_seeds_and_curricula_differ(lab, undisturbed):
    finals = {stage["final"] for stage in lab.bits(undisturbed)}
    assert len(finals) == 6  # of eight, as `first` is the start of `both`


def test_a_finished_study_starts_no_worker_and_writes_nothing(lab, finished, monkeypatch, capsys):
    monkeypatch.delattr(workers, "_Worker")
    before = lab.files(finished.folder)
    curricle.run(lab.file, finished.folder, report=False)
    assert lab.files(finished.folder) == before
    assert "Trained 0 stages" in capsys.readouterr().err


FROZEN = {"solo": ["Far"], "both": ["Near", {"task": "Far", "freeze": ["bias"]}]}
OTHER_NEAR = {name: {"kind": "trapped:echo", "lag": lag} for name, lag in (("Near", 2), ("Far", 1))}


@pytest.mark.parametrize(
    ("change", "stages"),
    [
        ({"curricula": FROZEN}, 2),
        ({"tasks": OTHER_NEAR}, 4),
        ({"seeds": 3}, 3),
        ({"network": {"units": 8, "noise": 0.05, "init": {"kind": "identity", "gain": 0.4}}}, 6),
    ],
)
def test_a_change_retrains_what_it_affects_and_destroys_nothing(lab, finished, change, stages):
    before, old = lab.files(finished.folder), lab.bits(finished)
    lab.train(finished.folder, lab.study(**change))
    assert lab.batches == stages * 24
    assert lab.files(finished.folder).items() > before.items()
    assert lab.bits(curricle.load(finished.folder, study=0)) == old


@pytest.mark.parametrize(
    "sooner",
    [
        {"max_epochs": 2},
        {"criterion": {"below": 0.8, "epochs": 1}},
        {"criterion": {"updates": 7}},  # between two records
    ],
)
def test_a_later_stop_continues_bit_for_bit(lab, undisturbed, tmp_path, sooner):
    only = {"curricula": {"first": ["Near"]}}
    early = lab.train(tmp_path, lab.study(training=sooner, **only)).table()["updates"]
    assert early.between(1, 23).all()
    results = lab.train(tmp_path, lab.study(**only))
    assert lab.batches == 2 * 24
    assert lab.bits(results) == lab.bits(undisturbed, "first")


def test_a_stop_rule_that_ends_at_the_same_update_retrains_no_child(lab, tmp_path):
    for most in (6, 9):
        rule = {"criterion": {"updates": 8}, "max_epochs": most}
        assert lab.train(tmp_path, lab.study(training=rule)).status().finished
    assert lab.batches == 6 * 8


def test_an_earlier_stop_is_not_served_the_later_weights(lab, finished, tmp_path):
    study = lab.study(training={"max_epochs": 3})
    assert lab.bits(lab.train(finished.folder, study)) == lab.bits(lab.train(tmp_path / "a", study))


@pytest.mark.parametrize("seconds_an_update", [0.01, 1, 10])
def test_at_most_30_seconds_lie_between_saves(lab, tmp_path, monkeypatch, seconds_an_update):
    """The clock is simulated, and the only records are 100 seconds apart."""
    updates, clock, saves = int(100 / seconds_an_update), [0.0], [0.0]

    def train_until(trainer, update):
        clock[0] += (update - trainer.update) * seconds_an_update
        trainer.update = update

    monkeypatch.setattr(Trainer, "train_until", train_until)
    monkeypatch.setattr(Trainer, "measure", lambda it: stagefile.Record(it.update, 1, 0, 1, 0))
    monkeypatch.setattr(session, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(Store, "checkpoint", lambda *arguments: saves.append(clock[0]))
    rare = {"batches_per_epoch": updates, "record_every": updates, "max_epochs": 2}
    node = Tree.of(lab.study(training=rare)).children[None][0]
    job.complete(Store(tmp_path), 0, node, lambda news: None)
    assert clock[0] == pytest.approx(200)
    assert all(10 < later - sooner <= 30 for sooner, later in pairwise(saves))
    assert clock[0] - saves[-1] <= 30


SCRIPT = """
import os, pathlib
import jax.numpy as jnp
import curricle

print("the script ran")
GAIN = 0.9

def task(rng, batch_size, steps):
    if batch_size == 5:
        pathlib.Path(f"worker-{os.getpid()}").touch()
    inputs = rng.normal(size=(batch_size, steps, 1))
    return inputs, GAIN * inputs

def cell(weights, state, inputs):
    return GAIN * jnp.sin(weights.w_rec @ state + weights.w_in @ inputs + weights.bias)

study = curricle.Study(
    seeds=2,
    network={"cell": cell, "units": 8},
    training={"batch_size": 5, "sequence_length": 6, "learning_rate": 0.02, "max_epochs": 1},
    tasks={"Own": task},
    curricula={"solo": ["Own"]},
)
results = curricle.run(study, "out", workers=2, report=False)
print("learnt" if results.table()["test_loss"].max() < 0.05 else results.table())
"""


def test_an_unguarded_script_with_its_own_task_and_cell_and_no_home_to_write_in(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(script / "home"))  # even for root
    done = subprocess.run(
        [sys.executable, script], cwd=tmp_path, env=os.environ | nowhere, capture_output=True
    )
    assert done.stdout.decode().splitlines() == ["the script ran", "learnt"], done.stderr
    assert len(done.stderr.splitlines()) == 3, done.stderr
    assert len(list(tmp_path.glob("worker-*"))) == 2
