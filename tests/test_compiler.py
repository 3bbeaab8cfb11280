"""The kernels need nothing private from numba, and their routines can be called from Python."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import nqsbook as nq
from nqsbook.kernels.compiler import simd
from nqsbook.kernels.rbm import amplitudes, products


def test_routines_can_be_called_from_python():
    a, b = np.random.default_rng(0).standard_normal((2, 3, 32)).view(complex)
    assert amplitudes.norm(3 + 4j) == 25
    assert products.dot(simd.to_packs(a), simd.to_packs(b)) == pytest.approx(np.vdot(a, b))


def test_only_one_file_reaches_into_numba():
    """`cgutils` is part of the documented interface for extensions."""
    private = re.compile(r"numba\.(core|np)(?! import cgutils\n)|_nrt|_wrapper\"|\.overloads")
    sources = Path(nq.__file__).parent.rglob("*.py")
    assert [p.name for p in sources if private.search(p.read_text("utf-8"))] == ["internals.py"]


TRAIN = """
import nqsbook as nq
H, psi = nq.transverse_ising(nq.chain(12)), nq.RBM.random(12, alpha=2)
print(*nq.optimize(H, psi, nq.Metropolis(2048), nq.SR(), steps=4, progress=False).energy)
"""
ANOTHER_NUMBA = """
import numba
numba.version_info = numba.version_info._replace(short=(9, 0))
context = numba.core.base.BaseContext
method = context.add_linking_libs
del context.add_linking_libs
from nqsbook.kernels.compiler import internals
assert not internals.HAS_SHORTCUTS and not internals.HAS_CALLER
context.add_linking_libs = method  # This numba needs it itself.
"""


@pytest.mark.thorough
def test_a_numba_without_the_private_interface_gives_the_same_energies(tmp_path):
    usual = subprocess.check_output([sys.executable, "-c", TRAIN], text=True)
    command = [sys.executable, "-c", ANOTHER_NUMBA + TRAIN]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    plain = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    np.testing.assert_allclose(*(np.array(s.split(), float) for s in (plain.stdout, usual)), 1e-6)
    assert plain.stderr.count("is compiling its kernels") == 1
