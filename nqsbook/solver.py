"""The linear solve of SR: (S + shift) x = f, to a residual that is checked in double precision.

A fast solve in single precision comes first. Where it falls short of the tolerance, conjugate
gradients in double precision finishes the job. A solve that still fails raises an error.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from threadpoolctl import ThreadpoolController

from .fisher import FisherOperator
from .kernels import quadratic
from .kernels.jit import THREADS
from .kernels.krylov import conjugate_gradients
from .kernels.products import Derivatives
from .kernels.simd import empty
from .sampling import Samples

Memory = dict[str, np.ndarray]

MARGIN = 0.9  # Single precision aims this far below the tolerance, to leave room for rounding.
MAX_ITERATIONS = 20_000
MANY_SAMPLES = 32  # Per parameter. Past this, a dense preconditioner is cheap beside S v.
MAX_DENSE = 4000


def solve(
    fisher: FisherOperator, force: np.ndarray, shift: float, tolerance: float, memory: Memory
) -> np.ndarray:
    """x with |(S + shift) x − force| ≤ tolerance × |force|. With no shift, the least-norm x."""
    size = np.linalg.norm(force)
    if not np.isfinite(size):
        raise FloatingPointError("The force is not finite. Lower the rate.")
    memory["iterations"], x = np.array(0), np.zeros(len(force), complex)
    if size == 0:
        return x
    # Idle BLAS threads spin, and would take the cores from the kernels' threads.
    with THREADS, _thread_pools().limit(limits=1, user_api="blas"):
        if shift and MANY_SAMPLES * len(x) < len(fisher.samples.weights) and len(x) <= MAX_DENSE:
            x = _solve_many_samples(fisher, force, shift, MARGIN * tolerance, memory)
        elif shift and force is fisher.gradient:
            x = _solve_in_sample_space(fisher, size, shift, MARGIN * tolerance, memory)
        for attempt in range(4):
            residual = np.linalg.norm(force - fisher @ x - shift * x) / size
            if residual <= tolerance:
                return x
            if attempt < 3:
                x = x if residual < 1 else np.zeros_like(x)
                x = _iterate(fisher, fisher.double, force, shift, MARGIN * tolerance, memory, x)
    raise FloatingPointError(
        f"The SR solve reached a relative residual of {residual:.2g}, not {tolerance:g}. "
        f"Raise the shift (now {shift:g}) or the tolerance, or lower the rate."
    )


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (SciPy's BLAS must be loaded to be found)

    return ThreadpoolController()


def _solve_in_sample_space(
    fisher: FisherOperator, size: float, shift: float, tolerance: float, memory: Memory
) -> np.ndarray:
    o = fisher.single
    if quadratic.worthwhile(o):
        model = quadratic.quadratic(o, fisher.samples.spins, shift)
    else:
        model = quadratic.identity(o)
    work = np.zeros((4, len(o.weights)), complex)
    work[0] = fisher.centred(fisher.local_values) / size
    v, x = blocks = empty((2, *o.mean.shape[:-1]), np.float32)
    blocks[:] = 0
    limit, tolerance = MAX_ITERATIONS // 4, max(tolerance, 1e-6)
    done = conjugate_gradients(o, model, shift, tolerance, limit, work, v, x)
    memory["iterations"] = np.array(done)
    return size * fisher.from_block(x)


def _solve_many_samples(
    fisher: FisherOperator, force: np.ndarray, shift: float, tolerance: float, memory: Memory
) -> np.ndarray:
    """For exact sums: precondition with S from a few samples, and start from earlier steps."""
    from scipy.linalg import cholesky, solve_triangular

    samples, size = fisher.samples, len(force)
    # Factorise again once the iterations spent would have paid for it.
    if memory.get("spent", np.inf) * len(samples.weights) > 10 * size**2:
        counts = np.random.default_rng(0).multinomial(12 * size, samples.weights)
        few = Samples(samples.spins[counts > 0], counts[counts > 0] / counts.sum())
        matrix = FisherOperator(fisher.psi, few).matrix()
        matrix[np.diag_indices(size)] += shift + 1e-9 * matrix.trace().real
        memory["factor"] = cholesky(matrix, lower=True).astype(np.complex64, order="F")
        memory["spent"] = np.array(0)
    triangular = partial(solve_triangular, memory["factor"], lower=True, check_finite=False)

    def precondition(r: np.ndarray) -> np.ndarray:
        return triangular(triangular(r.astype(np.complex64)), trans="C").astype(complex)

    # Without sampling noise the solution moves smoothly, so the last ones predict it.
    earlier = memory.get("solutions", np.zeros((0, size), complex))
    x = np.array([[], [1], [2, -1]][len(earlier)]) @ earlier
    x = _iterate(fisher, fisher.single, force, shift, max(tolerance, 1e-6), memory, x, precondition)
    memory["solutions"] = np.vstack([x, earlier[:1]])
    memory["spent"] = memory["spent"] + max(0, memory["iterations"] - 2)
    return x


def _iterate(
    fisher: FisherOperator,
    o: Derivatives,
    force: np.ndarray,
    shift: float,
    tolerance: float,
    memory: Memory,
    start: np.ndarray,
    precondition: Callable[[np.ndarray], np.ndarray] | None = None,
) -> np.ndarray:
    """SciPy's conjugate gradients on the parameters, in the precision of `o`."""
    from scipy.sparse.linalg import LinearOperator, cg

    def shifted(v: np.ndarray) -> np.ndarray:
        memory["iterations"] = np.asarray(memory["iterations"] + 1)
        return fisher.times(v, o) + shift * v

    matrix = LinearOperator(fisher.shape, shifted, dtype=complex)
    inverse = precondition and LinearOperator(fisher.shape, precondition, dtype=complex)
    limit = min(MAX_ITERATIONS, 20 * len(force))
    with np.errstate(all="ignore"):  # A breakdown shows in the residual.
        return cg(matrix, force, start, rtol=tolerance, maxiter=limit, M=inverse)[0]
