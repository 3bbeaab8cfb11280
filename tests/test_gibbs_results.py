"""The shipped Gibbs results, measured again with today's code."""

import numpy as np
import pytest

from nqsbook.runs import Live, Store
from nqsbook.runs import gibbs as runs


@pytest.mark.parametrize(
    "run",
    [
        runs.ExactGibbs(6, 0.44),
        runs.ExactGibbs(8, 1.0),
        runs.SampledGibbs(10, 0.6, 300),
        runs.SampledGibbs(10, 0.9, 10_000, faulty=True),
        runs.ranks(6),
        pytest.param(runs.ExactGibbs(12, 0.44), marks=pytest.mark.slow),
        pytest.param(runs.GibbsTraces(6), marks=pytest.mark.slow),
    ],
    ids=lambda run: run.name,
)
def test_shipped_results_are_what_the_code_gives(run):
    shipped, fresh = Store.shipped()[run], Live()[run]
    for name, values in fresh.items():
        np.testing.assert_allclose(shipped[name], values, rtol=1e-4, atol=1e-11)


@pytest.mark.parametrize("side", runs.SIDES)
def test_three_routes_to_the_trace_agree(side):
    store, scan = Store.shipped(), runs.GibbsTraces(side)
    np.testing.assert_allclose(store[scan]["wolff"], store[scan]["exact"], rtol=0.03)
    for beta in set(scan.betas) & set(runs.BETAS):
        total = store[runs.ExactGibbs(side, beta)]["eigenvalues"].sum() / side**2
        assert total == pytest.approx(store[scan]["exact"][scan.betas.index(beta)], rel=1e-5)


def test_pivoted_cholesky_counts_the_eigenvalues_above_the_threshold():
    store, scan = Store.shipped(), runs.ranks(10)
    for beta in set(scan.betas) & set(runs.BETAS):
        counted = len(store[runs.SampledGibbs(10, beta)]["eigenvalues"])
        assert store[scan]["rank"][scan.betas.index(beta), 0] == pytest.approx(counted, abs=2)


def test_steepest_fall_of_a_known_curve():
    betas = np.array(runs.BETAS)
    assert runs.steepest_fall(betas, -np.tanh((betas - 0.52) / 0.15)) == pytest.approx(
        0.52, abs=3e-3
    )
