"""Time the search for fixed points beside Adam on the squared speed in PyTorch, on one core.

    python benchmarks/fixed_points.py

Both start from the same 1,024 noisy states of a trained 100-unit two-bit flip-flop network. Adam
runs on all starts at once until q = |F(h) - h|^2 / 2 is below 1e-12, dropping each start that gets
there, or for 5,000 steps. It is given the best of several learning rates and both precisions.
Peak memory is measured first, on a 512-unit network.
"""

import os

if hasattr(os, "sched_setaffinity"):  # before any library counts its cores
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import resource
import sys
import time
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from curricle import dynamics
from curricle.networks import Network
from curricle.networks.initial import initial_network
from curricle.networks.settings import NetworkSettings
from curricle.tasks import FlipFlop
from curricle.training import Stage, Training
from curricle.training.trainer import Trainer

STARTS = 1024
TASK = FlipFlop()


def trained(units: int, updates: int) -> tuple[Network, np.ndarray]:
    """A flip-flop network, and starts: its own states with noise of SD 0.5."""
    settings = NetworkSettings(units=units)
    stage = Stage(TASK, Training(learning_rate=1e-3))
    trainer = Trainer(stage, settings, initial_network(settings, 0), seed=0, position=0)
    trainer.train_until(updates)
    network, rng = trainer.network(), np.random.default_rng(0)
    states = rng.choice(network.simulate(TASK).states.reshape(-1, units), STARTS)
    print(f"{units} units: test loss {network.evaluate(TASK).loss:.3f}")
    return network, states + 0.5 * rng.normal(size=states.shape)


def timed(call: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return call(*arguments), time.process_time() - start


def residuals(network: Network, states: np.ndarray) -> np.ndarray:
    drive = states @ network.w_rec.T.astype(float) + network.bias
    return network.cell.leak * np.linalg.norm(np.tanh(drive) - states, axis=1)


def with_curricle(network: Network, starts: np.ndarray) -> np.ndarray:
    return np.array([point.state for point in dynamics.fixed_points(network.step(), starts)])


def with_adam(network: Network, starts: np.ndarray, rate: float, precision: str) -> np.ndarray:
    import torch

    weights, bias, states = (
        torch.tensor(array.astype(precision)) for array in (network.w_rec, network.bias, starts)
    )
    optimiser = torch.optim.Adam([states.requires_grad_()], lr=rate)
    ends, active = states.detach().clone(), torch.arange(len(starts))
    for _ in range(5000):
        here = states[active]
        flow = network.cell.leak * (torch.tanh(torch.addmm(bias, here, weights.T)) - here)
        q = 0.5 * flow.square().sum(dim=1)
        ends[active] = here.detach()
        if not len(active := active[q >= 1e-12]):
            break
        optimiser.zero_grad()
        q.sum().backward()
        optimiser.step()
    return ends.numpy().astype(float)


def memory() -> None:
    network, starts = trained(512, 500)
    found, seconds = timed(with_curricle, network, starts)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak /= 1e9 if sys.platform == "darwin" else 1e9 / 1024
    print(f"  {len(found)} points in {seconds:.2f} s; whole process peaked at {peak:.2f} GB")
    assert residuals(network, found).max() <= 1e-10
    assert peak < 2


def speed() -> None:
    network, starts = trained(100, 1000)
    found, first = timed(with_curricle, network, starts)
    ours = float(np.median([timed(with_curricle, network, starts)[1] for _ in range(7)]))
    worst = residuals(network, found).max()
    print(f"  {dynamics.fixed_points(network.step(), starts)}")
    print(f"  curricle: {ours:.3f} s ({first:.2f} s with compiling), worst residual {worst:.1e}")
    assert worst <= 1e-10

    import torch

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    with_adam(network, starts[:1], 0.1, "float32")  # its first call loads more of PyTorch
    times = []
    for precision, rate in product(("float32", "float64"), (0.1, 0.01)):
        ends, seconds = timed(with_adam, network, starts, rate, precision)
        arrived = ends[residuals(network, ends) < 1e-5]
        distances = cdist(arrived, found)
        assert (distances.min(axis=1) < 1e-2).all(), "Adam found a point that curricle did not"
        print(
            f"  Adam, {precision}, rate {rate}: {seconds:.2f} s; {len(arrived)} starts reach a "
            f"residual of 1e-5, at {len(set(distances.argmin(axis=1)))} of {len(found)} points"
        )
        times.append(seconds)
    print(f"  curricle is {min(times) / ours:.0f} times as fast as the fastest")


if __name__ == "__main__":
    with threadpool_limits(1):
        memory()
        speed()
