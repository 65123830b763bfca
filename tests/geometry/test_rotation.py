import numpy as np
import pytest
from scipy import stats

from curricle import geometry
from curricle.base.errors import InputError


def ring(steps, *, turns=1, seed=0, height=0.0, drift=0.0):
    """A ring at a random pose and starting angle, with a running sum along its axis."""
    rng = np.random.default_rng(seed)
    time = np.tile(np.arange(steps), 100)
    total = (drift + rng.normal(size=(100, steps))).cumsum(axis=1).ravel()
    angle = 2 * np.pi * turns * time / steps + rng.uniform(0, 7)
    shape = np.column_stack([np.cos(angle), np.sin(angle), height * total])
    return shape @ np.linalg.qr(rng.normal(size=(20, 3)))[0].T + 3, time, total


@pytest.mark.parametrize(("steps", "turns"), [(3, 1), (6, 1), (6, -1), (12, 2), (24, -4)])
@pytest.mark.parametrize("seed", range(3))
def test_phase_ignores_pose_origin_and_handedness(steps, turns, seed):
    found = geometry.phase(*ring(steps, turns=turns, seed=seed)[:2])
    assert found.turns == abs(turns)
    assert found.angle == pytest.approx(2 * np.pi * abs(turns) * np.arange(steps) / steps)
    assert (found.planarity, found.locking) == pytest.approx((1, 1))


def test_removing_the_sum_uncovers_the_ring():
    states, time, total = ring(12, turns=2, height=2, drift=1)
    assert geometry.phase(states, time).turns != 2
    found = geometry.phase(states, time, remove=total)
    assert found.angle == pytest.approx(np.arange(12) * np.pi / 3)


@pytest.mark.parametrize("seed", range(5))
def test_a_variable_that_the_states_do_not_carry_removes_nothing(seed):
    _, time, total = ring(6)
    angle = np.pi * time / 3 + 0.2 * np.random.default_rng(seed + 1).normal(size=len(time))
    found = geometry.phase(np.column_stack([np.cos(angle), np.sin(angle)]), time, remove=total)
    assert found.turns == 1
    assert found.locking == pytest.approx(np.exp(-(0.2**2) / 2), abs=0.005)


def test_noise_is_not_locked():
    _, time, _ = ring(6)
    assert geometry.phase(np.random.default_rng(0).normal(size=(600, 5)), time).locking < 0.2


def test_mean_phase_agrees_with_scipy():
    rng = np.random.default_rng(0)
    angles = np.arange(12) * np.pi / 3 + 0.05 * rng.normal(size=(25, 12))
    lapped = angles + 2 * np.pi * rng.integers(0, 3, size=angles.shape)
    found = geometry.mean_phase(geometry.Phase(row, 2, 1, 1) for row in lapped)
    expected = stats.circmean(lapped, np.pi, -np.pi, axis=0)
    assert found.angle == pytest.approx(np.unwrap(expected))
    assert found.deviation == pytest.approx(stats.circstd(lapped, axis=0))
    assert found.error == pytest.approx(stats.sem(angles), rel=0.01)
    assert found.turns.tolist() == [2] * 25


def test_bad_input_is_refused():
    states, time, total = ring(6)
    with pytest.raises(InputError, match="no phase"):
        geometry.phase(np.outer(total, [1, 2, 3]), time)
    with pytest.raises(InputError, match="same in every trial"):
        geometry.phase(states, time, remove=0.3 * time)
    with pytest.raises(InputError, match="one for each"):
        geometry.phase(states, time[1:])
    with pytest.raises(InputError, match="one length"):
        geometry.mean_phase([geometry.phase(*ring(steps)[:2]) for steps in (4, 6)])
