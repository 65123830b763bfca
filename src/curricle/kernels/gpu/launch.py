"""Run a pass once for each sequence, as a Pallas kernel."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
lazy from jax.experimental.pallas import mosaic_gpu

from curricle.kernels.gpu.threads import THREADS

_HOPPER = "9.0"  # the one generation on which the kernel has been run
_MOST_WEIGHTS = 192  # a thread has 255 registers


def _generation() -> str | None:
    return getattr(jax.devices()[0], "compute_capability", None)


def serves(gates: int, units: int) -> bool:
    """Whether the kernel can run a built-in cell of this size on the default device."""
    return _generation() == _HOPPER and units <= THREADS and gates * units <= _MOST_WEIGHTS


def launch(
    body: Callable[..., None], operands: list[Array], result: tuple[int, ...], shared_rows: int
) -> Array:
    """`body` gets a sequence's number and references to the operands, result and shared memory."""
    # Either kind of lowering serves; this one is ten times as quick.
    options = mosaic_gpu.CompilerParams(lowering_semantics=mosaic_gpu.LoweringSemantics.Lane)

    def curricle_pass(*references: Any) -> None:
        body(jax.lax.axis_index("sequence"), *references)

    return mosaic_gpu.kernel(
        curricle_pass,
        out_type=jax.ShapeDtypeStruct(result, jnp.float32),
        scratch_types=[mosaic_gpu.SMEM((shared_rows, THREADS), jnp.float32)],
        compiler_params=options,
        grid=result[:1],
        grid_names=("sequence",),
    )(*operands)
