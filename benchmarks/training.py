"""Train the paper's network on one core with curricle, with JAX and with PyTorch.

    python benchmarks/training.py [--seconds 30]

Every side draws the same fresh batches, runs Adam from the same weights, and measures 64 test
sequences after every 16 updates; all of that is timed. Exits with 1 if a target is missed.
"""

import timing  # isort: skip

import argparse
from collections.abc import Callable
from functools import partial
from itertools import count

import jax
import jax.numpy as jnp
import numpy as np
import optax
import peers
import torch

from curricle.networks import Weights
from curricle.networks.initial import initial_network
from curricle.networks.settings import NetworkSettings
from curricle.tasks import Integrate
from curricle.training import Stage, Training
from curricle.training.batches import Feed
from curricle.training.trainer import Trainer

SETTINGS, STAGE = NetworkSettings(), Stage(Integrate(length=6), Training())
CELL, TEST = SETTINGS.equation, STAGE.test_set(seed=0)
UPDATES, RATE = STAGE.training.record_every, STAGE.training.learning_rate
STEPS = TEST.inputs.shape[1]
# Three products with the recurrent weights a step: forward, backward and for their gradient.
FLOPS = 6 * SETTINGS.units**2 * STAGE.training.batch_size * STEPS

Round = Callable[[], float]  # trains for UPDATES updates and returns the test loss


def own_cell(weights: Weights, state: jax.Array, inputs: jax.Array) -> jax.Array:
    """The same cell as a user would write it, which trains without the kernel."""
    drive = weights.w_rec @ state + weights.w_in @ inputs + weights.bias
    return (1 - CELL.leak) * state + CELL.leak * jnp.tanh(drive)


def curricle_round(trainer: Trainer) -> float:
    trainer.train_until(trainer.update + UPDATES)
    return trainer.measure().loss


def time_first(*arrays: np.ndarray) -> list[np.ndarray]:
    return [np.ascontiguousarray(array.swapaxes(-3, -2)) for array in arrays]


def batches() -> Callable[[], list[np.ndarray]]:
    """Gives the inputs and targets of one round after another."""
    feed, starts = Feed(STAGE, seed=0, position=0, usual_steps=STEPS), count(0, UPDATES)

    def draw() -> list[np.ndarray]:
        start = next(starts)
        ((block, _),) = feed.blocks(start, start + UPDATES)
        return time_first(block.inputs, block.targets)

    return draw


def jax_trainer(model: Callable[..., jax.Array], weights: Weights) -> Round:
    optimiser, draw, test = optax.adam(RATE), batches(), time_first(TEST.inputs, TEST.targets)
    state = (weights, optimiser.init(weights))
    loss = partial(peers.jax_loss, model, CELL)
    update = partial(peers.jax_update, loss, optimiser)
    train, measure = jax.jit(partial(jax.lax.scan, update)), jax.jit(loss)

    def run() -> float:
        nonlocal state
        state, _ = train(state, draw())
        return float(measure(state[0], *test))

    return run


def torch_trainer(weights: Weights) -> Round:
    (model, parameters), draw = peers.torch_loop(CELL, weights), batches()
    optimiser = torch.optim.Adam(parameters, RATE, fused=True)
    test = time_first(TEST.inputs, TEST.targets)

    def loss(inputs: np.ndarray, targets: np.ndarray) -> torch.Tensor:
        outputs = model(torch.from_numpy(inputs))
        return torch.nn.functional.mse_loss(outputs, torch.from_numpy(targets))

    def run() -> float:
        for batch in zip(*draw(), strict=True):
            optimiser.zero_grad()
            loss(*batch).backward()
            optimiser.step()
        with torch.no_grad():
            return float(loss(*test))

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=30, help="CPU time to measure for")
    seconds = parser.parse_args().seconds

    torch.set_flush_denormal(True)  # as XLA does
    trainer, own = (
        Trainer(STAGE, settings, initial_network(settings, 0), seed=0, position=0)
        for settings in (SETTINGS, NetworkSettings(cell=own_cell, init="identity"))
    )
    weights = trainer.start.weights()
    rounds = {
        "curricle": partial(curricle_round, trainer),
        "curricle, your own cell": partial(curricle_round, own),
        "JAX, scan": jax_trainer(peers.jax_scan, weights),
        "JAX, hand-written VJP": jax_trainer(peers.jax_by_hand, weights),
        "PyTorch, loop": torch_trainer(weights),
    }
    losses = [run() for run in rounds.values()]
    np.testing.assert_allclose(losses, losses[0], rtol=1e-4, err_msg="the trainers disagree")

    product, product_flops = timing.sgemm()
    times = timing.best_times(rounds | {"sgemm": product}, seconds=seconds)
    peak = product_flops / times.pop("sgemm")
    shares = {name: UPDATES * FLOPS / time / peak for name, time in times.items()}
    print(f"JAX {jax.__version__}, PyTorch {torch.__version__}, sgemm {peak / 1e9:.0f} GFLOP/s\n")
    print("| trainer | ms per update | of the sgemm peak |\n| --- | --- | --- |")
    for name, time in times.items():
        print(f"| {name} | {1e3 * time / UPDATES:.2f} | {shares[name]:.0%} |")

    ours, fastest_jax = shares["curricle"], max(shares[name] for name in shares if "JAX" in name)
    targets = {
        "times the faster JAX trainer": (ours / fastest_jax, 2),
        "times PyTorch": (ours / shares["PyTorch, loop"], 7),
        "of the sgemm peak": (ours, 0.75),
    }
    print()
    for name, (value, target) in targets.items():
        print(f"- {value:.2f} {name} (target {target}): {'met' if value >= target else 'MISSED'}")
    raise SystemExit(any(value < target for value, target in targets.values()))


if __name__ == "__main__":
    main()
