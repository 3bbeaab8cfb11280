"""Error bars against series whose autocorrelation is known."""

import numpy as np
import pytest
from scipy.signal import lfilter

import nqsbook as nq


def ar1(rho, shape, seed=0):
    noise = np.random.default_rng(seed).standard_normal((shape[0], shape[1] + 200))
    return lfilter([1], [1, -rho], noise)[:, 200:]


@pytest.mark.parametrize("shape", [(1, 200_000), (16, 12_501)])
@pytest.mark.parametrize("rho, tau", [(0, 1), (0.5, 3), (0.9, 19)])
def test_the_error_is_root_tau_times_the_naive_one(rho, tau, shape):
    series = ar1(rho, shape)
    found = nq.estimate(series)
    naive = series.std() / np.sqrt(series.size)
    assert found.error / naive == pytest.approx(np.sqrt(tau), rel=0.05)
    assert found.tau == pytest.approx(tau, rel=0.1)
    assert found.r_hat < 1.01 and not found.warning


@pytest.mark.parametrize("rho", [0, 0.8])
def test_error_bars_of_short_chains_match_the_scatter_of_the_means(rho):
    found = [nq.estimate(ar1(rho, (16, 128), seed)) for seed in range(300)]
    assert np.std([e.mean / e.error for e in found]) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(
    "offset", [np.linspace(0, 5, 500), np.arange(4)[:, None]], ids=["drift", "disagreement"]
)
def test_unmixed_chains_are_flagged_and_widen_the_error(offset):
    series = ar1(0, (4, 500))
    found = nq.estimate(series + offset)
    assert found.r_hat > 1.3 and "UNRELIABLE" in repr(found)
    assert found.error > 10 * nq.estimate(series).error


def test_what_the_series_cannot_tell_is_nan_and_flagged():
    constant, short = nq.estimate(np.full((4, 50), 0.1)), nq.estimate(ar1(0, (50, 3)))
    assert np.isnan(constant.error) and "same value" in constant.warning
    assert np.isnan(short.r_hat) and "too short" in short.warning


@pytest.mark.parametrize("series", [[1.0], [1, np.nan, 2], np.ones((2, 2, 2)), [1j, 2, 3]])
def test_bad_series(series):
    with pytest.raises(ValueError, match="series"):
        nq.estimate(series)


def test_repr_rounds_to_the_error():
    shown = repr(nq.Estimate(-1.234567, 0.00123, 0.5, 2.0, 1.001))
    assert shown == "-1.2346 ± 0.0012 [variance 0.5, τ 2.00, R̂ 1.001]"


def test_a_long_low_tail_of_the_autocorrelation_counts_in_the_error():
    rng, deviations = np.random.default_rng(0), []
    for _ in range(300):
        slow = 0.1 * rng.standard_normal((16, 2)).repeat(64, axis=1)
        found = nq.estimate(rng.standard_normal((16, 128)) + slow)
        deviations.append(found.mean / found.error)
    assert 0.9 < np.std(deviations) < 1.13
