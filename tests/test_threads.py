"""Parallel kernels give the same numbers in threads, in forked processes and on each pool."""

import os
import subprocess
import sys

import pytest

import nqsbook as nq

SCRIPT = """
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
import nqsbook as nq

def energy(field):
    H = nq.transverse_ising(nq.chain(8), field)
    return nq.optimize(H, nq.RBM.random(8), steps=5, progress=False).energy[-1]

def in_a_thread(field):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(energy, field).result()

multiprocessing.set_start_method("spawn")  # An error if importing nqsbook has chosen one.
found = [energy(1.0)]  # The parent's threads have run before it forks.
for pool in ProcessPoolExecutor(2, multiprocessing.get_context("fork")), ThreadPoolExecutor(2):
    with pool:
        found += nq.sweep(in_a_thread, [1.0, 1.0], pool, progress=False)
print(*found)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="fork is safe only on Linux")
@pytest.mark.parametrize("layer", ["default", "workqueue"])
def test_forked_and_threaded_runs_equal_a_plain_one(layer):
    hamiltonian = nq.transverse_ising(nq.chain(8), 1.0)
    expected = nq.optimize(hamiltonian, nq.RBM.random(8), steps=5, progress=False).energy[-1]
    environment = os.environ | {"NUMBA_THREADING_LAYER": layer, "NUMBA_NUM_THREADS": "2"}
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, timeout=200)
    assert [float(word) for word in printed.split()] == [expected] * 5
