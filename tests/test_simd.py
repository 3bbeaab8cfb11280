"""Each operation on packs against NumPy."""

import numba
import numpy as np
import pytest

from nqsbook.kernels.compiler import simd
from nqsbook.kernels.compiler.simd import conj, fill, inverted, lane_product, lane_sum, load, store


@numba.njit
def operate(packs, out):
    a, b = load(packs, (0, 0)), load(packs, (1, 0))
    for row, pack in enumerate(
        (a + b, a - b, a * b, a / b, conj(a), fill(packs, 2 - 3j), inverted(a))
    ):
        store(out, (row, 0), pack)
    return lane_sum(a), lane_product(a)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-14), (np.float32, 1e-5)])
def test_arithmetic(dtype, tolerance):
    a, b = values = np.random.default_rng(0).standard_normal((2, 16)).view(complex)
    out = simd.empty((7, 1), dtype)
    reduced = operate(simd.to_packs(values, dtype), out)
    expected = [a + b, a - b, a * b, a / b, a.conj(), np.full(8, 2 - 3j), 1 / a.conj()]
    np.testing.assert_allclose(simd.from_packs(out), expected, rtol=tolerance)
    np.testing.assert_allclose(reduced, [a.sum(), a.prod()], rtol=tolerance)
    assert out.ctypes.data % 64 == 0
