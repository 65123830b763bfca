"""Whole updates against PyTorch in float64."""

import numpy as np
import pytest

from curricle import tasks
from curricle.training.batches import Block

SHORT = {"fixation": 2, "stimulus": (4, 12), "delay": (0, 3)}
CLASSES = tasks.Decision(loss="cross_entropy", **SHORT)
ADAMW = {"optimizer": "adamw", "weight_decay": 0.5, "clip": 0.05}
PENALTIES = {"weight_penalty": 0.01, "activity_penalty": 0.3}


def fit(oracle, optimiser, batches, *, clip=np.inf, **loss):
    """Returns the norm of each gradient before it was clipped."""
    norms = []
    for batch in batches:
        optimiser.zero_grad()
        oracle.loss(batch, **loss).backward()
        norms.append(float(oracle.torch.nn.utils.clip_grad_norm_(oracle.trained, clip)))
        optimiser.step()
    return np.array(norms)


def test_the_defaults_are_the_papers_protocol_and_adam_starts_afresh(full_size, in_torch):
    task, network = tasks.Integrate(length=6), None
    for position in range(2):
        setup = full_size(task, {}, {}, before=network, position=position)
        trainer, batches = setup.trained(4), setup.batches(0, 4)
        if network is None:
            np.testing.assert_array_equal(trainer.start.w_rec, 0.5 * np.eye(100))
            assert not trainer.start.bias.any()
        assert all(batch.mask.sum() == 32 * 198 for batch in batches)

        oracle, network = in_torch(trainer.start), trainer.network()
        assert (oracle.cell.kind, oracle.cell.activation, oracle.cell.leak) == (
            "leaky",
            "tanh",
            0.9,
        )
        fit(oracle, oracle.torch.optim.Adam(oracle.trained, lr=1e-4), batches)
        oracle.assert_moved_alike(trainer, 1e-4)
        assert not network.b_out.any()

    test = setup.stage.test_set(seed=3)
    assert test.inputs.shape == (64, 198, 2)
    exact = oracle.loss(Block(test.inputs, test.targets, test.mask, None)).item()
    assert trainer.measure().loss == pytest.approx(exact, rel=1e-5)


def test_adamw_with_clipping_penalties_and_cross_entropy(small, in_torch):
    setup = small(CLASSES, **ADAMW, **PENALTIES)
    trainer = setup.trained(6)
    oracle = in_torch(trainer.start)
    optimiser = oracle.torch.optim.AdamW(oracle.trained, lr=0.01, weight_decay=0.5)
    fit(oracle, optimiser, setup.batches(0, 6), clip=0.05, objective="cross_entropy", **PENALTIES)
    oracle.assert_moved_alike(trainer, 1e-4)


def test_sgd_with_momentum_clips_only_large_gradients(small, in_torch):
    """Adam hides a gradient's scale; SGD shows it. The mixture masks both steps and outputs."""
    members = {"Sum": tasks.Integrate(length=6), "Choice": tasks.Decision(**SHORT)}
    setup = small(tasks.Mixture(tasks=members), optimizer="sgd", momentum=0.8, clip=4, **PENALTIES)
    trainer = setup.trained(20)
    oracle = in_torch(trainer.start)
    optimiser = oracle.torch.optim.SGD(oracle.trained, lr=0.01, momentum=0.8)
    norms = fit(oracle, optimiser, setup.batches(0, 20), clip=4, **PENALTIES)
    assert norms.min() < 4 < norms.max()
    oracle.assert_moved_alike(trainer, 1e-4)


def one(shape, *index):
    chosen = np.zeros(shape, bool)
    chosen[index] = True
    return chosen


ALL, CHESS = slice(None), np.indices((10, 10)).sum(axis=0) % 2 == 1


@pytest.mark.parametrize(
    ("choice", "free"),
    [
        ({"freeze": "recurrent"}, [False, True, True, True]),
        ({"freeze": ["input", "bias", "readout"]}, [True, False, False, False]),
        ({"freeze": [{"group": "recurrent", "mask": CHESS}]}, [~CHESS, True, True, True]),
        ({"train_only": "input:motion"}, [False, one((10, 2), ALL, 1), False, False]),
        (
            {"train_only": [{"group": "recurrent", "rows": [1, 2], "columns": [7]}, "bias"]},
            [one((10, 10), [1, 2], 7), False, True, False],
        ),
        (
            {"train_only": "readout", "freeze": {"group": "readout", "rows": [0]}},
            [False, False, False, ~one((3, 10), 0)],
        ),
    ],
)
def test_frozen_weights_neither_decay_nor_count_towards_clipping(small, in_torch, choice, free):
    setup = small(CLASSES, {"init": "xavier"}, **ADAMW, **PENALTIES, **choice)
    trainer = setup.trained(4)
    start, end = trainer.start.weights(), trainer.network().weights()
    for before, after, chosen in zip(start, end, free, strict=False):
        np.testing.assert_array_equal(before != after, np.broadcast_to(chosen, before.shape))

    oracle = in_torch(trainer.start)
    torch = oracle.torch
    optimiser = torch.optim.AdamW(oracle.trained, lr=0.01, weight_decay=0.5)
    for weights, chosen in zip(oracle.trained, free, strict=True):
        weights.register_hook(lambda gradient, chosen=chosen: gradient * torch.tensor(chosen))
    for batch in setup.batches(0, 4):
        fit(oracle, optimiser, [batch], clip=0.05, objective="cross_entropy", **PENALTIES)
        for weights, chosen, before in zip(oracle.trained, free, start, strict=False):
            weights.data = weights.data.where(torch.tensor(chosen), torch.tensor(before))
    oracle.assert_moved_alike(trainer, 1e-4)
