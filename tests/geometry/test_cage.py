"""The built cases on which the birdcage threshold is fixed. No trained network belongs here."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from curricle import geometry
from curricle.base.errors import InputError

BARS = (3, 4, 6, 12, 24)


def trials(steps, seed=0, count=200):
    """Stimuli as in the integration task (trials, steps), with flat time labels and sums."""
    rng = np.random.default_rng(seed)
    stimulus = rng.choice([-0.3, 0.3], (count, 1)) + 0.6 * rng.normal(size=(count, steps))
    return stimulus, np.tile(np.arange(steps), count), stimulus.cumsum(axis=1).ravel()


def built(
    steps, *, laps=1, radius=1, width=1, height=1, splay=0, memory=1, blur=0, haze=0, squash=0
):
    """A noisy cage in 40 units; each option bends or breaks one of its properties."""
    rng = np.random.default_rng(1)
    stimulus, time, total = trials(steps)
    level = lfilter([1], [1, -memory], stimulus).ravel()
    level = height * level / level.std()
    angle = 2 * np.pi * (laps * time + blur * rng.normal(size=len(time))) / steps
    reach = radius + splay * level
    shape = np.stack([reach * np.cos(angle), width * reach * np.sin(angle), level], axis=1)
    states = shape @ np.linalg.qr(rng.normal(size=(40, 3)))[0].T
    if squash:
        states = np.tanh(squash * states) / squash
    return states + (0.04 + haze) * rng.normal(size=states.shape), time, total


CAGES = {
    "plain": {},
    "short": {"height": 0.3},
    "tall": {"height": 3},
    "oval": {"width": 0.6},
    "tapered": {"splay": 0.25},
    "saturating": {"squash": 2},
    "jittered": {"blur": 0.2},
}
NOT_CAGES = {
    "ring without bars": ({"height": 0}, "readout"),
    "ring that echoes the stimulus": ({"memory": 0}, "readout"),
    "single line": ({"radius": 0}, "separation"),
    "flat fence": ({"width": 0}, "ring"),
    "bowed fence": ({"laps": 0.25, "radius": 3}, "ring"),
    "smooth cylinder": ({"blur": 1.5}, "separation"),
    "spokes": ({"splay": 2}, "parallel"),
    "high-dimensional": ({"haze": 0.3}, "compactness"),
}


@pytest.mark.parametrize("bars", BARS)
@pytest.mark.parametrize("kind", CAGES)
def test_built_cages_pass_with_a_margin(kind, bars):
    found = geometry.birdcage(*built(bars, **CAGES[kind]))
    assert found.is_birdcage
    assert found.score > geometry.BIRDCAGE_THRESHOLD + 0.1


@pytest.mark.parametrize("bars", BARS)
@pytest.mark.parametrize("kind", NOT_CAGES)
def test_a_broken_property_fails_its_own_part(kind, bars):
    options, part = NOT_CAGES[kind]
    found = geometry.birdcage(*built(bars, **options))
    assert not found.is_birdcage
    assert found.parts[part] < geometry.BIRDCAGE_THRESHOLD - 0.1


def orbit(steps):
    """The period-4 orbit of h' = tanh(2 R h), R the rotation by 90 degrees."""
    path = [np.ones(2)]
    for _ in range(100 + steps):
        path.append(np.tanh(2 * np.array([[0, -1], [1, 0]]) @ path[-1]))
    return np.array(path[-steps:])


@pytest.mark.parametrize("gain", [0.01, 1, 100])
def test_an_orbit_beside_an_accumulator_is_an_exact_birdcage(gain):
    _, time, total = trials(4)
    found = geometry.birdcage(np.column_stack([orbit(4)[time], gain * total]), time, total)
    assert found.score == pytest.approx(1, abs=1e-6)
    assert found.laps == 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_exact_integrator_and_an_exact_ring_score_nothing(dtype):
    _, time, total = trials(4)
    line = np.outer(total, [1, -2, 3, 0.1])
    for states in (total[:, None], line, np.column_stack([line, time == 0]), orbit(4)[time]):
        assert geometry.birdcage(states.astype(dtype), time, total).score < 1e-3


@pytest.mark.parametrize(("steps", "laps"), [(12, 2), (24, 4), (6, 1.5)])
def test_a_cage_circled_more_than_once_is_still_a_cage(steps, laps):
    found = geometry.birdcage(*built(steps, laps=laps))
    assert found.score > 0.8
    assert found.laps == pytest.approx(laps, abs=0.11)


def test_parts_match_their_closed_forms():
    assert geometry.birdcage(*built(12, width=1 / 3)).ring == pytest.approx(0.6, abs=0.02)
    _, time, _ = trials(6, count=3000)
    rng = np.random.default_rng(0)
    level, noise = rng.normal(size=len(time)), rng.normal(size=(len(time), 3))
    x, y = np.cos(np.pi * time / 3), np.sin(np.pi * time / 3)
    splayed = np.column_stack([(3 + level) * x, (3 + level) * y, level])
    assert geometry.birdcage(splayed, time, level).parallel == pytest.approx(0.5, abs=0.02)
    # A hexagon's bars are 1 apart, which is two SDs; the noise leaves a fifth of the variance.
    noisy = geometry.birdcage(np.column_stack([x, y, level]) + 0.5 * noise, time, level)
    assert noisy.separation == pytest.approx(0.5, abs=0.02)
    assert noisy.readout == pytest.approx(1 - 0.2**0.5, abs=0.02)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 2**32 - 1), st.floats(1e-6, 1e6))
def test_the_score_ignores_coordinates_scale_and_sample_order(seed, scale):
    rng = np.random.default_rng(seed)
    states, time, total = built(6, splay=0.3, blur=0.2)
    order, turn = rng.permutation(len(time)), np.linalg.qr(rng.normal(size=(40, 40)))[0]
    moved = geometry.birdcage(scale * (states[order] @ turn + 5), time[order], -7 * total[order])
    assert moved.parts == pytest.approx(geometry.birdcage(states, time, total).parts)


def test_bad_input_is_refused():
    states, time, total = built(6)
    assert geometry.birdcage(states, time, total[:, None]).is_birdcage
    for arguments, message in [
        ((states, time + 1, total), "counted from 0"),
        ((states, time % 2, total), "3 or more"),
        ((states, time, total[1:]), "one for each"),
        ((states, time, 0 * total), "output is constant"),
        ((0 * states, time, total), "states is constant"),
        ((np.nan * states, time, total), "NaN"),
        ((states[:12], time[:12], total[:12]), "10 trials"),
    ]:
        with pytest.raises(InputError, match=message):
            geometry.birdcage(*arguments)
