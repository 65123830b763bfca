"""Networks of the paper's size, trained for real, do what is known of them."""

import numpy as np
import pytest

import curricle
from curricle import dynamics, tasks


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    study = curricle.Study(
        seeds=1,
        training={"batches_per_epoch": 16},
        tasks={"Count6": tasks.Count(length=6), "Bits": tasks.FlipFlop(bits=2)},
        curricula={
            "count": ["Count6"],
            "bits": [{"task": "Bits", "learning_rate": 3e-3, "criterion": {"below": 0.01}}],
        },
    )
    out = tmp_path_factory.mktemp("trained")
    return curricle.run(study, out, workers=1, report=False, progress=False)


def test_a_two_bit_flip_flop_has_an_attractor_for_each_memory(trained):
    assert trained.analyse("attractors", "bits").kind.tolist() == ["fixed point"] * 4
    subject = trained.subject("bits", 0)
    found = dynamics.fixed_points(subject.network.step(), subject.states[subject.some(256)])
    memories = {tuple(np.sign(subject.network.w_out @ point.state)) for point in found.stable}
    assert (len(found.stable), len(memories), found.index_sum) == (4, 4, 1)


def test_count6_turns_once_and_its_verdict_matches_a_long_run_without_the_cue(trained):
    row, subject = trained.analyse("rotation", "count").iloc[0], trained.subject("count", 0)
    network, state = subject.network, subject.states[0].astype(float)
    for _ in range(5000):
        before, state = state, 0.1 * state + 0.9 * np.tanh(network.w_rec @ state + network.bias)
    assert row.turns == 1
    assert row.sustained == (np.linalg.norm(state - before) > 1e-3)
