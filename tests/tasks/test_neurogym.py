import sys

import cloudpickle
import numpy as np
import pytest

from curricle.base.errors import InputError
from curricle.base.seeding import stream
from curricle.tasks import NeuroGym, parse_task, score
from curricle.tasks.scoring import constant_scores


@pytest.fixture
def neurogym():
    return pytest.importorskip("neurogym")


def held_out(task, seed=0):
    return task.held_out("test", sequences=32, steps=200, seed=seed)


def test_its_absence_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "neurogym", None)
    with pytest.raises(InputError, match=r"\.\[neurogym\]"):
        parse_task({"kind": "neurogym", "id": "Any-v0"})


@pytest.mark.parametrize(
    "name",
    [
        "ContextDecisionMaking",
        "GoNogo",
        "HierarchicalReasoning",
        "ReachingDelayResponse",
        "yang19.go",
    ],
)
def test_the_contract_of_a_task(neurogym, name):
    task = NeuroGym(id=name)
    batch = held_out(task)
    kept = batch.inputs.copy()
    assert not np.array_equal(held_out(task, seed=1).inputs, kept)
    for again in (task, parse_task(task.table()), cloudpickle.loads(cloudpickle.dumps(task))):
        assert again.fingerprint() == task.fingerprint()
        np.testing.assert_array_equal(held_out(again).inputs, kept)
    assert batch.inputs.shape[::2] == (32, len(task.channels))
    assert score(task, batch, batch.targets).accuracy == 1
    assert max(scores.accuracy for scores in constant_scores(task, batch)) < 0.8


def test_trials_are_neurogyms_own_and_only_the_decision_is_scored(neurogym):
    options = {"dt": 50, "timing": {"stimulus": 500, "decision": 150}}
    task = NeuroGym(id="PerceptualDecisionMaking-v0", **options)
    batch = task.sample_to_score(stream(0), 3, 200)
    env = neurogym.make(task.id, **options).unwrapped
    env.rng = np.random.RandomState((rng := stream(0)).bit_generator)
    if rng.random() < 0.5:
        env.new_trial()
    for inputs, targets, scored in zip(batch.inputs, batch.targets, batch.scored, strict=True):
        env.new_trial()
        np.testing.assert_array_equal(inputs, env.ob)
        np.testing.assert_array_equal(targets.argmax(axis=1), env.gt)
        np.testing.assert_array_equal(scored, np.arange(len(env.gt)) >= env.start_ind["decision"])
    assert score(task, batch, np.broadcast_to([1.0, 0, 0], batch.targets.shape)).accuracy == 0


def test_a_sequence_can_hold_several_trials(neurogym):
    batch = held_out(NeuroGym(id="GoNogo", trials=3))
    assert batch.labels["trial"][5].tolist() == [0] * 15 + [1] * 15 + [2] * 15
    assert batch.labels["time"][5].tolist() == [*range(15)] * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"id": "GoNoGo-v0"}, "did you mean 'GoNogo-v0'"),
        ({"id": "Bandit-v0"}, "no supervised trials"),
        ({"id": "GoNogo-v0", "td": 20}, "unexpected keyword argument 'td'"),
    ],
)
def test_bad_tables_are_explained(neurogym, options, message):
    with pytest.raises(InputError, match=message):
        parse_task({"kind": "neurogym", **options})
