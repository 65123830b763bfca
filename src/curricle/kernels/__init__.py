"""The fused recurrence: Numba forward and backward passes behind one differentiable function.

Every cell is one matrix product per step followed by a pointwise rule. From the bottom up:

    host       vector width and tile shapes of this CPU
    lanes      arithmetic on one vector register, emitted as portable LLVM IR
    cells      each cell's pointwise rule and its derivative
    tiles      register tiles of the matrix products
    pointwise  the loop that applies a cell's rule to a step
    noise      the loop that adds recurrent noise to a step
    copying    copies and transposes of small squares
    packing    the weights, in the order that the tiles read them
    products   products and weight gradients, from tiles
    passes     the loops over time
    layout     where every number lives in memory
    cache      the machine code on disk, ours and XLA's
    bridge     the passes as XLA custom calls
    fused      the `custom_vjp` that JAX sees

`gpu` runs the same cells' rules on a GPU.
"""

from curricle.kernels.fused import fused_rollout

__all__ = ["fused_rollout"]
