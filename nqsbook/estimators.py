"""Expectation values of operators."""

import math
from dataclasses import replace

import numpy as np

from .hamiltonian import PauliSum
from .kernels.local import evaluate
from .rbm import RBM
from .sampling import Sampler, Samples, sample
from .statistics import Estimate, estimate


def expect(
    operator: PauliSum, psi: RBM, sampler: Sampler | Samples | None = None, seed: int = 0
) -> Estimate:
    """⟨ψ|operator|ψ⟩ / ⟨ψ|ψ⟩. A sampler fixed at one magnetisation projects ψ onto it."""
    check_compatible(operator, psi, sampler)
    samples = sample(psi, sampler, seed)
    return average(local_values(operator, psi, samples), samples)


def check_compatible(operator: PauliSum, psi: RBM, sampler: object) -> None:
    """Refuse an operator, state and sampler that do not belong together."""
    if not isinstance(operator, PauliSum) or not isinstance(psi, RBM):
        raise TypeError(f"Expected a PauliSum and then an RBM, not {operator!r} and {psi!r}.")
    if operator.sites != psi.sites:
        raise ValueError(f"The operator has {operator.sites} sites but the RBM has {psi.sites}.")
    if getattr(sampler, "magnetization", None) is not None and operator.sector_leak:
        raise ValueError(
            "The sampler keeps to one magnetization sector, but the operator's term on sites "
            f"{operator.sector_leak[0][2]} leaves it. Leave out magnetization=."
        )


def local_values(operator: PauliSum, psi: RBM, samples: Samples) -> np.ndarray:
    """⟨x|operator|ψ⟩ / ⟨x|ψ⟩ for each configuration x of `samples`."""
    return evaluate(psi.tables, samples.spins, operator.connections, samples.vector)[0]


def average(values: np.ndarray, samples: Samples) -> Estimate:
    """The mean of the real part of `values`, one for each configuration of `samples`."""
    if not np.isfinite(values).all():
        raise FloatingPointError("A local value is not finite: an amplitude ratio overflowed.")
    mean = float((samples.weights * values.real).sum())
    variance = float((samples.weights * ((values.real - mean) ** 2 + values.imag**2)).sum())
    if samples.chains is None:
        return Estimate(mean, 0.0, variance)
    result = replace(estimate(values.real[samples.chains]), variance=variance)
    # A flip of all spins is not progress: it maps one frozen chain onto another.
    if len(samples.spins) <= 2 * len(samples.chains) and not result.warning:
        aligned = samples.spins * samples.spins[:, :1]
        if (aligned[samples.chains] == aligned[samples.chains[:, :1]]).all():
            warning = "no local move was accepted, so the error is unknown"
            return replace(result, error=math.nan, warning=warning)
    return result
