import itertools

import jax.numpy as jnp
import numpy as np
import pytest
from jax.tree_util import Partial
from scipy.linalg import block_diag

from curricle import dynamics
from curricle.base.errors import InputError

START = [0.3, 0.1]
GOLDEN = 180 * (3 - 5**0.5)


def _logistic(rate, h):
    return rate * h * (1 - h)


def _circle(turn, locking, h):
    """The unit circle attracts; on it, angle -> angle + turn + locking sin(6 angle)."""
    angle = jnp.arctan2(h[1], h[0])
    angle += 2 * jnp.pi * turn + locking * jnp.sin(6 * angle)
    return jnp.linalg.norm(h) ** 0.5 * jnp.array([jnp.cos(angle), jnp.sin(angle)])


def _driven(weights, h, x):
    return jnp.tanh(weights @ h + x)


def test_quarter_turns(maps):
    step = maps.leaky(2 * maps.rotation(90))
    found = dynamics.attractor(step, START)
    assert (found.kind, found.period, found.rotation_number) == ("periodic orbit", 4, 0.25)
    np.testing.assert_allclose(found.multipliers, [7.6616e-4] * 2, rtol=1e-4)
    np.testing.assert_allclose(abs(found.states), maps.r)
    np.testing.assert_allclose(dynamics.lyapunov_spectrum(step, START), [np.log(maps.c)] * 2)


def test_the_exact_birdcage_has_one_multiplier_of_one(maps):
    step = maps.leaky(block_diag(2 * maps.rotation(90), 1), linear=[False, False, True])
    found = dynamics.attractor(step, [*START, 0.7])
    assert (found.kind, found.period, found.stability) == ("periodic orbit", 4, "marginal")
    np.testing.assert_allclose(found.multipliers, [1, maps.c**4, maps.c**4])
    np.testing.assert_allclose(found.states[:, 2], 0.7)


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("degrees", [60, GOLDEN])
@pytest.mark.parametrize("gain", [0.99, 0.999, 1 - 1e-6, 1 - 1e-9])
def test_a_slow_spiral_is_never_a_cycle(maps, gain, degrees, linear):
    step = maps.leaky(gain * maps.rotation(degrees), linear=linear)
    found = dynamics.attractor(step, START)
    assert found.kind == ("fixed point" if linear or gain <= 0.999 else "undecided")
    if found.period:
        np.testing.assert_allclose(found.states, 0, atol=1e-7)
        np.testing.assert_allclose(abs(found.multipliers), gain)


@pytest.mark.parametrize("gain", [1 + 1e-9, 1.0001, 1.01, 1e3])
def test_growth_is_neither_a_cycle_nor_chaos(maps, gain):
    found = dynamics.attractor(maps.leaky(gain * maps.rotation(60), linear=True), START)
    assert (found.kind, found.unbounded) == ("undecided", gain >= 1.01)
    assert np.isfinite(found.states).all()


def test_pure_rotations(maps):
    sixth = dynamics.attractor(maps.leaky(maps.rotation(60), linear=True), START)
    assert (sixth.period, sixth.stability) == (6, "marginal")
    golden = dynamics.attractor(maps.leaky(maps.rotation(GOLDEN), linear=True), START)
    assert golden.kind == "invariant circle"
    assert golden.rotation_number == pytest.approx(GOLDEN / 360, abs=1e-10)


@pytest.mark.parametrize(
    ("turn", "locking"),
    [(0.1234567, 0.02), (-0.31416, 0.02), (0.49876, 0), (0.00314, 0), (1 / 6 + 0.0017, 0.01)],
)
def test_rotation_number_of_a_circle(turn, locking):
    angle = 0.0
    for _ in range(100_000):
        angle += 2 * np.pi * turn + locking * np.sin(6 * angle)
    found = dynamics.attractor(Partial(_circle, float(turn), float(locking)), START)
    assert (found.kind, found.period) == ("invariant circle", None)
    assert found.rotation_number == pytest.approx(abs(angle) / (2e5 * np.pi), abs=1e-5)


def test_just_inside_the_locking_range_is_periodic():
    found = dynamics.attractor(Partial(_circle, 1 / 6 + 0.00158, 0.01), START)
    assert (found.period, found.rotation_number) == (6, 1 / 6)


def test_a_torus_is_undecided(maps):
    weights = 1.3 * block_diag(maps.rotation(33), maps.rotation(71))
    found = dynamics.attractor(maps.leaky(weights), START * 2, max_steps=16384)
    assert found.kind == "undecided"


@pytest.mark.parametrize(("rate", "period"), [(2, 1), (2.999, 1), (3.001, 2), (3.5, 4), (3.83, 3)])
def test_logistic_periods(rate, period):
    found = dynamics.attractor(Partial(_logistic, float(rate)), [0.3])
    assert found.period == period
    slope = np.prod(rate * (1 - 2 * found.states))
    assert found.multipliers[0] == pytest.approx(slope, abs=1e-9)


