"""Where training batches come from, and what shapes they arrive in."""

import itertools
import os
import subprocess
import sys

import numpy as np
import pytest

from curricle import InputError, tasks
from curricle.base.seeding import digest
from curricle.training import Stage, Training
from curricle.training.batches import Feed

SUM = tasks.Integrate(length=6)


def fed():
    task = tasks.Mixture(tasks={"Sum": SUM, "Anti": tasks.MemoryAnti(), "Bits": tasks.FlipFlop()})
    return digest(list(Feed(Stage(task, Training()), 7, 1, usual_steps=200).blocks(5, 8)))


def test_another_process_draws_the_same_batches():
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    printed = subprocess.check_output([sys.executable, __file__], env=environment, text=True)
    assert printed.strip() == fed()


def test_no_two_seeds_updates_stages_or_purposes_share_a_stream(small):
    """Noise alone, in which a stream that is only shifted would still repeat its numbers."""
    noise, drawn, noise_seeds = tasks.Integrate(length=6, mean=0), [], []
    for seed in range(3):
        for position in range(3):
            batches = small(noise, seed=seed, position=position).batches(0, 3)
            drawn += [batch.inputs for batch in batches]
            noise_seeds += [batch.noise_seed for batch in batches]
        setup = small(noise, seed=seed)
        drawn.append(setup.stage.test_set(seed).inputs)
        drawn.append(noise.held_out("analysis", sequences=6, steps=24, seed=seed).inputs)
        drawn.append(small(tasks.Count(length=6, mean=0), seed=seed).batches(0, 1)[0].inputs)
    for one, other in itertools.combinations(drawn, 2):
        assert len(np.intersect1d(one[..., 0], other[..., 0])) <= 1  # one may match by chance
    assert len(set(noise_seeds)) == len(noise_seeds)


def test_a_batch_depends_on_neither_the_optimiser_nor_where_training_paused(small):
    whole = small(SUM).batches(0, 40)
    other = small(SUM, optimizer="sgd", batches_per_epoch=7, criterion={"below": 0.01})
    assert len(whole) == 40
    np.testing.assert_equal(other.batches(0, 3) + other.batches(3, 40), whole)


def test_a_mixture_delivers_the_batch_size_asked_for(small):
    task = tasks.Mixture(tasks={"A": (SUM, 3), "B": tasks.Count(length=6), "C": tasks.FlipFlop()})
    for batch in small(task, batch_size=7).batches(0, 20):
        assert batch.mask.any(axis=(1, 2)).tolist() == [True] * 7


def uneven(rng, batch_size, steps):
    signal = rng.standard_normal((batch_size, rng.integers(2, steps + 1), 2))
    return signal, signal[..., 0].cumsum(axis=1)


def test_varying_lengths_compile_at_most_twice_and_padding_changes_nothing(small, in_torch, caplog):
    import jax  # not at the top, which the other process runs

    setup = small(tasks.from_function(uneven))
    with jax.log_compiles():
        trainer, batches = setup.trained(40), setup.batches(0, 40)
    assert 1 <= caplog.text.count("Finished XLA compilation of jit(run_updates)") <= 2

    lengths = [int(batch.mask[0].sum()) for batch in batches]
    assert len(set(lengths)) > 10
    assert min(lengths) < setup.stage.test_set(3).inputs.shape[1] < max(lengths)
    oracle = in_torch(trainer.start)
    optimiser = oracle.torch.optim.Adam(oracle.trained, lr=0.01)
    for batch, length in zip(batches, lengths, strict=True):
        optimiser.zero_grad()
        oracle.loss(type(batch)(*(part[:, :length] for part in batch[:3]), None)).backward()
        optimiser.step()
    oracle.assert_moved_alike(trainer, 1e-4)


def test_a_batch_longer_than_the_sequence_is_refused():
    feed = Feed(Stage(tasks.MemoryPro(), Training(sequence_length=24)), 0, 0, usual_steps=24)
    with pytest.raises(InputError, match="raise sequence_length from 24"):
        next(feed.blocks(0, 1))


if __name__ == "__main__":
    print(fed())
