"""The true S: an exact sum, or reweighted draws that go on until the spectrum settles."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..montecarlo.estimators import average
from ..montecarlo.faithful import CHEAP_SUM, LENGTH, can_sum
from ..montecarlo.ladder import CHAINS, Ladder
from ..montecarlo.samplers import FullSum, sample
from ..states.jacobian import require_dense
from ..states.state import State
from .fisher import FisherOperator, eigenvalues
from .measures import RANK_THRESHOLD, rank

FIRST_DRAWS = 16  # For each parameter.
MOST_DRAWS = 512  # For each parameter.
MOST_WORK = 3e13  # Draws × D²: several minutes.
FEWEST_DRAWS = 2**15
BATCH = 2**17  # Draws that are held at once.
LARGEST_DENSE = 12_000
"""With more parameters, only the top of the spectrum is found, from `GRAM_DRAWS` draws."""
GRAM_DRAWS = 4096
QUIET = 3000  # Parameters.
ACCURACY = 0.05
RESOLVED = 0.5
"""An eigenvalue with a larger error, in decades, is not resolved."""
PROBES = 8
SURE = 3  # Standard errors of a shift of the whole spectrum that must fit into the accuracy.


@dataclass(frozen=True, eq=False)
class SpectrumEstimate:
    """The eigenvalues of S with their uncertainty.

    Args:
        values: All D eigenvalues, descending.
        errors: The uncertainty of each in decades, that is, of log₁₀ λ. It covers bias as well
            as noise. Eigenvalues below 1e-10 count as equal to that.
        draws: The number of reweighted draws behind them, or 0 for an exact sum.
        fault: Empty, or what went wrong with the chains.
    """

    values: np.ndarray
    errors: np.ndarray
    draws: int = 0
    fault: str = ""

    @property
    def resolved(self) -> int:
        """How many of the leading eigenvalues are known to within half a decade."""
        return int(np.argmax(np.append(self.errors > RESOLVED, True)))

    @property
    def median_error(self) -> float:
        """The median of `errors` over the eigenvalues above 1e-10."""
        return float(np.median(self.errors[: max(1, rank(self.values))]))

    @property
    def warning(self) -> str:
        """Empty, or why part of the spectrum is not to be trusted."""
        if self.fault or (self.resolved == len(self.values) and self.median_error <= ACCURACY):
            return self.fault
        rough = f"the median error is {self.median_error:.2g} decades after {self.draws:,} draws"
        if self.resolved == len(self.values):
            return rough
        return (
            f"only the largest {self.resolved:,} eigenvalues are resolved, down to "
            f"{self.values[max(0, self.resolved - 1)]:.1e}, and {rough}"
        )

    def __repr__(self) -> str:
        source = f"median error {self.median_error:.2g} decades" if self.draws else "exact"
        text = (
            f"SpectrumEstimate({len(self.values)} eigenvalues, rank {rank(self.values)}, {source})"
        )
        return text + (f" UNRELIABLE: {self.warning}" if self.warning else "")


def _is_summed(psi: State) -> bool:
    return can_sum(
        psi, psi.magnetization, max(CHEAP_SUM, 2 * FIRST_DRAWS * min(psi.size, LARGEST_DENSE))
    )


def true_spectrum(psi: State, seed: int, accuracy: float = ACCURACY) -> SpectrumEstimate:
    """The spectrum of the true S, to a median error of `accuracy` decades if that is in reach."""
    if psi.size <= LARGEST_DENSE and not _is_summed(psi):
        return _sampled_matrix(psi, seed, accuracy)[1]
    if can_sum(psi, psi.magnetization, LARGEST_DENSE) or psi.size <= LARGEST_DENSE:
        return SpectrumEstimate(_summed(psi).spectrum(), np.zeros(psi.size))
    ladder = Ladder(psi, psi.magnetization, 2.0, np.random.default_rng(seed))
    found = []
    for draws in GRAM_DRAWS // 2, GRAM_DRAWS:
        length = max(4, draws // (CHAINS * len(ladder.powers)))
        samples = ladder.draw(length, stride=math.ceil(LENGTH / length))
        found.append(FisherOperator(psi, samples).spectrum())
    errors = _errors(found[0], found[1], growth=2)
    errors[len(samples.spins) - 1 :] = (
        np.inf if found[1][len(samples.spins) // 2] > RANK_THRESHOLD else 0
    )
    return SpectrumEstimate(found[1], errors, GRAM_DRAWS, samples.fault)


def true_matrix(psi: State, seed: int) -> tuple[np.ndarray, str]:
    """The true S, and a warning if it could not be found."""
    if _is_summed(psi):
        return _summed(psi).matrix(), ""
    matrix, spectrum = _sampled_matrix(psi, seed, ACCURACY)
    return matrix, spectrum.warning


def _summed(psi: State) -> FisherOperator:
    return FisherOperator(psi, sample(psi, FullSum()))


@dataclass(frozen=True, eq=False)
class _Stage:
    """The mean of S over the `draws` so far, and the `latest` batch of them."""

    matrix: np.ndarray
    draws: int
    fault: str
    latest: FisherOperator

    @cached_property
    def values(self) -> np.ndarray:
        return eigenvalues(self.matrix.copy(), len(self.matrix))

    @cached_property
    def factored(self) -> tuple[np.ndarray, float]:
        """Numbers with the same product as the eigenvalues, for a tenth of the work, and the
        standard error of the mean of log₁₀ λ.

        Noise in the weights of the rungs moves all eigenvalues together, which the change between
        two stages can miss by chance. As δ log det S = tr S⁻¹ δS, that shift is the noise in the
        mean of O S⁻¹ O†, which a few random vectors give well enough.
        """
        from scipy.linalg import cholesky, solve_triangular

        shifted = self.matrix.copy()
        shifted[np.diag_indices(len(shifted))] += RANK_THRESHOLD + 1e-14 * shifted.trace().real
        factor = cholesky(shifted.T, overwrite_a=True, check_finite=False)
        pivots, samples = factor.diagonal().real ** 2, self.latest.samples
        probes = np.random.default_rng(0).choice([-1.0, 1.0], (len(factor), PROBES))
        probes = solve_triangular(factor, probes, check_finite=False).conj()
        leverages = sum(abs(self.latest.forward(probe)) ** 2 for probe in probes.T) / PROBES
        error = average(leverages, samples).error * math.sqrt(samples.draws[0].size / self.draws)  # type: ignore[arg-type]
        return pivots, error / math.log(10) / max(1, rank(pivots, 2 * RANK_THRESHOLD))


def _grown(stage: _Stage | None, wanted: float, ladder: Ladder, report: Callable) -> _Stage:
    """The stage with about `wanted` draws in all."""
    total, draws, fault = (
        (stage.matrix * stage.draws, stage.draws, stage.fault) if stage else (0, 0, "")
    )
    batches, row = math.ceil((wanted - draws) / BATCH), CHAINS * len(ladder.powers)
    length = max(4, math.ceil((wanted - draws) / (batches * row)))
    for _ in range(batches):
        samples = ladder.draw(length, stride=math.ceil(LENGTH / length))
        matrix = (latest := FisherOperator(ladder.psi, samples)).matrix()
        matrix *= length * row
        matrix += total
        total, draws, fault = matrix, draws + length * row, fault or samples.fault
        report(length * row)
    matrix /= draws
    return _Stage(matrix, draws, fault, latest)


def _sampled_matrix(psi: State, seed: int, accuracy: float) -> tuple[np.ndarray, SpectrumEstimate]:
    """Multiply the draws until the spectrum differs little from the one before."""
    from tqdm.auto import tqdm

    size = psi.size
    require_dense(math.ceil(1.3 * size))  # Two stages are held besides the matrix in the making.
    ladder = Ladder(psi, psi.magnetization, 2.0, np.random.default_rng(seed))
    wanted = float(max(FEWEST_DRAWS, FIRST_DRAWS * size))
    effort = max(1.0, ACCURACY / accuracy) ** 2
    most = effort * min(max(MOST_DRAWS * size, 64 * FEWEST_DRAWS), MOST_WORK / size**2)
    # Work that takes only seconds stays quiet.
    quiet = size < QUIET and effort == 1
    with tqdm(
        total=wanted, desc="Sampling S", unit="draw", unit_scale=True, delay=60 if quiet else 2
    ) as bar:
        before = _grown(None, wanted / 2, ladder, bar.update)
        while True:
            now = _grown(before, wanted, ladder, bar.update)
            growth, room = now.draws / before.draws, most / now.draws
            last = room < 1.5 or bool(now.fault)
            pivots, shift = now.factored
            count = max(1, rank(pivots, 2 * RANK_THRESHOLD))
            bias = np.log10(pivots / before.factored[0]).sum() / (growth - 1) / count
            excess = 1.0
            # Eigenvalues cost the most, so they wait until their mean error allows them to pass.
            if max(bias, shift) + SURE * shift <= accuracy or last:
                errors = _errors(before.values, now.values, growth, shift)
                found = SpectrumEstimate(now.values, errors, now.draws, now.fault)
                excess = max(found.median_error / accuracy, errors.max() / RESOLVED)
                if excess <= 1 or last:
                    return now.matrix, found
            before, wanted = now, now.draws * min(float(np.clip(excess**2, 2, 4)), room)
            bar.total = wanted


def _errors(fewer: np.ndarray, more: np.ndarray, growth: float, least: float = 0.0) -> np.ndarray:
    """The error of log₁₀ λ in `more`, from its change since `growth` times fewer draws.

    Noise lowers the mean of log λ by an amount that falls as 1/draws, and spreads the
    eigenvalues about it by one that falls as 1/√draws.
    """
    from scipy.ndimage import uniform_filter1d

    count = max(1, rank(np.maximum(fewer, more)))
    floored = np.maximum([more[:count], fewer[:count]], RANK_THRESHOLD)
    change = np.log10(floored[0] / floored[1])
    settled = abs(change) <= max(RESOLVED, abs(change).min())  # The rest follow neither law.
    bias = change[settled].mean()
    errors = bias / (growth - 1) + (change - bias) / (math.sqrt(growth) - 1)
    # One change can be small by chance, so its neighbours and the typical error count too.
    nearby = np.sqrt(np.maximum(errors**2, uniform_filter1d(errors**2, 9)))
    return np.pad(
        np.maximum(nearby, max(least, np.median(nearby[settled]))), (0, len(more) - count)
    )
