"""The Jacobian and the sweep that serve any state, against dense algebra and enumeration."""

import numpy as np
import pytest
import reference
from scipy.stats import chi2

import nqsbook as nq
from nqsbook.states import jacobian, walking


@pytest.mark.parametrize("kept", [2**27, 64], ids=["stored", "recomputed"])
@pytest.mark.parametrize("shape", [(23, 7), (7, 23)], ids=["tall", "wide"])
@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize("unit", [0, 1j], ids=["real O", "complex O"])
def test_products_matrices_and_solve(unit, real, shape, kept, monkeypatch):
    monkeypatch.setattr(jacobian, "BLOCK", 32)
    monkeypatch.setattr(jacobian, "KEPT", kept)
    rng, part = np.random.default_rng(0), np.real if real else np.asarray
    o = 3 + rng.normal(size=shape) + unit * rng.normal(size=shape)
    weights, values = rng.dirichlet(np.ones(len(o))), rng.normal(size=(len(o), 2)) @ [1, 1j]
    values -= weights @ values
    vector, centred = part(rng.normal(size=(shape[1], 2)) @ [1, 1j]), o - weights @ o
    metric, force = (part((centred.conj().T * weights) @ right) for right in (centred, values))

    original = o.copy()
    found = jacobian.DenseJacobian(o.__getitem__, weights, shape[1], real)
    assert np.allclose(found.mean, weights @ o)
    assert np.allclose(found.forward(vector), centred @ vector)
    assert np.allclose(found.backward(values), force)
    assert np.allclose(found.times(vector), metric @ vector)
    assert np.allclose(found.matrix(), metric) and np.allclose(found.diagonal(), metric.diagonal())
    assert np.allclose(np.linalg.eigvalsh(found.gram())[-6:], np.linalg.eigvalsh(metric)[-6:])
    solution = found.fast_solve(values, 0.01, 1e-6)[0]
    assert np.allclose(metric @ solution + 0.01 * solution, force)
    assert np.isrealobj(solution) == real and np.array_equal(o, original)


def chance_of(visited, psi, power, magnetization):
    """The p-value of independent rows `visited`, if they follow |ψ|^power."""
    expected = abs(reference.vector(psi, magnetization)) ** power
    expected *= len(visited) / expected.sum()
    counts = np.bincount((visited < 0) @ 2 ** np.arange(psi.sites)[::-1], minlength=len(expected))
    assert not counts[expected == 0].any()
    usable = expected > 5
    return chi2.sf(((counts - expected)[usable] ** 2 / expected[usable]).sum(), usable.sum() - 1)


@pytest.mark.parametrize("tabulated", [True, False])
@pytest.mark.parametrize("magnetization", [None, 0, 2])
def test_each_replica_follows_its_own_power(magnetization, tabulated, monkeypatch):
    if not tabulated:
        monkeypatch.setattr(walking, "_tabulated", lambda log_psi, *_, **__: log_psi)
    psi, powers = nq.RBM.random(4, scale=0.25), [2, 1.2, 0.5]
    start = [1, 1, 1, -1] if magnetization == 2 else [1, 1, -1, -1]
    walkers, moves = np.tile(np.int8(start), (3000, 3, 1)), walking.Moves.within(4, magnetization)
    arguments = np.tile(powers, (12, 1)), moves, (2, 3), np.random.default_rng(0)
    visited = walking.sweep_walkers(psi.log_psi, walkers, *arguments)
    assert np.array_equal(visited[:, -1], walkers)
    for k, power in enumerate(powers):
        assert chance_of(walkers[:, k], psi, power, magnetization) > 1e-3
    assert chance_of(walkers[:, 0], psi, powers[2], magnetization) < 1e-6


@pytest.mark.parametrize("sites", [1, 2, 3])
def test_a_flat_state_is_sampled_evenly(sites):
    psi, walkers = nq.RBM.random(sites, scale=0), np.ones((4000, 1, sites), np.int8)
    arguments = np.full((8, 1), 2), walking.Moves.within(sites, None), (1, 1)
    walking.sweep_walkers(psi.log_psi, walkers, *arguments, np.random.default_rng(0))
    assert chance_of(walkers[:, 0], psi, 2, None) > 1e-3


@pytest.mark.parametrize("sites", [1, 8, 13])
@pytest.mark.parametrize("kind", [nq.Jastrow, nq.TwoLayer])
def test_products_on_the_kernels_match_the_rows_of_o(kind, sites):
    psi, rng = kind.random(sites, scale=0.3), np.random.default_rng(0)
    samples = reference.random_samples(sites, 300)
    found = nq.FisherOperator(psi, samples).jacobian
    rows = psi.derivatives(samples.spins)
    dense = jacobian.DenseJacobian(rows.__getitem__, samples.weights, psi.size, found.real)
    vector, values = kind.random(sites, scale=1, seed=1).parameters, rng.normal(size=(len(rows), 2))
    assert np.allclose(found.forward(vector), dense.forward(vector))
    assert np.allclose(found.backward(values @ [1, 1j]), dense.backward(values @ [1, 1j]))
    assert np.allclose(found.gram(), dense.gram())


@pytest.mark.parametrize("shift, direct", [(1.0, False), (1e-9, True)])
def test_a_costly_factorisation_waits_until_iterating_has_failed(shift, direct, monkeypatch):
    monkeypatch.setattr(jacobian, "CHEAP", 0)
    psi, memory = nq.TwoLayer.random(12, alpha=2), {}
    samples = nq.sample(psi, nq.Metropolis(500))
    fisher = nq.FisherOperator(psi, samples, nq.transverse_ising(nq.chain(12)))
    x = nq.SR(1.0, shift).step(fisher, fisher.gradient, memory)
    residual = fisher.matrix() @ x + shift * x + fisher.gradient
    assert np.linalg.norm(residual) <= 1e-4 * np.linalg.norm(fisher.gradient)
    assert ("direct" in memory) == direct
