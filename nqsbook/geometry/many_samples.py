"""The solve of SR on far more configurations than parameters, as in an exact sum.

A product with S is then so costly that it pays to predict the solution from earlier steps, and to
precondition with a dense factor of S. Every product is in double precision.
"""

from functools import partial

import numpy as np

from ..montecarlo.samples import Samples
from .fisher import FisherOperator

Memory = dict[str, np.ndarray]

FRESH_ITERATIONS = 3  # About what a new dense factor needs.
# How many earlier solutions to fit. A short window follows them, and a long one damps their noise.
WINDOWS = 3, 5, 12
POLISH = 0.5  # The share of a preconditioned residual that is safe to add unchecked.


def shifted_product(
    fisher: FisherOperator, shift: float, memory: Memory, v: np.ndarray
) -> np.ndarray:
    """(S + shift) v, counted as an iteration."""
    memory["iterations"] = np.asarray(memory["iterations"] + 1)
    return fisher.jacobian.times(v) + shift * v


def solve_many_samples(
    fisher: FisherOperator, force: np.ndarray, shift: float, allowed: float, memory: Memory
) -> tuple[np.ndarray, float]:
    """x with (S + shift) x = force, and the length of its residual, which aims at `allowed`."""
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
            image = shifted_product(fisher, shift, memory, step)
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
    earlier = memory.get(
        "solutions", np.zeros((0, len(force)), float if fisher.jacobian.real else complex)
    )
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
    from scipy.linalg import get_blas_funcs

    def fitted(rows: np.ndarray) -> np.ndarray:
        times = np.vander(np.arange(1.0, len(rows) + 1), min(3, len(rows)), increasing=True)
        return np.linalg.pinv(times)[0] @ rows if len(rows) else rows.sum(axis=0)

    if factor is None or len(earlier) <= min(WINDOWS):
        return fitted(earlier)
    times_factor = partial(get_blas_funcs("trmv", [factor]), factor, lower=True)
    misses = np.array([earlier[0] - fitted(earlier[1 : 1 + window]) for window in WINDOWS])
    misses /= abs(misses).max() or 1
    residuals = [np.linalg.norm(times_factor(times_factor(miss, trans=2))) for miss in misses]
    return fitted(earlier[: WINDOWS[np.argmin(residuals)]])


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
