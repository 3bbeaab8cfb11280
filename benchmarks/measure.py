"""Clocks and measures of accuracy, the same for both sides."""

import time
from collections.abc import Callable

import numpy as np

import nqsbook as nq

from .cases import SHIFT, Case


def mean_seconds(work: Callable[[], object], budget: float = 1.5) -> float:
    """The mean time of `work` over `budget` seconds, after a first call that compiles."""
    work()
    start, count = time.perf_counter(), 0
    while count < 2 or time.perf_counter() - start < budget:
        work()
        count += 1
    return (time.perf_counter() - start) / count


def residual(case: Case, psi: nq.RBM, samples: nq.Samples, x: np.ndarray) -> float:
    """|(S + ε) x − f| / |f| in double precision, on the samples that gave x."""
    fisher = nq.FisherOperator(psi, samples, case.hamiltonian())
    miss = fisher @ x + SHIFT * x - fisher.gradient
    return float(np.linalg.norm(miss) / np.linalg.norm(fisher.gradient))


def per_effective_sample(case: Case, psi: nq.RBM, samples: nq.Samples, seconds: float) -> dict:
    """The time for one independent sample of the energy."""
    energy = nq.expect(case.hamiltonian(), psi, samples)
    each = seconds * energy.tau / samples.chains.size
    return {"seconds": each, "check": f"E = {energy.mean:.4f} ± {energy.error:.4f}"}
