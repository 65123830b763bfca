"""Train a population of the paper's network on one GPU with curricle, with JAX and with PyTorch.

    python benchmarks/gpu.py [--seeds 25 1]

Every side runs Adam in full float32 from the same weights, on the same batches, which are already
on the device. Exits with 1 if curricle is not twice as fast as the fastest of the others.
"""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # PyTorch needs room too

import jax
import jax.numpy as jnp
import numpy as np
import optax
import peers
import torch

from curricle.kernels import gpu
from curricle.networks import Weights
from curricle.networks.initial import initial_network
from curricle.networks.settings import NetworkSettings
from curricle.runner.devices import UNTUNED
from curricle.tasks import Integrate
from curricle.training import Stage, Training
from curricle.training.batches import Block
from curricle.training.population import run_together
from curricle.training.trainer import Trainer

SETTINGS, STAGE = NetworkSettings(), Stage(Integrate(length=6), Training())
CELL, UPDATES, RATE = SETTINGS.equation, STAGE.training.record_every, STAGE.training.learning_rate
TURNS, UNROLL = 7, 18

Round = Callable[[], Any]  # trains for UPDATES updates and returns the recurrent weights


def stack(members: list[Any]) -> Any:
    return jax.tree.map(lambda *arrays: jnp.stack(arrays), *members)


def curricle_trainer(trainers: list[Trainer], block: Block) -> Round:
    state, bounds, counts = stack([(it.state, it.bounds, np.int32(UPDATES)) for it in trainers])
    train = jax.jit(partial(run_together, trainers[0].program), compiler_options=UNTUNED)
    return lambda: train(state, bounds, block, counts)[1].w_rec.block_until_ready()


def jax_trainer(model: Callable[..., jax.Array], weights: Weights, block: Block) -> Round:
    optimiser, batches = optax.adam(RATE), [array.swapaxes(2, 3) for array in block[:2]]
    update = partial(peers.jax_update, partial(peers.jax_loss, model, CELL), optimiser)

    @jax.jit
    @jax.vmap
    def train(weights: Weights, batches: Any) -> jax.Array:
        with jax.default_matmul_precision("highest"):
            return jax.lax.scan(update, (weights, optimiser.init(weights)), batches)[0][0].w_rec

    return lambda: train(weights, batches).block_until_ready()


def torch_trainer(weights: Weights, block: Block) -> Round:
    """A loop of batched products. A whole update is replayed as one CUDA graph."""
    start = [torch.tensor(np.array(array), device="cuda") for array in weights[:4]]
    w_rec, w_in, bias, w_out = parameters = [array.clone().requires_grad_() for array in start]
    inputs, targets = (
        torch.tensor(np.array(array), device="cuda").permute(1, 3, 0, 2, 4).contiguous()
        for array in block[:2]
    )  # updates, steps, seeds, batch, width
    given, wanted = inputs[0].clone(), targets[0].clone()
    optimiser = torch.optim.Adam(parameters, RATE, fused=True, capturable=True)

    def update() -> None:
        optimiser.zero_grad()
        drives, transposed = given @ w_in.mT + bias[:, None], w_rec.mT
        rates = [torch.zeros_like(drives[0])]
        for drive in drives.unbind():
            total = torch.baddbmm(drive, rates[-1], transposed)
            rates.append(torch.lerp(rates[-1], total.tanh(), CELL.leak))
        errors = torch.stack(rates[1:]) @ w_out.mT - wanted
        errors.square().mean(dim=(0, 2, 3)).sum().backward()
        optimiser.step()

    with torch.cuda.stream(side := torch.cuda.Stream()):
        torch.cuda.synchronize()
        update()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local"):
        update()

    @torch.no_grad()
    def run() -> torch.Tensor:
        for parameter, first in zip(parameters, start, strict=True):
            parameter.copy_(first)
            for memory in optimiser.state[parameter].values():
                memory.zero_()
        for batch, answers in zip(inputs, targets, strict=True):
            given.copy_(batch)
            wanted.copy_(answers)
            graph.replay()
        return w_rec.detach().cpu()

    return run


def compare(seeds: int) -> dict[str, float]:
    """Each side's median seconds for an update, taking turns."""
    trainers = [
        Trainer(STAGE, SETTINGS, initial_network(SETTINGS, seed), seed=seed, position=0)
        for seed in range(seeds)
    ]
    block = stack([next(it.feed.blocks(0, UPDATES))[0] for it in trainers])
    weights = stack([it.weights for it in trainers])
    rounds = {
        "curricle": curricle_trainer(trainers, block),
        "JAX, scan": jax_trainer(peers.jax_scan, weights, block),
        "JAX, scan, unrolled": jax_trainer(partial(peers.jax_scan, unroll=UNROLL), weights, block),
        "JAX, hand-written VJP, unrolled": jax_trainer(
            partial(peers.jax_by_hand, unroll=UNROLL), weights, block
        ),
        "PyTorch, CUDA graph": torch_trainer(weights, block),
    }
    ours, *others = (np.asarray(run()) - np.asarray(weights.w_rec) for run in rounds.values())
    if max(np.linalg.norm(other - ours) for other in others) > 1e-2 * np.linalg.norm(ours):
        raise SystemExit("the trainers disagree")
    times: dict[str, list[float]] = {name: [] for name in rounds}
    for name, run in [*rounds.items()] * TURNS:
        began = time.perf_counter()
        run()
        times[name].append((time.perf_counter() - began) / UPDATES)
    return {name: median(each) for name, each in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs="+", default=[25, 1])
    sizes, ratios = parser.parse_args().seeds, []
    if not gpu.serves(CELL.gates, SETTINGS.units):
        raise SystemExit("this needs a GPU that the kernel serves")
    print(f"{jax.devices()[0].device_kind}, JAX {jax.__version__}, PyTorch {torch.__version__}")
    for seeds in sizes:
        times = compare(seeds)
        print(f"\n| {seeds} at once | ms per update |\n| --- | --- |")
        print(*(f"| {name} | {1e3 * taken:.2f} |" for name, taken in times.items()), sep="\n")
        ours = times.pop("curricle")
        ratios.append(min(times.values()) / ours)
        print(f"\n{ratios[-1]:.2f} times the fastest other (target 2)", flush=True)
    raise SystemExit(min(ratios) < 2)


if __name__ == "__main__":
    main()
