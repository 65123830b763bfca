"""The kernel's own tanh, sigmoid and softplus, over the whole line."""

import numba
import numpy as np
import pytest
from scipy.special import expit

from curricle.kernels.cells import _softplus, _tanh
from curricle.kernels.emit import emitter, loop
from curricle.kernels.host import WIDTH
from curricle.kernels.lanes import Lanes, sigmoid


@emitter
def _evaluate(builder, size, given, *results):
    with loop(builder, size, WIDTH) as at:
        x = Lanes.load(builder, given, at)
        values = (*_tanh(x), *_softplus(x), sigmoid(x))
        for value, result in zip(values, results, strict=True):
            value.store(result, at)


@pytest.fixture(scope="module")
def table():
    """x, and each function of it: floats of every size, and all those where tanh comes to 1."""
    every_size = np.arange(0, 0x7F800000, 1021, dtype=np.uint32).view(np.float32)
    near_one = np.arange(*np.float32([7, 10.1]).view(np.int32), dtype=np.int32).view(np.float32)
    x = np.concatenate([np.float32([np.nan, np.inf]), every_size, near_one])
    x = np.resize(np.concatenate([x, -x]), 2 * len(x) + -2 * len(x) % WIDTH)
    results = np.empty((5, len(x)), np.float32)
    addresses = tuple(array.ctypes.data // 4 for array in (x, *results))
    numba.njit(lambda integers: _evaluate(integers))((len(x), *addresses))
    known = ~np.isnan(x)
    assert np.isnan(results[:, ~known]).all()
    names = ("tanh", "tanh slope", "softplus", "softplus slope", "sigmoid")
    return x[known].astype(float), dict(zip(names, results[:, known], strict=True))


@pytest.mark.parametrize(
    ("name", "exact", "relative", "absolute"),
    [
        ("tanh", np.tanh, 5e-7, 1e-44),
        ("tanh slope", lambda x: 1 - np.tanh(x) ** 2, 0, 1e-6),
        ("sigmoid", expit, 0, 3e-7),
        ("softplus", lambda x: np.logaddexp(0, x), 5e-6, 2e-38),
        ("softplus slope", expit, 5e-6, 2e-38),
    ],
)
def test_error_is_bounded(table, name, exact, relative, absolute):
    x, values = table
    np.testing.assert_allclose(values[name], exact(x), rtol=relative, atol=absolute)


def test_tanh_never_passes_one_and_saturates_exactly(table):
    x, values = table
    assert np.abs(values["tanh"]).max() == 1
    assert values["tanh slope"].min() == values["sigmoid"].min() == 0
    assert (values["tanh"] == np.sign(x))[np.abs(x) >= 10].all()
