"""The Rényi entropy against the singular values of the state vector."""

import numpy as np
import pytest
import reference
from hypothesis import given
from reference import copies, quick, seeds, states, trained

import nqsbook as nq

HEISENBERG = nq.xxz(nq.chain(12))


@quick
@given(states(), seeds)
def test_any_region_of_a_small_state(psi, seed):
    mask = np.random.default_rng(seed).random(psi.sites) < 0.5
    exact = reference.renyi(psi, np.flatnonzero(mask))
    for region in mask, np.flatnonzero(mask), set(np.flatnonzero(~mask)):
        found = nq.renyi_entropy(psi, region)
        assert found.mean == pytest.approx(exact, abs=1e-9) and not found.error


@pytest.mark.parametrize("sampler", [None, nq.Metropolis(8000), nq.Metropolis(8000, chains=1)])
def test_a_state_trained_in_a_sector(sampler):
    psi = trained(HEISENBERG, magnetization=0)
    exact, found = reference.renyi(psi, range(5), 0), nq.renyi_entropy(psi, range(5), sampler)
    assert exact > 0.8 and abs(found.mean - exact) < 4 * found.error + 1e-9 < 0.3
    assert not found.warning


@pytest.mark.parametrize("count", [3, pytest.param(60, marks=pytest.mark.thorough)])
def test_error_bars_hold_where_sums_cannot_reach(count):
    small = trained(nq.transverse_ising(nq.chain(10), 0.8))
    exact, psi = reference.renyi(small, range(3)) + reference.renyi(small, [0]), copies(small, 2)
    found = [nq.renyi_entropy(psi, [0, 1, 2, 10], seed=seed) for seed in range(count)]
    deviations = np.array([(each.mean - exact) / each.error for each in found])
    assert abs(deviations).max() < 4 and not any(each.warning for each in found)
    assert count < 10 or 0.7 < deviations.std() < 1.3


def test_too_much_entanglement_is_flagged():
    pairs = copies(nq.gibbs_state(nq.chain(2), beta=1.0), 24)
    assert "purity" in nq.renyi_entropy(pairs, range(0, 48, 2), nq.Metropolis(512)).warning


@pytest.mark.parametrize(
    "region, cause", [([0, 0], "twice"), ([4], "out of range"), ([True], "mask"), ([0.5], "whole")]
)
def test_a_bad_region_is_refused(region, cause):
    with pytest.raises(ValueError, match=cause):
        nq.renyi_entropy(nq.RBM.random(4), region)
