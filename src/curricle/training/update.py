"""The compiled loop over updates: constraints, loss, penalties and optimiser, for every cell."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from curricle.networks import Cell, Weights
from curricle.networks.rollout import Rollout, rollout
from curricle.tasks.scoring import weighted_errors
from curricle.training.batches import Block

_USUAL_DECAY = 0.01


@dataclass(frozen=True)
class Program:
    """What is compiled in. Stages with equal programs and shapes share their machine code."""

    cell: Cell
    objective: str
    optimizer: str
    learning_rate: float
    weight_decay: float | None
    momentum: float | None
    clip: float | None
    weight_penalty: float
    activity_penalty: float

    def rollout(self, weights: Weights, inputs: Array, noise_seed: Array) -> Rollout:
        with_rates = bool(self.activity_penalty)
        return rollout(self.cell, weights, inputs, noise_seed, with_rates=with_rates)

    def optimiser(self) -> optax.GradientTransformation:
        if self.optimizer == "sgd":
            rule = optax.sgd(self.learning_rate, self.momentum)
        elif self.optimizer == "adamw":
            decay = _USUAL_DECAY if self.weight_decay is None else self.weight_decay
            rule = optax.adamw(self.learning_rate, weight_decay=decay)
        else:
            rule = optax.adam(self.learning_rate)
        return optax.chain(optax.clip_by_global_norm(self.clip), rule) if self.clip else rule


class Bounds(NamedTuple):
    """Weights stay at `start` where `free` is false. `signs` is Dale's law, if it holds."""

    start: Weights
    free: Weights
    signs: Any


class State(NamedTuple):
    """`raw` is what the optimiser moves. Under a fixed rank, its `w_rec` is a pair of factors."""

    raw: Weights
    optimiser: Any


def effective(raw: Weights, bounds: Bounds) -> Weights:
    """The weights that the cell's equation uses."""
    if isinstance(raw.w_rec, tuple):
        raw = raw._replace(w_rec=jnp.matmul(*raw.w_rec, precision="highest"))
    if bounds.signs is not None:
        raw = raw._replace(w_rec=abs(raw.w_rec) * bounds.signs, w_out=abs(raw.w_out) * bounds.signs)
    return jax.tree.map(jnp.where, bounds.free, raw, bounds.start)


def loss(program: Program, raw: Weights, bounds: Bounds, batch: Block) -> Array:
    """The task's loss, plus the mean squared rate and the summed squared weights if penalised."""
    weights = effective(raw, bounds)
    run = program.rollout(weights, batch.inputs, batch.noise_seed)
    # Masked values are dropped, not multiplied by zero: a network may overflow in the padding.
    outputs = jnp.where(batch.mask > 0, run.outputs, 0)
    errors, shares = weighted_errors(program.objective, outputs, batch.targets, batch.mask)
    total = errors.sum() / jnp.maximum(shares.sum(), 1e-30)
    if run.rates is not None and program.activity_penalty:
        in_trial = jax.lax.cummax(batch.mask.max(axis=-1, keepdims=True), axis=1, reverse=True) > 0
        rates = jnp.where(in_trial, run.rates, 0)
        total += program.activity_penalty * jnp.mean(rates**2, where=in_trial)
    if program.weight_penalty:
        squares = sum((w**2).sum() for w in (weights.w_rec, weights.w_in, weights.w_out))
        total += program.weight_penalty * squares
    return total


@partial(jax.jit, static_argnums=0)
def run_updates(
    program: Program, state: State, bounds: Bounds, block: Block, count: int
) -> tuple[State, Weights]:
    """Train on a block's first `count` batches. Returns the state and its effective weights."""
    optimiser = program.optimiser()

    def update(index: Array, state: State) -> State:
        batch = jax.tree.map(lambda array: array[index], block)
        gradient = jax.grad(partial(loss, program))(state.raw, bounds, batch)
        change, memory = optimiser.update(gradient, state.optimiser, state.raw)
        return State(optax.apply_updates(state.raw, change), memory)

    state = jax.lax.fori_loop(0, count, update, state)
    return state, effective(state.raw, bounds)
