"""The linear solve of SR: (S + shift) x = f, to a residual that is checked in double precision.

A fast solve in single precision comes first. Where it falls short of the tolerance, conjugate
gradients in double precision finishes the job. Once iterations have cost as much as a direct solve,
that takes over. A solve that still fails raises an error.
"""

import math
from functools import partial

import numpy as np

from .._support.blas import ONE_BLAS_THREAD
from ..montecarlo.samplers import Samples
from ..states.rbm_solve import MANY_SAMPLES, MAX_DENSE, MAX_ITERATIONS
from .fisher import FisherOperator

Memory = dict[str, np.ndarray]

MARGIN = 0.9  # Single precision aims this far below the tolerance, to leave room for rounding.
FRESH_ITERATIONS = 3  # About what a new dense factor needs.
# How many earlier solutions to fit. A short window follows them, and a long one damps their noise.
WINDOWS = 3, 5, 12
POLISH = 0.5  # The share of a preconditioned residual that is safe to add unchecked.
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
            x, left = _solve_many_samples(fisher, force, shift, allowed, memory)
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


def _shifted(fisher: FisherOperator, shift: float, memory: Memory, v: np.ndarray) -> np.ndarray:
    """(S + shift) v, counted as an iteration."""
    memory["iterations"] = np.asarray(memory["iterations"] + 1)
    return fisher.jacobian.times(v) + shift * v


def _solve_many_samples(
    fisher: FisherOperator, force: np.ndarray, shift: float, allowed: float, memory: Memory
) -> tuple[np.ndarray, float]:
    """For exact sums: start from the earlier steps, and precondition with a dense factor of S.

    It returns x and the length of its residual. Every product is in double precision.
    """
    from scipy.linalg import solve_triangular

    def precondition(r: np.ndarray) -> np.ndarray:
        triangular = partial(solve_triangular, memory["factor"], lower=True, check_finite=False)
        size = np.linalg.norm(r) or 1.0  # A tiny one would underflow in single precision.
        found = triangular(triangular((r / size).astype(memory["factor"].dtype)), trans="C")
        return size * found.astype(r.dtype)

    def improve(first: np.ndarray, limit: int) -> bool:
        """Take the least residual over `first` and the directions that follow from it (GCR)."""
        steps: list[tuple[np.ndarray, np.ndarray]] = []
        for _ in range(limit):
            step = precondition(residual) if steps or not first.any() else first
            image = _shifted(fisher, shift, memory, step)
            whole = np.linalg.norm(image)
            for old_step, old_image in steps:
                overlap = np.vdot(old_image, image)
                step, image = step - overlap * old_step, image - overlap * old_image
            if not (length := np.linalg.norm(image)) > 1e-5 * whole:  # Nothing new is left.
                break
            steps.append((step / length, image / length))
            share = np.vdot(image, residual) / length**2
            x[:], residual[:] = x + share * step, residual - share * image
            if np.linalg.norm(residual) <= allowed:
                return True
        return False

    # Without sampling noise the solution moves smoothly, so the last ones predict it.
    earlier = memory.get("solutions", np.zeros((0, len(force)), _dtype(fisher)))
    guess = _predicted(earlier, memory.get("factor"))
    x, residual = np.zeros_like(guess), force.astype(guess.dtype)
    # An old factor serves until its extra iterations would have paid for a new one.
    credit, done = int(memory.get("credit", 0)), False
    if credit > 0:
        done = improve(guess, credit + 2 * FRESH_ITERATIONS)
        memory["credit"] = np.clip(credit + FRESH_ITERATIONS - memory["iterations"], 0, credit)
    if not done:
        memory["factor"] = _dense_factor(fisher, shift)
        price = 1 + 3 * len(force) ** 2 // len(fisher.samples.weights)
        # If a factor did not last even one step, do not try to reuse the next few.
        memory["credit"] = np.array(-6 if credit == price else credit + 1 if credit < 0 else price)
        improve(guess * (credit <= 0), 200)
    # The last residual gives a better solution for free, which often spares the next step any work.
    polished = x + POLISH * precondition(residual)
    memory["solutions"] = np.vstack([polished, earlier[: max(WINDOWS)]])
    return x, float(np.linalg.norm(residual))


def _predicted(earlier: np.ndarray, factor: np.ndarray | None) -> np.ndarray:
    """The next solution on a parabola, from the window that best foretold the latest one."""

    def fitted(rows: np.ndarray) -> np.ndarray:
        times = np.vander(np.arange(1.0, len(rows) + 1), min(3, len(rows)), increasing=True)
        return np.linalg.pinv(times)[0] @ rows if len(rows) else rows.sum(axis=0)

    if factor is None or len(earlier) <= min(WINDOWS):
        return fitted(earlier)
    misses = np.array([earlier[0] - fitted(earlier[1 : 1 + window]) for window in WINDOWS])
    misses = (misses / (abs(misses).max() or 1)).astype(factor.dtype)
    residuals = factor @ (misses.conj() @ factor).conj().T
    return fitted(earlier[: WINDOWS[np.linalg.norm(residuals, axis=0).argmin()]])


def _dense_factor(fisher: FisherOperator, shift: float) -> np.ndarray:
    """The Cholesky factor of S + shift, estimated from six configurations a parameter."""
    from scipy.linalg import cholesky

    size, weights = fisher.psi.size, fisher.samples.weights
    # Priority sampling by √w, as rare configurations hold the flat directions.
    importance = np.sqrt(weights)
    priority = importance / (1 - np.random.default_rng(0).random(len(weights)))
    threshold = np.partition(priority, -6 * size)[-6 * size]
    chosen = priority > threshold
    weights = weights[chosen] / np.minimum(1, importance[chosen] / threshold)
    few = Samples(fisher.samples.spins[chosen], weights / weights.sum())
    matrix = FisherOperator(fisher.psi, few).matrix()
    matrix[np.diag_indices(size)] += shift + 1e-9 * max(1, matrix.trace().real)
    single = np.float32 if fisher.jacobian.real else np.complex64
    return cholesky(matrix, lower=True, check_finite=False).astype(single, order="F")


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
        fisher.shape, partial(_shifted, fisher, shift, memory), dtype=_dtype(fisher)
    )
    with np.errstate(all="ignore"):  # A breakdown shows in the residual.
        size = np.linalg.norm(residual) or 1.0  # The square of a tiny one would underflow.
        return size * cg(matrix, residual / size, rtol=allowed / size, maxiter=limit)[0]
