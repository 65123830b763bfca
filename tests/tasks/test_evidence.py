"""The paper's tasks, against closed forms and plain loops."""

import numpy as np
import pytest

from curricle.base.seeding import digest, stream
from curricle.tasks import Count, FlipFlop, Integrate, score


@pytest.mark.parametrize(
    ("task", "loss"),
    [
        (Count(length=6), 0.5),
        (Integrate(length=6), 2.625),
        (Integrate(length=12), 7.215),
        (Integrate(length=24), 22.875),
    ],
)
def test_the_loss_of_silence(task, loss):
    batch = task.held_out("test", sequences=2000, steps=200, seed=0)
    assert score(task, batch, np.zeros_like(batch.targets)).loss == pytest.approx(loss, rel=0.02)


@pytest.mark.parametrize("length", [3, (2, 5)])
def test_the_sum_includes_the_present_step(length):
    targets = Integrate(length=length).answer(np.array([[1.0, 2, 3]]), np.array([[0, 1, 2]]))
    assert targets.ravel().tolist() == [1, 3, 6]


@pytest.mark.parametrize(("length", "steps"), [(6, 198), (12, 192), ((1, 9), 200)])
def test_each_cue_restarts_the_sum(length, steps):
    batch = Integrate(length=length).held_out("test", sequences=5, steps=200, seed=0)
    assert batch.inputs.shape == (5, steps, 2)
    total = np.zeros(5)
    for step in range(steps):
        stimulus, cue = batch.inputs[:, step].T
        total = total * (1 - cue) + stimulus
        np.testing.assert_allclose(batch.targets[:, step, 0], total, atol=1e-5)


def test_uneven_trials_take_every_length_and_one_sign_each():
    batch = Integrate(length=(3, 6), sigma=0).held_out("test", sequences=20, steps=99, seed=0)
    cue = batch.inputs[..., 1]
    assert set(np.concatenate([np.diff(np.flatnonzero(row)) for row in cue])) == {3, 4, 5, 6}
    np.testing.assert_array_equal(batch.labels["trial"], cue.cumsum(axis=1) - 1)
    expected = 0.3 * batch.labels["sign"] * (batch.labels["time"] + 1)
    np.testing.assert_allclose(batch.targets[..., 0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "turns"),
    [
        ({}, np.arange(24) / 6),
        ({"period": 4}, np.arange(24) % 6 / 4),
        ({"cue": False}, np.arange(24) / 6),
        ({"cue": False, "period": 4.5}, np.arange(24) / 4.5),
    ],
)
def test_the_phase_of_counting(options, turns):
    batch = Count(length=6, **options).sample(stream(0), 2, 24)
    np.testing.assert_allclose(batch.targets[1] @ [1, 1j], np.exp(2j * np.pi * turns), atol=1e-6)
    cues = [0, 6, 12, 18] if options.get("cue", True) else []
    assert np.flatnonzero(batch.inputs[1, :, 1]).tolist() == cues


def test_uneven_counting_turns_at_one_speed_from_each_cue():
    batch = Count(length=(3, 8)).sample(stream(0), 4, 50)
    phase, cue = batch.targets @ [1, 1j], batch.inputs[..., 1]
    expected = np.where(cue, 1, np.roll(phase, 1, axis=1) * np.exp(2j * np.pi / 8))
    np.testing.assert_allclose(phase, expected, atol=1e-6)


def test_a_flip_flop_holds_its_last_pulse():
    batch = FlipFlop(bits=3).sample(stream(0), 50, 200)
    held = np.zeros((50, 3))
    for pulse, target in zip(
        batch.inputs.swapaxes(0, 1), batch.targets.swapaxes(0, 1), strict=True
    ):
        held = np.where(pulse, pulse, held)
        np.testing.assert_array_equal(target, held)
    assert abs(batch.inputs[:, 1:]).mean() == pytest.approx(0.1, abs=0.01)
    assert set(batch.labels["state"].ravel()) == set(range(8))


@pytest.mark.parametrize(
    ("task", "identity", "batch"),
    [
        (Count(length=6), "794906e65ee79b44", "c7b3c17581769f60"),
        (Integrate(length=12), "bf53c997ff5deceb", "b894474c7a759384"),
        (FlipFlop(), "c4cd932e407a7966", "3932ab230ddfcdc6"),
    ],
)
def test_stored_runs_keep_their_batches(task, identity, batch):
    drawn = task.sample(stream(1), 4, 50).full()
    assert task.identity().startswith(identity)
    assert digest([drawn.inputs, drawn.targets]).startswith(batch)
