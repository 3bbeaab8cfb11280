"""The linear solve of SR: (S + shift) x = f, to a residual that is checked in double precision."""

import numpy as np

from .kernels.krylov import conjugate_gradients
from .kernels.simd import empty

Memory = dict[str, np.ndarray]


def solve(fisher, force, shift, tolerance, memory):
    x = np.zeros_like(force)
    r = force
    target = tolerance * np.linalg.norm(force)
    its = 0
    o = fisher.single
    while np.linalg.norm(r) > target:
        n = np.linalg.norm(r)
        work = empty((5, *o.mean.shape[:-1]), np.float32)
        work[0] = fisher.to_block(r / n)
        its += conjugate_gradients(o, shift, work[:0], np.empty(0), 0.95 * target / n, 5000, work)
        x = x + n * fisher.from_block(work[1])
        r = force - fisher @ x - shift * x
    memory["iterations"] = np.array(its)
    return x
