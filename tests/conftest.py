import signal

import pytest

# A shell's background job ignores Ctrl-C, and so would every run that a test tries to interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def launch_on_cpu(body, operands, result, shared_rows):
    """The GPU's passes as ordinary JAX, one sequence after another, on memory full of NaN."""
    import jax
    import jax.numpy as jnp

    @jax.jit
    def run(*arrays):
        fresh = (jnp.full(shape, jnp.nan) for shape in (result, (shared_rows, result[-1])))
        references = [jax.new_ref(array) for array in (*arrays, *fresh)]
        jax.lax.fori_loop(0, result[0], lambda index, _: body(index, *references), None)
        return references[-2][...]

    # Exporting hides the references, which `vmap` cannot pass through.
    exported = jax.export.export(run)(*(jax.ShapeDtypeStruct(x.shape, x.dtype) for x in operands))
    return jax.custom_batching.sequential_vmap(exported.call)(*operands)


@pytest.fixture
def use_gpu_kernel(monkeypatch):
    """Call it to have new traces take the GPU's kernel, which is emulated if there is no GPU.

    The call returns a list, to which each traced launch is added.
    """
    import jax

    from curricle.kernels import gpu

    def switch(*, emulated=True, generation="9.0"):
        launches, launch = [], gpu.fused.launch
        if jax.default_backend() == "cpu":
            monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
            launch = launch_on_cpu if emulated else launch
        monkeypatch.setattr(gpu.launch, "_generation", lambda: generation)
        monkeypatch.setattr(
            gpu.fused, "launch", lambda *it, **named: launches.append(it) or launch(*it, **named)
        )
        return launches

    return switch
