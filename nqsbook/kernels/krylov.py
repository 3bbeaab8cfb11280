"""Preconditioned conjugate gradients for (S + shift) x = r, on blocks of packs."""

import numpy as np
from numba import prange

from .jit import kernel, parallel_kernel
from .products import Derivatives, clear, combine, dot, multiply


@parallel_kernel
def _precondition(
    basis: np.ndarray, damping: np.ndarray, r: np.ndarray, partial: np.ndarray, out: np.ndarray
) -> None:
    """out = r − Σ_k damping_k u_k (u_k† r). Each u_k comes from memory once."""
    tasks = len(partial)
    for task in prange(tasks):
        clear(partial[task])
        for k in range(task * len(basis) // tasks, (task + 1) * len(basis) // tasks):
            combine(partial[task], partial[task], damping[k] * dot(basis[k], r), basis[k])
    combine(out, r, -1.0 + 0.0j, partial[0])
    for task in range(1, tasks):
        combine(out, out, -1.0 + 0.0j, partial[task])


@kernel
def conjugate_gradients(
    o: Derivatives,
    shift: float,
    basis: np.ndarray,
    damping: np.ndarray,
    target: float,
    limit: int,
    work: np.ndarray,
) -> int:
    """Solve for `work[1]` from the right side `work[0]`, until |residual| ≤ `target` or for
    `limit` iterations, and return how many it took."""
    r, x, p, q, z = work[0], work[1], work[2], work[3], work[4]
    clear(x)
    clear(p)
    previous = 1.0
    for iteration in range(limit):
        if not dot(r, r).real > target * target:
            return iteration
        _precondition(basis, damping, r, o.partial, z)
        current = dot(r, z).real
        combine(p, z, complex(current / previous), p)
        multiply(o, p, True, q)
        combine(q, q, complex(shift), p)
        curvature, previous = dot(p, q).real, current
        if not (curvature > 0 and current > 0):
            return iteration + 1
        combine(x, x, complex(current / curvature), p)
        combine(r, r, complex(-current / curvature), q)
    return limit
