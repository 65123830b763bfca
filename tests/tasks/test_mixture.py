import numpy as np
import pytest

from curricle.base.errors import InputError
from curricle.base.seeding import stream
from curricle.tasks import (
    Decision,
    Integrate,
    MemoryAnti,
    MemoryPro,
    Mixture,
    Period,
    parse_tasks,
    score,
)

PRO, ANTI = MemoryPro(noise=0), MemoryAnti(noise=0, delay=3)


def mix(tasks):
    others = {"Pro": PRO, "Anti": ANTI, "Classes": Decision(loss="cross_entropy")}
    return parse_tasks({"Mix": {"kind": "mixture", "tasks": tasks}, **others})["Mix"]


def held_out(task, sequences=40):
    return task.held_out("test", sequences=sequences, steps=60, seed=0)


def test_a_study_and_python_make_the_same_mixture():
    assert mix({"Pro": 1, "Anti": 2}) == Mixture(tasks={"Pro": PRO, "Anti": (ANTI, 2)})
    assert mix(["Pro", "Anti"]) == mix({"Pro": {"kind": "memory_pro", "noise": 0}, "Anti": ANTI})


@pytest.mark.parametrize("size", [1, 2, 7, 32])
def test_batches_have_the_size_asked_for_and_follow_the_weights(size):
    task, rng = mix({"Pro": 1, "Anti": 4}), stream(size)
    members = np.array([task.sample(rng, size, 60).labels["task"][:, 0] for _ in range(300)])
    assert members.shape == (300, size)
    assert members.mean() == pytest.approx(0.8, abs=0.07 / size)


def test_the_rule_says_which_way_to_answer():
    task = mix(["Pro", "Anti"])
    assert task.channels == ("go", "cos", "sin", "rule_Pro", "rule_Anti")
    assert task.readout_kind == PRO.readout_kind
    batch = held_out(task)
    stimulus = batch.inputs[..., 1:3].sum(axis=1, keepdims=True)
    sign = batch.inputs[..., :1] * (batch.inputs[..., 3:4] - batch.inputs[..., 4:])
    outputs = sign * stimulus / np.linalg.norm(stimulus, axis=-1, keepdims=True)
    assert score(task, batch, outputs) == pytest.approx((0, 1, 0, 1), abs=1e-9)
    np.testing.assert_array_equal(batch.inputs[..., 4], batch.labels["task"])


def test_a_rare_member_is_tested_and_can_be_the_worst():
    task = mix({"Pro": 1000, "Anti": 1})
    batch = held_out(task)
    outputs = batch.targets * (batch.labels["task"] == 0)[..., None]
    scores = score(task, batch, outputs)
    assert (scores.accuracy, scores.worst_accuracy) == (39 / 40, 0)
    assert task.default_criterion["worst"]
    with pytest.raises(InputError, match="1 sequences cannot test 2 tasks"):
        held_out(task, 1)


def test_a_member_without_weight_keeps_its_place_but_is_not_drawn():
    task = mix({"Pro": 0, "Anti": 1})
    assert task.channels == mix(["Pro", "Anti"]).channels
    assert (held_out(task).labels["task"] == 1).all()


def test_unlike_members_get_outputs_of_their_own():
    task = Mixture(tasks={"Pro": PRO, "Sum": Integrate(length=6)}, rules=False)
    assert task.channels == ("go", "cos", "sin", "0", "1")
    batch = held_out(task)
    sums = batch.labels["task"][:, 0] == 1
    assert batch.mask[sums].any(axis=(0, 1)).tolist() == [True, False, False]
    assert batch.mask[~sums].any(axis=(0, 1)).tolist() == [False, True, True]
    np.testing.assert_allclose(
        batch.targets[sums, 5, 0], batch.inputs[sums, :6, 3].sum(1), atol=1e-6
    )
    assert np.isnan(batch.labels["angle"][sums]).all()
    assert (batch.labels["period"][~sums, PRO.longest_trial :] == Period.PADDING).all()


def test_heads_decide_which_members_share_outputs():
    named = {"Pro": MemoryPro(head="eye"), "Anti": MemoryAnti(head="eye")}
    together, apart = Mixture(tasks=named), Mixture(tasks=named | {"Anti": MemoryAnti()})
    assert (together.head, together.output_width, apart.output_width) == ("eye", 2, 4)
    assert together.fingerprint() != apart.fingerprint()
    with pytest.raises(InputError, match="two widths"):
        mix(named | {"Choice": Decision(head="eye")})


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        (["Pro", "Antu"], "tasks.Mix.tasks: there is no task 'Antu'; did you mean 'Anti'"),
        (["Pro", "Pro"], "named twice"),
        (["Pro", "Mix"], "Mix is a mixture itself"),
        (["Pro", "Classes"], "give all members the same"),
        ([], "at least one task"),
        ({"Pro": 0}, "at least one task"),
        ({"Pro": -1}, "Pro.weight is -1"),
        ("Pro", "give .* or weights"),
    ],
)
def test_bad_mixtures_are_explained(tasks, message):
    with pytest.raises(InputError, match=message):
        mix(tasks)
