"""One sequence's forward and backward pass over time, on references to a GPU's memory.

A thread keeps its unit's recurrent weights in registers throughout. At each step the threads put
their numbers in `shared` memory, and each reads all of them. What a step needs from the device's
main memory is asked for one step sooner, which hides the wait.

Record t of the `tape` holds the slots before step t.
"""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from curricle.kernels.cells import Rule
from curricle.kernels.gpu.threads import Threads

_PARTIAL_SUMS = 4  # a multiply-add takes four cycles, so this many can be under way at once


class Recurrence(NamedTuple):
    """What is compiled in."""

    rule: Rule
    leak: float
    units: int


def _product(weights: Sequence[Array], values: Sequence[Array]) -> Array:
    terms = [weight * value for weight, value in zip(weights, values, strict=True)]
    starts = range(min(_PARTIAL_SUMS, len(terms)))
    return reduce(add, (reduce(add, terms[start::_PARTIAL_SUMS]) for start in starts))


def _rows(reference: Any, *at: Any) -> list[Array]:
    return [reference[*at, row] for row in range(reference.shape[-2])]


def forward(recurrence: Recurrence, sequence: Array, *references: Any) -> None:
    """Fill the tape from the `given` drives. `columns` is (gates, from, to)."""
    (rule, leak, units), (columns, start, given, tape, shared) = recurrence, references
    weights, steps = [_rows(columns, gate) for gate in range(rule.gates)], given.shape[1]

    def keep(t: Array | int, slots: list[Array]) -> None:
        for index, slot in enumerate(slots):
            tape[sequence, t, index] = slot

    def step(t: Array, state: tuple[list[Array], list[Array]]) -> tuple[list[Array], list[Array]]:
        old, drives = state
        coming = _rows(given, sequence, jnp.minimum(t + 1, steps - 1))
        shared[0] = old[0]
        rates = [shared[0, unit] for unit in range(units)]
        recurrent = [drives[gate] + _product(own, rates) for gate, own in enumerate(weights)]
        total = Threads.each(recurrent + drives[rule.gates :])
        new = [it.value for it in rule.forward(total, Threads.each(old), Threads(np.float32(leak)))]
        keep(t + 1, new)
        return new, coming

    keep(0, first := _rows(start))
    lax.fori_loop(0, steps, step, (first, _rows(given, sequence, 0)))


def backward(recurrence: Recurrence, sequence: Array, *references: Any) -> None:
    """Fill the gradients at the drives from those `given` at the rates.

    `rows` is (gates, to, from). Steps from the sequence's end on get zeros, so that an overflow in
    a masked tail cannot spread.
    """
    (rule, leak, units), (rows, zeros, ends, tape, given, d_drives, shared) = recurrence, references
    weights = [*_rows(rows, gate) for gate in range(rule.gates)]
    zero, end = zeros[...], ends[sequence]

    def keep(t: Array, values: list[Array]) -> None:
        for gate, value in enumerate(values):
            d_drives[sequence, t, gate] = value

    def fetch(t: Array) -> tuple[list[Array], Array]:
        t = jnp.maximum(t, 0)
        return _rows(tape, sequence, t), given[sequence, t]

    def step(done: Array, state: Any) -> Any:
        (old, d_rate), new, recurrent, carried = state
        coming = fetch(end - done - 2)
        scalars = Threads.each([np.float32(leak), d_rate + recurrent, carried])
        found, onward = rule.backward(Threads.each(old), Threads.each(new), *scalars)
        keep(end - done - 1, values := [it.value for it in found])
        for gate in range(rule.gates):
            shared[gate] = values[gate]
        spread = [shared[gate, unit] for gate in range(rule.gates) for unit in range(units)]
        return coming, old, _product(weights, spread), onward.value

    lax.fori_loop(end, d_drives.shape[1], lambda t, _: keep(t, [zero] * d_drives.shape[2]), None)
    lax.fori_loop(0, end, step, (fetch(end - 1), _rows(tape, sequence, end), zero, zero))
