"""The fused recurrence on a GPU: each sequence has a block of threads, and each unit a thread.

threads  the arithmetic of `lanes` on such a block, so that it runs the rules in `cells`
passes   the loops over time
launch   the passes as Pallas kernels, and what they can serve
fused    the `custom_vjp` that JAX sees, with the products that need no loop
"""

from curricle.kernels.gpu.fused import fused_rollout
from curricle.kernels.gpu.launch import serves

__all__ = ["fused_rollout", "serves"]
