"""S, its eigenvalues and its eigenvectors, as users ask for them."""

import warnings

import numpy as np

from ..limits import positive, whole
from ..montecarlo.diagnostics import ZEROS, misses_zeros, mixing_fault
from ..montecarlo.faithful import projection_fault, second_opinion
from ..montecarlo.samplers import Sampler, most_configurations, sample
from ..montecarlo.samples import Samples
from ..states.jacobian import require_dense
from ..states.state import State, as_state
from .converged import (
    ACCURACY,
    GRAM_DRAWS,
    LARGEST_DENSE,
    SpectrumEstimate,
    true_matrix,
    true_spectrum,
)
from .fisher import FisherOperator, eigenpairs, eigenvalues
from .measures import RANK_THRESHOLD, rank

SAMPLE_SETS_RANK = (
    "the sample, and not the state, sets the rank: configurations that it lacks hold further "
    "eigenvalues; leave out the sampler for the true S"
)


def fisher_spectrum(
    psi: State, sampler: Sampler | Samples | None = None, seed: int = 0
) -> np.ndarray:
    """The eigenvalues of the quantum Fisher matrix S, with no shift.

    A result that is not to be trusted comes with a `RuntimeWarning` that says why.

    Args:
        psi: The state.
        sampler: By default the result is the true spectrum, from an exact sum for a small state
            and from reweighted sampling for a large one. With a sampler or its `Samples`, it is
            the spectrum of that sample's matrix, whose rank is below the number of samples.
        seed: Decides the random numbers.

    Returns:
        All D eigenvalues, descending.

    Example:
        >>> nq.rank(nq.fisher_spectrum(nq.gibbs_state(nq.chain(8), beta=1.0)))
        36
    """
    if sampler is None:
        found = spectrum_estimate(psi, seed)
        _warn(found.warning)
        return found.values
    require_dense(min(as_state(psi).size, most_configurations(psi, sampler)))
    fisher = _on_samples(psi, sampler, seed)
    values = fisher.spectrum()
    _warn(_sample_fault(fisher, values))
    return values


def spectrum_estimate(psi: State, seed: int = 0, accuracy: float = ACCURACY) -> SpectrumEstimate:
    """The true spectrum of S, as from `fisher_spectrum`, with its uncertainty.

    Args:
        psi: The state.
        seed: Decides the random numbers.
        accuracy: The median error to aim for, in decades. Half the error takes up to four
            times as long.

    Returns:
        A `SpectrumEstimate`.
    """
    require_spectrum(as_state(psi))
    return true_spectrum(psi, whole(seed, "seed"), positive(accuracy, "accuracy"))


def fisher_matrix(
    psi: State, sampler: Sampler | Samples | None = None, seed: int = 0
) -> np.ndarray:
    """The quantum Fisher matrix S = ⟨O†O⟩ − ⟨O†⟩⟨O⟩, with no shift.

    Args:
        psi: The state. If its parameters are real, the result is Re S.
        sampler: As for `fisher_spectrum`. The default gives the true S.
        seed: Decides the random numbers.

    Returns:
        A D × D array.
    """
    matrix, fault = _matrix(psi, sampler, seed)
    _warn(fault)
    return matrix


def fisher_eigenpairs(
    psi: State, sampler: Sampler | Samples | None = None, seed: int = 0, count: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of S, and their eigenvectors.

    Args:
        psi: The state.
        sampler: As for `fisher_spectrum`. The default gives those of the true S.
        seed: Decides the random numbers.
        count: How many. The default is all.

    Returns:
        The eigenvalues, descending, and an array with the eigenvectors as columns.
    """
    count = None if count is None else whole(count, "count", least=1)
    matrix, fault = _matrix(psi, sampler, seed)
    _warn(fault)
    return eigenpairs(matrix, count)


def measured_spectrum(psi: State, seed: int, vectors: int) -> tuple[np.ndarray, np.ndarray, str]:
    """The true spectrum, that many leading eigenvectors as columns, and a warning or nothing."""
    if not vectors:
        found = true_spectrum(psi, seed)
        return found.values, np.empty((psi.size, 0)), found.warning
    matrix, fault = true_matrix(psi, seed)
    return eigenvalues(matrix.copy(), psi.size), eigenpairs(matrix, vectors)[1], fault


def require_spectrum(psi: State) -> None:
    """Refuse, before any work, a true spectrum that is too large."""
    require_dense(min(psi.size if psi.size <= LARGEST_DENSE else GRAM_DRAWS, 2**psi.sites))


def _matrix(psi: State, sampler: Sampler | Samples | None, seed: int) -> tuple[np.ndarray, str]:
    require_dense(as_state(psi).size)
    if sampler is None:
        return true_matrix(psi, whole(seed, "seed"))
    fisher = _on_samples(psi, sampler, seed)
    fault = _sample_fault(fisher)
    return fisher.matrix(), fault


def _on_samples(psi: State, sampler: Sampler | Samples, seed: int) -> FisherOperator:
    samples = sample(psi, sampler, seed)
    if misses_zeros(psi, samples):
        raise ValueError(f"These samples cannot give S: {ZEROS}.")
    return FisherOperator(psi, samples)


def _warn(fault: str) -> None:
    if fault:
        warnings.warn(f"S is UNRELIABLE: {fault}.", RuntimeWarning, stacklevel=3)


def _sample_fault(fisher: FisherOperator, spectrum: np.ndarray | None = None) -> str:
    psi, samples = fisher.psi, fisher.samples
    if fault := projection_fault(psi, samples) or mixing_fault(psi, samples):
        return fault
    found = None if spectrum is None else rank(spectrum)
    if samples.chains is None or found == psi.size:
        return ""
    others = second_opinion(psi, samples)
    assert others is not None
    exhausted = found == len(samples.spins) - 1 and others.weights.max() < 1e-3
    return SAMPLE_SETS_RANK if exhausted or _lacks_directions(fisher, others) else ""


def _lacks_directions(fisher: FisherOperator, others: Samples) -> bool:
    """Whether a random direction in which the sample's S is flat is not flat on `others`."""
    jacobian, size = fisher.jacobian, fisher.psi.size
    direction = np.random.default_rng(0).standard_normal(size)
    shift = RANK_THRESHOLD / 10 + 1e-14 * jacobian.diagonal().sum()
    seen = jacobian.direct_solve(fisher.forward(direction), shift)
    if not seen.any():  # Too large to factorise.
        return len(fisher.samples.spins) <= size < len(others.spins)
    own, true = (
        each.samples.weights @ abs(each.forward(direction - seen)) ** 2
        for each in (fisher, FisherOperator(fisher.psi, others))
    )
    return bool(true > 10 * (own + RANK_THRESHOLD))