def test_logistic_chaos():
    step = Partial(_logistic, 4.0)
    found = dynamics.attractor(step, [0.3])
    assert (found.kind, found.exponent) == ("chaos", pytest.approx(np.log(2), abs=2e-3))
    assert dynamics.lyapunov_spectrum(step, [0.3]) == pytest.approx([np.log(2)], abs=1e-3)
    assert len(dynamics.attractors(step, [[0.3], [0.11], [0.87]])) == 1


def test_an_unstable_point_holds_only_an_orbit_that_is_exactly_on_it(maps):
    step = maps.leaky(np.diag([1.01, 0.5]))
    assert dynamics.attractor(step, [0, 0]).stability == "unstable"
    assert dynamics.attractor(step, [1e-14, 0]).states[0, 0] > 0.1


def test_locking_to_an_input_and_a_subharmonic():
    cue = np.array([[0.1, 0], [0, 0], [0, 0]])
    for gain, period in ((0.5, 3), (-2.0, 6)):
        found = dynamics.attractor(Partial(_driven, gain * np.eye(2)), START, inputs=cue)
        assert (found.kind, found.period) == ("periodic orbit", period)
        following = np.tanh(gain * found.states + np.resize(cue, (period, 2)))
        np.testing.assert_allclose(following, np.roll(found.states, -1, axis=0), atol=1e-11)
        slopes = np.prod(gain * (1 - found.states**2), axis=0)
        np.testing.assert_allclose(found.multipliers, np.sort(slopes)[::-1])


def test_rates_under_an_input_are_per_step(maps):
    weights, silence = 1.2 * maps.rotation(77), np.zeros((6, 2))
    free = dynamics.attractor(maps.leaky(weights), START)
    driven = dynamics.attractor(Partial(_driven, weights), START, inputs=silence)
    assert free.kind == driven.kind == "invariant circle"
    assert driven.rotation_number == pytest.approx(free.rotation_number, abs=1e-6)
    spectrum = dynamics.lyapunov_spectrum(
        Partial(_driven, np.diag([0.2, 0.7])), START, inputs=silence
    )
    np.testing.assert_allclose(spectrum, np.log([0.7, 0.2]))


def test_distinct_attractors_and_their_basins(maps, rng):
    starts = rng.normal(size=(40, 2))
    found = dynamics.attractors(maps.leaky(2 * np.eye(2)), starts)
    assert len(found) == 4
    ends = np.array([found[label].states[0] for label in found.labels])
    np.testing.assert_allclose(ends, maps.r * np.sign(starts))
    assert np.all(np.diff(found.shares) <= 0)


@pytest.mark.parametrize(("degrees", "kind"), [(90, "periodic orbit"), (77, "invariant circle")])
def test_phases_of_one_cycle_are_one_attractor(maps, degrees, kind):
    step = maps.leaky(block_diag(1.2 * maps.rotation(degrees), 2))
    starts = list(itertools.product([-0.3, 0.4], repeat=3))
    found = dynamics.attractors(step, starts)
    assert [one.kind for one in found] == [kind] * 2
    assert list(found.labels) == [0, 1] * 4


def test_henon_exponents():
    def henon(h):
        return jnp.array([1 - 1.4 * h[0] ** 2 + h[1], 0.3 * h[0]])

    spectrum = dynamics.lyapunov_spectrum(henon, [0, 0], steps=50_000)
    assert spectrum.sum() == pytest.approx(np.log(0.3))
    assert spectrum[0] == pytest.approx(0.419, abs=0.01)


def test_leading_exponents_of_a_linear_map(maps):
    step = maps.leaky(np.diag([0.1, 0.0, 0.9]), linear=True)
    np.testing.assert_allclose(
        dynamics.lyapunov_spectrum(step, np.ones(3), top=2), np.log([0.9, 0.1])
    )
    with pytest.raises(InputError, match="overflows"):
        dynamics.lyapunov_spectrum(maps.leaky(2 * np.eye(3), linear=True), np.ones(3), top=2)


def test_orbits_that_linger_on_different_arcs_of_one_circle_are_one_attractor():
    angle = 2 * np.pi * (7 / 82 + 2.5e-6)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])

    def step(h):  # a unit circle on each side of a bistable third unit
        ring = turn @ h[:2] / jnp.linalg.norm(h[:2]) ** 0.5
        return jnp.append(ring, jnp.tanh(2 * h[2]))

    starts = np.random.default_rng(0).normal(size=(12, 3))
    found = dynamics.attractors(step, starts)
    assert [one.kind for one in found] == ["invariant circle"] * 2


@pytest.mark.parametrize("weakest", [0.5, 0.05, 1e-3, 1e-7])
def test_a_wide_spectrum_keeps_its_weakest_exponent(weakest, rng):
    gains, turn = np.geomspace(0.99, weakest, 6), np.linalg.qr(rng.normal(size=(6, 6))).Q
    matrix = (turn * gains) @ turn.T
    found = dynamics.lyapunov_spectrum(lambda h: matrix @ h, np.ones(6), steps=512)
    np.testing.assert_allclose(found, np.log(gains), atol=1e-6)
