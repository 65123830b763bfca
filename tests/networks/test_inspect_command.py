import json
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import brentq

from curricle.analysis.inspection import inspect
from curricle.networks import Cell, Network

TANH = "inspect a.npz --cell leaky --activation tanh --orientation to_from"
ROOT = brentq(lambda r: np.tanh(2 * r) - r, 0.5, 1)
SLOPE = 2 * (1 - ROOT**2)


def rotation(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


@pytest.fixture
def findings(cli):
    def run(options, **arrays):
        np.savez("a.npz", **arrays)
        code, printed, said = cli(f"{TANH} {options} --json --no-figure")
        assert code == 0, said
        return json.loads(printed)

    return run


@pytest.mark.parametrize("units", [2, 3])
def test_twice_the_identity_has_three_to_the_n_points(units, findings):
    found = findings("--leak 0.9", w_rec=2 * np.eye(units))
    stable = [point for point in found["fixed_points"] if point["stability"] == "stable"]
    assert (len(found["fixed_points"]), found["index_sum"]) == (3**units, 1)
    assert len(stable) == len(found["attractors"]) == 2**units
    for point in stable:
        np.testing.assert_allclose(np.abs(point["state"]), ROOT)
        np.testing.assert_allclose(point["eigenvalues"], [[0.1 + 0.9 * SLOPE, 0]] * units)


def test_attractors_that_no_orbit_reached_are_listed_too(findings):
    found = findings("--leak 0.9 --starts 16", w_rec=2 * np.eye(2))["attractors"]
    assert len(found) == 4
    assert [one["share"] for one in found[2:]] == [0, 0]


def test_a_quarter_turn_has_an_orbit_of_period_four(findings):
    [orbit] = findings("--leak 1", w_rec=2 * rotation(90))["attractors"]
    assert (orbit["kind"], orbit["period"], orbit["share"]) == ("periodic orbit", 4, 1)
    np.testing.assert_allclose(orbit["multipliers"], [[SLOPE**4, 0]] * 2, atol=1e-10)


def test_a_slow_spiral_is_no_cycle(findings):
    [end] = findings("--leak 1", w_rec=0.99 * rotation(60))["attractors"]
    assert (end["kind"], end["stability"]) == ("fixed point", "stable")


def test_a_constant_input_moves_the_fixed_point(findings):
    arrays = {"w_rec": np.zeros((2, 2)), "w_in": np.diag([1.0, 2]), "w_out": np.ones(2)}
    [point] = findings("--leak 1 --input -0.5,0.1", **arrays)["fixed_points"]
    np.testing.assert_allclose(point["state"], np.tanh([-0.5, 0.2]))
    np.testing.assert_allclose(point["output"], [np.tanh([-0.5, 0.2]).sum()])


@pytest.mark.parametrize(
    ("cell", "w_rec", "bias", "rest"),
    [
        (Cell("current", leak=0.5), [20], [0], 20),  # far outside the range of the rates
        (Cell("gru"), [0, 0, 4], [0] * 4, ROOT),
        (Cell("lstm"), [0, 0, 30, 0], [40, 0, 0, 40], np.tanh(2)),
    ],
)
def test_a_bistable_unit_of_any_cell_is_found(cell, w_rec, bias, rest):
    w_rec = np.array(w_rec, float)[:, None]
    network = Network(cell, w_rec, w_rec[:, :0], np.array(bias, float), {}, "", ())
    found = inspect(network, starts=64)
    resting = sorted(point.state[0] for point in found.fixed_points)
    np.testing.assert_allclose(resting, [-rest, 0, rest], atol=1e-8)
    assert len(found.attractors) == 2


def test_a_line_attractor_takes_one_row(cli):
    np.savez("a.npz", w_rec=np.diag([1.0, 0.5]))
    _, printed, _ = cli("inspect a.npz --cell leaky --leak 1 --activation relu --no-figure")
    assert printed.count("marginal fixed point, in") == 1
    assert "dimension 1, all fixed points" in printed


def test_the_figure_replaces_nothing(cli):
    np.savez("a.npz", w_rec=2 * rotation(90))
    Path("a-dynamics.png").write_text("mine")
    code, printed, said = cli(f"{TANH} --leak 1")
    assert (code, said) == (0, "Wrote a-dynamics-2.png\n")
    assert "stable orbit of period 4" in printed
    assert Path("a-dynamics-2.png").read_bytes().startswith(b"\x89PNG")
    assert cli(f"{TANH} --leak 1 -o a-dynamics.png")[0] == 2
    assert Path("a-dynamics.png").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "mend"),
    [
        ("", "give --leak"),
        ("--leak 1 --input 1,2,3", "give 2"),
        ("--leak 1 --input 1,nan", "NaN"),
        ("--leak 1 --input one", "a number for each channel"),
        ("--leak 1 --starts 1000000", "past the limit"),
        ("--leak 1 -o a.txt", ".png"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(options, mend, cli, tmp_path):
    np.savez("a.npz", w_rec=np.eye(2), w_in=np.eye(2))
    code, printed, said = cli(f"{TANH} {options}")
    assert (code, printed, mend in said) == (2, "", True)
    assert [path.name for path in tmp_path.iterdir()] == ["a.npz"]
