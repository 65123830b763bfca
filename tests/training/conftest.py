"""Small trainers, studies run without workers, and training written again in float64 PyTorch.

Compiling takes most of these tests' time, so they keep to one size wherever they can.
"""

import jax
import numpy as np
import pytest

import curricle
from curricle.networks import Weights
from curricle.networks.initial import initial_network
from curricle.networks.rollout import draw_noise
from curricle.networks.settings import NetworkSettings
from curricle.runner import job
from curricle.runner.manifest import manifest_of
from curricle.runner.store import Store
from curricle.runner.tree import Tree
from curricle.training import Stage, Training
from curricle.training.batches import Block, Feed
from curricle.training.trainer import Trainer

SMALL = {"learning_rate": 0.01, "batch_size": 5, "sequence_length": 24, "test_sequences": 6}


class Setup:
    """One stage of one seed."""

    def __init__(self, task, network, training, *, before=None, seed=3, position=0):
        self.stage, self.settings = Stage(task, Training(**training)), NetworkSettings(**network)
        self.before = before or initial_network(self.settings, seed)
        self.place = {"seed": seed, "position": position}

    def trained(self, updates):
        trainer = Trainer(self.stage, self.settings, self.before, **self.place)
        if updates:
            trainer.train_until(updates)
        return trainer

    def batches(self, start, stop):
        feed = Feed(self.stage, **self.place, usual_steps=self.stage.training.sequence_length)
        blocks = feed.blocks(start, stop)
        return [Block(*(part[k] for part in block)) for block, n in blocks for k in range(n)]


@pytest.fixture
def full_size():
    return Setup


@pytest.fixture
def small():
    def setup(task, network=None, *, before=None, seed=3, position=0, **training):
        network = {"units": 10} | (network or {})
        return Setup(task, network, SMALL | training, before=before, seed=seed, position=position)

    return setup


@pytest.fixture
def small_study():
    def study(training=None, **tables):
        training = SMALL | {"batches_per_epoch": 2, "max_epochs": 2} | (training or {})
        return curricle.Study(seeds=1, network={"units": 10}, training=training, **tables)

    return study


@pytest.fixture
def run_here(tmp_path):
    """What `curricle.run` stores, but trained in this process."""

    def run(study):
        tree, store = Tree.of(study), Store(tmp_path / study.name)
        store.register(manifest := manifest_of(study, tree))
        for seed in study.seeds:
            for node in tree.nodes.values():
                job.complete(store, seed, node, lambda record: None)
        return curricle.Results(store, manifest, study)

    return run


class TorchNetwork:
    """Shares no equation, loss or optimiser with curricle. GRU and LSTM are PyTorch's own."""

    def __init__(self, network):
        self.torch = torch = pytest.importorskip("torch")
        self.cell = network.cell
        self.weights = Weights(*(torch.tensor(w.astype(float)) for w in network.weights()))
        self.trained = [w.requires_grad_() for w in self.weights[:4]]

    def step(self, h, memory, x, noise):
        """The next state, memory and rates."""
        torch, (w_rec, w_in, bias, *_), a = self.torch, self.weights, self.cell.leak
        f, units = getattr(torch.nn.functional, self.cell.activation), h.shape[1]
        if self.cell.kind == "leaky":
            h = (1 - a) * h + a * f(h @ w_rec.T + x @ w_in.T + bias + noise)
        elif self.cell.kind == "current":
            h = (1 - a) * h + a * (f(h) @ w_rec.T + x @ w_in.T + bias + noise)
            return h, memory, f(h)
        elif self.cell.kind == "gru":
            recalled = torch.nn.functional.pad(bias[-units:], (2 * units, 0))
            h = torch.gru_cell(x, h, w_in, w_rec, bias[:-units], recalled)
        elif self.cell.kind == "lstm":
            h, memory = torch.lstm_cell(x, (h, memory), w_in, w_rec, bias, 0 * bias)
        else:  # a user's cell, written in arithmetic that serves both libraries
            h = torch.vmap(lambda h, x: self.cell.function(self.weights, h, x))(h, x)
        return h, memory, h

    def rates(self, batch):
        torch, shape = self.torch, (*batch.inputs.shape[:2], self.weights.w_rec.shape[1])
        noise = np.zeros(shape)
        if self.cell.noise:
            noise += np.asarray(_draw_noise(self.cell, batch.noise_seed, shape))
        h = memory = torch.zeros(shape[::2], dtype=torch.float64)
        inputs, noise, rates = torch.tensor(batch.inputs).double(), torch.tensor(noise), []
        for t in range(shape[1]):
            h, memory, rate = self.step(h, memory, inputs[:, t], noise[:, t])
            rates.append(rate)
        return torch.stack(rates, dim=1)

    def loss(self, batch, objective="mse", weight_penalty=0, activity_penalty=0):
        torch, functional, rates = self.torch, self.torch.nn.functional, self.rates(batch)
        outputs = rates @ self.weights.w_out.T
        targets, mask = torch.tensor(batch.targets).double(), torch.tensor(batch.mask).double()
        if objective == "mse":
            errors, shares = functional.mse_loss(outputs, targets, reduction="none"), mask
        else:
            classes, shares = targets.argmax(dim=-1), mask[..., 0]
            errors = functional.cross_entropy(outputs.mT, classes, reduction="none")
        ends = [np.flatnonzero(sequence.any(axis=-1))[-1] + 1 for sequence in batch.mask]
        active = torch.cat([sequence[:end] for sequence, end in zip(rates, ends, strict=True)])
        matrices = (self.weights.w_rec, self.weights.w_in, self.weights.w_out)
        return (
            (errors * shares).sum() / shares.sum()
            + activity_penalty * active.square().mean()
            + weight_penalty * sum(matrix.square().sum() for matrix in matrices)
        )

    def assert_moved_alike(self, trainer, tolerance):
        """The changes are compared, since they are far smaller than the weights."""
        ends = (trainer.start.weights(), trainer.network().weights(), self.trained)
        for name, start, ours, theirs in zip(Weights._fields, *ends, strict=False):
            exact = theirs.detach().numpy()
            assert np.linalg.norm(ours - exact) <= tolerance * np.linalg.norm(exact - start), name


_draw_noise = jax.jit(draw_noise, static_argnums=(0, 2))


@pytest.fixture
def in_torch():
    return TorchNetwork
