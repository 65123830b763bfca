"""What training promises for every cell and task. Each appears at least once, not in every pair."""

from dataclasses import replace

import numpy as np
import pytest

from curricle import tasks
from curricle.networks.cell import ACTIVATIONS, GATES, RATE_CELLS
from curricle.runner import stagefile
from curricle.runner.stagefile import StoredStage


def softsign_cell(weights, state, inputs):
    drive = weights.w_rec @ state + weights.w_in @ inputs + weights.bias
    return 0.5 * state + 0.5 * drive / (1 + abs(drive))


def echo(rng, batch_size, steps):
    signal = rng.standard_normal((batch_size, steps))
    return signal, np.roll(signal, 1, axis=1), np.arange(steps)[None] >= 1


# Tasks that share a cell also share their shapes, and so are compiled once.
HELD = {"fixation": (1, 3), "stimulus": (4, 14)}
DELAYED = {"fixation": (1, 3), "stimulus": (2, 7), "delay": (0, 7)}
MIXED = {"Sum": tasks.Integrate(length=6), "Pro": (tasks.MemoryPro(**DELAYED), 2)}
GROUPS = [
    ({}, [tasks.Integrate(length=6), tasks.Integrate(length=(3, 9))]),
    ({"activation": "relu", "noise": 0.1}, [tasks.Count(length=6), tasks.FlipFlop()]),
    (
        {"activation": "softplus", "leak": 0.4},
        [tasks.Decision(**DELAYED), tasks.ParametricMemory(**HELD, delay=0, probe=0)],
    ),
    (
        {"cell": "current", "leak": 0.3, "init": "gaussian", "noise": 0.1},
        [
            *(tasks.DelayPro(**HELD), tasks.DelayAnti(**HELD)),
            *(tasks.MemoryPro(**DELAYED), tasks.MemoryAnti(**DELAYED)),
        ],
    ),
    ({"cell": "current", "activation": "relu"}, [tasks.ContextDecision(**DELAYED)]),
    ({"cell": "current", "activation": "softplus"}, [tasks.Sine(response=12)]),
    ({"cell": "gru"}, [tasks.MatchToSample(loss="cross_entropy", **DELAYED)]),
    ({"cell": "lstm"}, [tasks.Mixture(tasks=MIXED)]),
    ({"cell": softsign_cell}, [tasks.from_function(echo)]),
]
PAIRS = [(network, task) for network, group in GROUPS for task in group]


def equation(network):
    cell = network.get("cell", "leaky")
    return cell if isinstance(cell, str) else "own", network.get("activation", "tanh")


every_pair = pytest.mark.parametrize(
    ("network", "task"), PAIRS, ids=["-".join([*equation(n), task.kind]) for n, task in PAIRS]
)


def test_no_cell_or_task_is_left_out():
    cells = {(c, f) for c in GATES for f in (ACTIVATIONS if c in RATE_CELLS else ["tanh"])}
    assert cells <= {equation(network) for network, _ in PAIRS}
    assert set(tasks.KINDS) - {task.kind for _, task in PAIRS} == {"neurogym"}


@every_pair
def test_gradients_match_float64(small, in_torch, network, task):
    before = small(task, network).trained(3).network()  # so that no bias is zero
    setup = small(task, network, before=before, position=1)
    trainer, oracle = setup.trained(1), in_torch(before)
    oracle.loss(*setup.batches(0, 1), task.objective).backward()
    # Five weights and a count come first. Adam's first mean is a tenth of the first gradient.
    for mean, weights in zip(trainer.save()[6:10], oracle.trained, strict=True):
        exact = weights.grad.numpy()
        assert np.linalg.norm(10 * mean - exact) < 1e-5 * np.linalg.norm(exact)


@every_pair
def test_a_stored_stage_is_whole_and_resumes_bit_for_bit(small, tmp_path, network, task):
    setup = small(task, network)
    early, straight = setup.trained(5), setup.trained(23)
    saved = StoredStage({}, early.start, early.network(), [early.measure()], early.save())
    (tmp_path / "stage.npz").write_bytes(stagefile.encode(saved))
    loaded = stagefile.load(tmp_path / "stage.npz")
    assert loaded.curve == saved.curve
    assert loaded.final.cell == saved.final.cell

    final = loaded.final
    if not final.cell.built_in:  # a file holds no code
        final = replace(final, cell=setup.settings.equation)
    assert final.score(task, setup.stage.test_set(3), seed=3) == saved.curve[0][1:]

    resumed = setup.trained(0)
    resumed.restore(5, final, loaded.state)
    assert resumed.measure() == saved.curve[0]
    resumed.train_until(23)
    assert resumed.measure() == straight.measure()
    np.testing.assert_equal(resumed.save(), straight.save())
    np.testing.assert_equal(resumed.network().weights(), straight.network().weights())
