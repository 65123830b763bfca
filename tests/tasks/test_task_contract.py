"""What every task promises."""

import json
import os
import subprocess
import sys
from pathlib import Path

import cloudpickle
import numpy as np
import pytest

from curricle.base.errors import InputError
from curricle.base.seeding import digest, stream
from curricle.tasks import KINDS, list_kinds, parse_task, parse_tasks, score
from curricle.tasks.scoring import constant_scores

HERE = Path(__file__).parent
TASKS = parse_tasks(
    {
        **{kind.name: {"kind": kind.name} for kind in list_kinds() if not kind.required},
        "count": {"kind": "count", "length": 6},
        "count_uneven": {"kind": "count", "length": [4, 9]},
        "count_uncued": {"kind": "count", "length": 6, "cue": False, "period": 7.5},
        "integrate": {"kind": "Integrate", "length": 6},
        "integrate_uneven": {"kind": "integrate", "length": [4, 9]},
        "three_bits": {"kind": "flip-flop", "bits": 3},
        "decision_classes": {"kind": "decision", "loss": "cross_entropy"},
        "match_classes": {"kind": "match_to_sample", "loss": "cross_entropy", "head": "own"},
        "ring": {"kind": "mixture", "tasks": {"memory_pro": 1, "delay_anti": 2}},
        "unlike": {"kind": "mixture", "tasks": ["integrate", "memory_pro", "decision", "echo"]},
        "classes": {"kind": "mixture", "tasks": ["match_classes", "decision_classes", "recall"]},
        "echo": {"kind": "own_tasks:echo", "lag": 3, "inputs": ["signal"]},
        "recall": {"kind": "own_tasks:recall"},
    },
    HERE,
)
every_task = pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)


def held_out(task, purpose="test", seed=0):
    return task.held_out(purpose, sequences=48, steps=60, seed=seed)


def content(batch):
    return digest([batch.inputs, batch.targets, batch.mask, batch.scored])


def test_no_kind_is_left_out():
    assert set(KINDS) - {task.kind for task in TASKS.values()} == {"neurogym"}


@every_task
@pytest.mark.parametrize("size", [1, 7])
def test_shapes(task, size):
    batch = task.sample(stream(0), size, 60).full()
    steps = batch.inputs.shape[1]
    assert batch.inputs.shape == (size, steps, len(set(task.channels)))
    assert batch.targets.shape == batch.mask.shape == (size, steps, task.output_width)
    assert steps <= 60
    assert np.isfinite(batch.inputs).all() and np.isfinite(batch.targets).all()
    assert batch.scored.any(axis=1).all()


@every_task
def test_an_oracle_scores_one_and_silence_does_not(task):
    batch = held_out(task)
    scores = score(task, batch, batch.targets * (1 if task.objective == "mse" else 50))
    assert scores == pytest.approx((0, 1, 0, 1))
    assert score(task, batch, np.zeros_like(batch.targets)).accuracy < 0.5


@every_task
def test_no_constant_meets_the_default_criterion(task):
    criterion = task.default_criterion
    for scores in constant_scores(task, held_out(task)):
        if "below" in criterion:
            assert scores.loss > criterion["below"]
        else:
            assert scores.accuracy < criterion["accuracy"]


@every_task
def test_its_table_and_its_pickle_bring_it_back(task):
    table = json.loads(json.dumps(task.table(), sort_keys=True))
    for again in (parse_task(table, folder=HERE), cloudpickle.loads(cloudpickle.dumps(task))):
        assert again.table() == table
        assert (again.fingerprint(), again.readout_kind) == (task.fingerprint(), task.readout_kind)
        assert content(held_out(again)) == content(held_out(task))
    assert parse_task(table, folder=HERE) in {task}


@every_task
def test_streams_share_no_sequence(task):
    batches = [held_out(task, purpose, seed) for purpose in ("test", "analysis") for seed in (0, 1)]
    batches += [
        task.sample(stream("train", seed, task.identity(), 0, update), 48, 60).full()
        for seed, update in ((0, 0), (0, 1), (1, 0))
    ]
    sequences = [inputs.tobytes() for batch in batches for inputs in batch.inputs]
    assert len(set(sequences)) == len(sequences)


def test_another_process_draws_the_same_batches_without_jax():
    script = """
import json, sys, pathlib
from curricle.base.seeding import digest
from curricle.tasks import parse_tasks
for task in parse_tasks(json.load(sys.stdin), pathlib.Path()).values():
    b = task.held_out("test", sequences=48, steps=60, seed=0)
    print(task.fingerprint(), digest([b.inputs, b.targets, b.mask, b.scored]))
assert not {"jax", "matplotlib", "scipy"} & set(sys.modules)
"""
    tables = json.dumps({name: task.table() for name, task in TASKS.items()})
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output(
        [sys.executable, "-c", script], input=tables, text=True, cwd=HERE, env=environment
    )
    here = [f"{task.fingerprint()} {content(held_out(task))}" for task in TASKS.values()]
    assert printed.splitlines() == here


def test_different_tasks_have_different_names():
    assert len({task.identity() for task in TASKS.values()}) == len(TASKS)
    assert len({task.fingerprint() for task in TASKS.values()}) == len(TASKS)


def test_the_listed_defaults_are_the_real_ones():
    for kind in list_kinds():
        assert kind.summary.endswith(".")
        if not kind.required:
            assert parse_task({"kind": kind.name, **kind.defaults}) == KINDS[kind.name]()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"kind": "memry_pro"}, "did you mean 'memory_pro'"),
        ({"kind": "decision", "dealy": 3}, "did you mean 'delay'"),
        ({"kind": "decision", "delay": [5, 2]}, r"task.delay: put the shortest first: \[2, 5\]"),
        ({"kind": "decision", "delay": -1}, "whole number of steps"),
        ({"kind": "decision", "delay": 2.5}, "whole number of steps"),
        ({"kind": "decision", "delay": True}, "whole number of steps"),
        ({"kind": "decision", "delay": float("nan")}, "whole number of steps"),
        ({"kind": "decision", "delay": [1, 2, 3]}, "whole number of steps"),
        ({"kind": "decision", "response": [0, 3]}, "at least 1 step"),
        ({"kind": "count", "length": 0}, "at least 1 step"),
        ({"kind": "count"}, "length is missing"),
        ({"kind": "sine", "cycle": 2}, "at least 3"),
        (KINDS["sine"], "is a class"),
    ],
)
def test_bad_tables_are_explained(table, message):
    with pytest.raises(InputError, match=message):
        parse_task(table)


@pytest.mark.parametrize("length", [6.0, [6, 6], np.int64(6)])
def test_the_form_of_a_duration_plays_no_part(length):
    assert parse_task({"kind": "count", "length": length}) == TASKS["count"]


def test_a_trial_longer_than_the_sequence_is_refused():
    with pytest.raises(InputError, match="up to 45 steps, but a sequence has 44"):
        TASKS["decision"].held_out("test", sequences=4, steps=44, seed=0)
