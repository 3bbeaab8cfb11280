"""Means with honest error bars."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

R_HAT_LIMIT = 1.1
MANY_CHAINS = 8  # Enough for the scatter of their means to be a usable error.

UNMIXED = "the chains have not mixed; draw more samples, or use Tempering"
TOO_SHORT = "the chains are too short to check; draw 4 or more samples a chain"
CONSTANT = "every sample gave the same value, so the error is unknown"


@dataclass(frozen=True)
class Estimate:
    """A mean with its error. What the samples cannot tell is NaN.

    Args:
        mean: The estimate.
        error: One standard error; 0 for an exact sum.
        variance: The variance of one sample.
        tau: The integrated autocorrelation time, 1 + 2 Σ_t ρ(t), by which correlations multiply
            error². Independent samples have τ = 1.
        r_hat: The split R̂, near 1 when the chains agree.
        warning: Empty, or why the estimate is not to be trusted.
    """

    mean: float
    error: float
    variance: float
    tau: float = 1.0
    r_hat: float = 1.0
    warning: str = ""

    def __repr__(self) -> str:
        if not self.error and not self.warning:
            return f"{self.mean:.10g} ± 0 [variance {self.variance:.3g}]"
        if 1e-9 < self.error < 1e6:
            digits = max(0, 1 - math.floor(math.log10(self.error)))
            value = f"{self.mean:.{digits}f} ± {self.error:.{digits}f}"
        else:
            known = 0 < self.error < abs(self.mean) < math.inf
            digits = min(16, 2 + int(math.log10(abs(self.mean) / self.error))) if known else 7
            value = f"{self.mean:.{digits}g} ± {self.error:.2g}"
        return (f"{value} [variance {self.variance:.3g}, τ {self.tau:.2f}, R̂ {self.r_hat:.3f}]") + (
            f" UNRELIABLE: {self.warning}" if self.warning else ""
        )


def split(chains: np.ndarray) -> np.ndarray:
    """The first and the second half of each chain, as chains of their own."""
    half = chains.shape[1] // 2
    return np.concatenate([chains[:, :half], chains[:, -half:]])


def spreads(chains: np.ndarray) -> tuple[float, float]:
    """The variance within chains, and that with their differences added; R̂² is the ratio.

    Further axes, after (chains, length), are summed over.
    """
    length, inside = chains.shape[1], float(chains.var(axis=1).sum()) / len(chains)
    between = float(chains.mean(axis=1).var(axis=0, ddof=1).sum())
    return inside * length / (length - 1), inside + between


def estimate(series: ArrayLike) -> Estimate:
    """The mean of a series, or of several chains of shape (chains, length).

    Each chain is split in two. The autocorrelation counts the spread between the halves as
    well, and its sum ends at the first pair of lags that is not positive (Geyer's rule). That
    misses a long, low tail, so with eight or more chains the error is at least the one that the
    scatter of their means gives.

    Args:
        series: Real numbers in the order in which they were drawn.

    Returns:
        An `Estimate`.
    """
    if np.iscomplexobj(series):
        raise ValueError("The series is complex. Estimate its real and imaginary parts apart.")
    chains = np.atleast_2d(np.asarray(series, dtype=float))
    if chains.ndim != 2 or chains.size < 2 or not np.isfinite(chains).all():
        raise ValueError("A series needs two or more finite values, in shape (chains, length).")
    mean, variance = float(chains.mean()), float(chains.var(ddof=1))
    half = chains.shape[1] // 2
    if variance <= (1e-14 * mean) ** 2:
        return Estimate(mean, math.nan, variance, warning=CONSTANT)
    if half < 2:
        error = math.sqrt(variance / chains.size)
        return Estimate(mean, error, variance, math.nan, math.nan, TOO_SHORT)
    halves = split(chains)
    power = np.abs(np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * half)) ** 2
    covariance = np.fft.irfft(power.mean(axis=0))[:half] / half
    within, pooled = spreads(halves)
    rho = 1 - (within - covariance) / (pooled or variance)
    rho[0] = 1
    pairs = rho[: half // 2 * 2].reshape(-1, 2).sum(axis=1)
    # The floor keeps noise in the first lags from shrinking the error bar to nothing.
    tau = max(0.5, 2 * float(np.minimum.accumulate(np.maximum(pairs, 0)).sum()) - 1)
    if len(chains) >= MANY_CHAINS:
        tau = max(tau, chains.shape[1] * float(chains.mean(axis=1).var(ddof=1)) / variance)
    r_hat = math.sqrt(pooled / within) if within > 0 else math.inf
    warning = UNMIXED if r_hat > R_HAT_LIMIT else ""
    return Estimate(mean, math.sqrt(variance * tau / chains.size), variance, tau, r_hat, warning)
