"""Anybody's step function, as a float64 pytree that compiled code can take as an argument."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.tree_util import Partial

from curricle.base.arrays import Floats
from curricle.base.errors import InputError

Step = Callable[..., Any]


def promoted(step: Step, *arguments: Floats) -> Partial:
    """`step` in float64, checked on example arguments: a state and, if it is driven, an input."""
    if not callable(step):
        raise InputError(f"step is a {type(step).__name__}; pass a function from state to state")
    shapes = " and ".join(str(argument.shape) for argument in arguments)
    with jax.enable_x64(True):
        try:
            traced = jax.tree.map(_double, step if _is_traceable(step) else _trace(step, arguments))
            result = _call.eval_shape(traced, *arguments)
        except jax.errors.JAXTypeError as error:
            raise InputError(
                "JAX cannot trace step; write it with jax.numpy, and jnp.where in place of `if`"
            ) from error
        except (TypeError, ValueError) as error:
            raise InputError(
                f"step fails on arguments of shape {shapes}: {error}. Pass states with one value "
                "per unit, and step(h), or step(h, x) together with inputs"
            ) from error
    if getattr(result, "shape", None) != arguments[0].shape:
        raise InputError(
            f"step returns {result} for a state of shape {arguments[0].shape}; "
            "return only the next state, as one array of the same shape"
        )
    if result.dtype != np.float64:
        raise InputError(f"step turns a float64 state into {result.dtype}; remove its cast")
    return traced


@jax.jit
def _call(step: Partial, *arguments: jax.Array) -> jax.Array:
    return step(*arguments)


def _is_traceable(step: Step) -> bool:
    return isinstance(step, Partial) and all(
        isinstance(leaf, jax.Array | np.ndarray | np.floating | float)
        for leaf in jax.tree.leaves(step)
    )


def _double(leaf: Any) -> jax.Array:
    if jnp.issubdtype(jnp.result_type(leaf), jnp.floating):
        leaf = np.array(leaf, np.float64)
    return jax.device_put(leaf)


@dataclass(frozen=True)
class _Program:
    """A traced function without its arrays. Equal programs share their compiled code."""

    text: str
    run: Step = field(compare=False)

    def __call__(self, *arguments: Any) -> Any:
        return self.run(*arguments)


def _trace(step: Step, arguments: tuple[Floats, ...]) -> Partial:
    """Trace afresh: JAX's cache goes by the function, and would miss a change to its globals."""
    closed, result = jax.make_jaxpr(lambda *args: step(*args), return_shape=True)(*arguments)
    jaxpr, tree = closed.jaxpr, jax.tree.structure(result)
    types = [jnp.result_type(constant) for constant in closed.consts]

    def run(constants: list[jax.Array], *args: jax.Array) -> Any:
        as_traced = [value.astype(kind) for value, kind in zip(constants, types, strict=True)]
        return jax.tree.unflatten(tree, jax.core.eval_jaxpr(jaxpr, as_traced, *args))

    constants = [jnp.asarray(constant) for constant in closed.consts]
    return Partial(_Program(jax.jit(run).lower(constants, *arguments).as_text(), run), constants)
