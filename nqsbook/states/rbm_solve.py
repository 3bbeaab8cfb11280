"""The RBM's fast attempt at the solve of SR, in single precision.

Where it is affordable, the quadratic preconditioner does most of the work, among the samples.
Conjugate gradients on the parameters does the rest, with a cheaper preconditioner if it is slow.
"""

import math

import numpy as np

from ..kernels.compiler.simd import LANES, empty
from ..kernels.compiler.threads import THREADS
from ..kernels.rbm.products import BACKWARD, Derivatives, multiply
from ..kernels.solve import pairing, quadratic
from ..kernels.solve.descent import Descent
from ..kernels.solve.krylov import among_samples

SINGLE_FLOOR = 1e-6  # The smallest residual asked of single precision.
MAX_ITERATIONS = 10_000
# What the first stage leaves lies along the few largest eigenvalues, which plain steps remove
# at half the price. So it stops at this many times the tolerance.
HAND_OVER = 50
PROBE, EASY = 10, 1e-2  # A solve whose first steps cut the residual this far needs no help.
MANY_SAMPLES = 32  # Per parameter. Past this, a dense preconditioner is cheap beside S v.
MAX_DENSE = 4000  # The largest matrix that is factorised in place of iterating.


def direct_price(samples: int, parameters: int) -> float:
    """About how many iterations cost as much as a direct solve, which is infinite past a size."""
    side, entries = min(samples, parameters), samples * parameters
    if side > MAX_DENSE:
        return math.inf
    # Nanoseconds on one core, of which only the ratio matters.
    direct = side**3 / 45 + 15 * side**2 + 3000 * side + entries * side / 50 * (side < samples)
    return math.ceil(direct / (5000 + 10 * samples + entries / 25))


def solve_in_single_precision(
    o: Derivatives, spins: np.ndarray, values: np.ndarray, shift: float, tolerance: float
) -> tuple[np.ndarray, int]:
    """The block x with (S + shift) x = ⟨O† values⟩, and the iterations taken.

    It gives up once it has cost as much as a direct solve.
    """
    x, residual = blocks = empty((2, *o.mean.shape[:-1]), np.float32)
    blocks[:], done = 0, 0
    work = np.zeros((4, len(values)), complex)
    work[0] = values
    parameters = len(x) * x.shape[1] * LANES
    limit = int(min(MAX_ITERATIONS, direct_price(len(values), parameters)))
    with THREADS:
        multiply(o, residual, work[0], BACKWARD)
        size = float(np.linalg.norm(residual))
        allowed = max(tolerance, SINGLE_FLOOR) * size
        model = quadratic.quadratic(o, spins, shift) if quadratic.worthwhile(o) else None
        if model is not None:
            rough = min(0.1 * size, HAND_OVER * allowed)
            done = among_samples(o, model, shift, rough, limit, work, residual, x)
        descent = Descent(o, shift, allowed, x, residual)
        if model is None and pairing.worthwhile(o):
            done += descent.run(PROBE)
            if descent.length > max(EASY * size, allowed):
                pairs = pairing.pairing(o, spins, shift)
                descent = Descent(o, shift, allowed, x, residual, pairs.apply)
        return x, done + descent.run(limit - done)
