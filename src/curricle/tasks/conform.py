"""Check what someone else's code returns, and make a batch of it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from curricle.base.arrays import finite
from curricle.base.errors import InputError
from curricle.tasks.task import Batch

MOST_CLASSES = 1024


def unpack(returned: Any) -> Batch:
    if isinstance(returned, Batch):
        return returned
    if isinstance(returned, tuple | list) and len(returned) in (2, 3):
        return Batch(*returned)
    raise InputError(
        f"got a {type(returned).__name__}; "
        "return (inputs, targets), (inputs, targets, mask) or a Batch"
    )


def holds_classes(targets: Any, loss: str | None) -> bool:
    """Whether targets are class numbers: one to a step, and integers unless the loss settles it."""
    if _axes(targets) != 2:
        return False
    return np.asarray(targets).dtype.kind in "biu" if loss is None else loss == "cross_entropy"


def conform(batch: Batch, sequences: int, *, loss: str | None, classes: int | None) -> Batch:
    """The batch with three axes on its inputs and targets, and class numbers made one-hot.

    Without `classes`, their number is the largest class plus one.
    """
    inputs = _per_step("inputs", batch.inputs)
    if len(inputs) != sequences:
        raise InputError(
            f"inputs has shape {np.shape(batch.inputs)} when batch_size is {sequences}; "
            "return (batch_size, steps, inputs)"
        )
    steps, targets = inputs.shape[:2], _per_step("targets", batch.targets)
    if targets.shape[:2] != steps:
        raise InputError(
            f"targets has shape {np.shape(batch.targets)} and inputs {np.shape(batch.inputs)}; "
            "give a target for every step, and mask those that do not count"
        )
    mask = _per_step("mask", batch.mask if _axes(batch.mask) else [[batch.mask]])
    if mask.min() < 0:
        raise InputError(f"mask holds {mask.min():g}; give weights of 0 or more")
    if holds_classes(batch.targets, loss):
        targets = _one_hot(targets, classes)
    _check_fit("mask", mask, targets.shape)
    if loss == "cross_entropy" and not holds_classes(batch.targets, loss):
        off = (abs(targets.sum(axis=-1, keepdims=True) - 1) > 1e-3) | (targets < 0)
        if (off * mask).any():
            raise InputError(
                "under the cross-entropy, give class numbers (batch_size, steps) "
                "or probabilities that add up to 1"
            )
    for name, values in {"scored": batch.scored, **batch.labels}.items():
        _check_fit(name, values, steps)
    return Batch(inputs, targets, mask, np.asarray(batch.scored, bool), batch.labels)


def _axes(values: Any) -> int:
    return 1 + _axes(values[0]) if isinstance(values, list | tuple) and values else np.ndim(values)


def _per_step(name: str, values: Any) -> NDArray[Any]:
    if _axes(values) == 2:
        return finite(name, values, "batch_size", "steps")[..., None]
    return finite(name, values, "batch_size", "steps", "channels")


def _check_fit(name: str, values: Any, shape: tuple[int, ...]) -> None:
    own = np.shape(values)
    sizes = zip(own[::-1], shape[::-1], strict=False)
    if len(own) > len(shape) or any(size not in (1, full) for size, full in sizes):
        raise InputError(f"{name} has shape {own}; give one that broadcasts to {shape}")


def _one_hot(numbers: NDArray[Any], classes: int | None) -> NDArray[Any]:
    if numbers.min() < 0 or numbers.max() >= MOST_CLASSES or (numbers != numbers.round()).any():
        raise InputError(
            f"targets run from {numbers.min():g} to {numbers.max():g}, but classes are whole "
            f'numbers from 0 to {MOST_CLASSES - 1}; if they are values, give loss = "mse"'
        )
    needed = int(numbers.max()) + 1
    if classes and needed > classes:
        raise InputError(f"targets holds class {needed - 1}; give classes = {needed} or more")
    return (numbers == np.arange(classes or needed)).astype(np.float32)
