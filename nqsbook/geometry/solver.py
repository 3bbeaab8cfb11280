"""The linear solve of SR: (S + shift) x = f, to a residual that is checked in double precision.

A fast solve in single precision comes first. Where it falls short of the tolerance, conjugate
gradients in double precision finishes the job. Once iterations have cost as much as a direct solve,
that takes over. A solve that still fails raises an error.
"""

import math
from functools import partial

import numpy as np

from .._support.blas import ONE_BLAS_THREAD
from ..states.rbm_solve import MANY_SAMPLES, MAX_DENSE, MAX_ITERATIONS
from .fisher import FisherOperator
from .many_samples import Memory, shifted_product, solve_many_samples

MARGIN = 0.9  # Single precision aims this far below the tolerance, to leave room for rounding.
FEW_UPDATES = 12  # Up to this many leave an updated residual as good as one computed anew.
DIRECT_STEPS = 15  # Steps that go straight to the direct solve after one has needed it.


def solve(
    fisher: FisherOperator,
    force: np.ndarray,
    shift: float,
    tolerance: float,
    memory: Memory,
    values: np.ndarray | None = None,
) -> np.ndarray:
    """x with |(S + shift) x − force| ≤ tolerance × |force|. With no shift, the least-norm x.

    `values` are those, one a sample, whose force is `force`. Knowing them makes the solve faster.
    """
    with ONE_BLAS_THREAD:
        size = float(np.linalg.norm(force))
        if not np.isfinite(size):
            raise FloatingPointError("The force is not finite. Lower the rate.")
        memory["iterations"] = np.array(0)
        x: np.ndarray = np.zeros(len(force), _dtype(fisher))
        if size == 0:
            return x
        aim, limit = MARGIN * tolerance, min(MAX_ITERATIONS, 20 * len(x))
        allowed = aim * size
        many = shift and MANY_SAMPLES * len(x) < len(fisher.samples.weights) and len(x) <= MAX_DENSE
        direct = memory.get("direct", 0)
        if many and not direct:
            x, left = solve_many_samples(fisher, force, shift, allowed, memory)
            if left <= allowed and memory["iterations"] <= FEW_UPDATES:
                return x
        values = fisher.values_behind(force) if values is None else values
        values = fisher.centred(values) / size if shift and values is not None else None
        jacobian = fisher.jacobian
        price = math.inf if values is None else jacobian.direct_price
        if direct:
            memory["direct"] = np.asarray(memory["direct"] - 1)
        if direct and price < math.inf:
            price = 0
        elif values is not None and not many:
            x, done = jacobian.fast_solve(values, shift, aim)
            x, memory["iterations"] = size * x, np.array(done)
        for attempts_left in range(4, -1, -1):
            residual = _residual(fisher, force, shift, x)
            if (reached := np.linalg.norm(residual) / size) <= tolerance:
                return x
            if not attempts_left:
                break
            credit = price - int(memory["iterations"])
            if values is not None and credit <= 0:
                if price:
                    memory["direct"] = np.array(DIRECT_STEPS)
                x, price = size * jacobian.direct_solve(values, shift), math.inf
            else:
                x, residual = (x, residual) if reached < 1 else (np.zeros_like(x), force)
                most = int(min(limit, credit))
                x += _correction(fisher, shift, memory, residual, allowed, most)
    raise FloatingPointError(
        f"The SR solve reached a relative residual of {reached:.2g}, not {tolerance:g}. "
        f"Raise the shift (now {shift:g}) or the tolerance, or lower the rate."
    )


def _dtype(fisher: FisherOperator) -> type:
    return float if fisher.jacobian.real else complex


def _residual(fisher: FisherOperator, force: np.ndarray, shift: float, x: np.ndarray) -> np.ndarray:
    """force − (S + shift) x, in double precision."""
    return force - fisher @ x - shift * x if x.any() else force


def _correction(
    fisher: FisherOperator,
    shift: float,
    memory: Memory,
    residual: np.ndarray,
    allowed: float,
    limit: int,
) -> np.ndarray:
    """The change of x that cuts `residual` to the length `allowed`, by conjugate gradients."""
    from scipy.sparse.linalg import LinearOperator, cg

    matrix = LinearOperator(
        fisher.shape, partial(shifted_product, fisher, shift, memory), dtype=_dtype(fisher)
    )
    with np.errstate(all="ignore"):  # A breakdown shows in the residual.
        size = np.linalg.norm(residual) or 1.0  # The square of a tiny one would underflow.
        return size * cg(matrix, residual / size, rtol=allowed / size, maxiter=limit)[0]
