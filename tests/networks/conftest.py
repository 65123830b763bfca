import numpy as np
import pytest

from curricle.cli import main
from curricle.networks import Cell, Head, Network

CELLS = [
    Cell("leaky", "tanh", 0.9),
    Cell("leaky", "relu", 0.3, noise=0.05),
    Cell("current", "softplus", 0.2),
    Cell("gru"),
    Cell("lstm"),
]


@pytest.fixture(params=CELLS, ids=lambda cell: f"{cell.kind}-{cell.activation}")
def cell(request):
    return request.param


@pytest.fixture
def random_network():
    """A network in which no weight is zero, symmetric or contiguous."""

    def make(cell=CELLS[0], units=5, seed=0):
        rng = np.random.default_rng(seed)

        def draw(*shape):
            return (0.4 * rng.standard_normal(shape[::-1])).astype(np.float32).T

        rows = cell.gates * units
        heads = {
            "count:2": Head(draw(2, units), draw(2), "count:2"),
            "sum → é": Head(draw(1, units), draw(1), "integrate:1"),
        }
        weights = draw(rows, units), draw(rows, 3), draw(cell.bias_blocks * units)
        return Network(cell, *weights, heads, "sum → é", ("0", "1", "go"))

    return make


@pytest.fixture
def outputs():
    """A network's outputs (steps, outputs) for inputs (steps, channels), one step at a time."""

    def run(network, inputs):
        states = [np.zeros(network.cell.state_size(network.units), np.float32)]
        for row in np.asarray(inputs):
            states.append(network.update(states[-1], row))
        return network.read_out(np.array(states[1:]))

    return run


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder, and give its exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        try:
            main(line.split())
            code = 0
        except SystemExit as stopped:
            code = stopped.code
        return code, *capsys.readouterr()

    return run
