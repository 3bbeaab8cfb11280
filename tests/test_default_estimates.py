"""Error bars hold by default. With an explicit sampler they hold too, or the result is flagged."""

import numpy as np
import pytest
import reference
from hypothesis import given
from reference import copies, quick, random_terms, repeated, seeds, states, trained

import nqsbook as nq
from nqsbook.montecarlo import conditional, faithful
from nqsbook.montecarlo.reweighting import bennett
from nqsbook.states.state import State

FERROMAGNET = nq.transverse_ising(nq.chain(10), 0.1)
HEISENBERG = nq.xxz(nq.chain(8))
TRIANGULAR = nq.xxz(nq.triangular(3, 3))
MODELS = {
    "ferromagnet": lambda: (FERROMAGNET, trained(FERROMAGNET), 2),
    "near an eigenstate": lambda: (HEISENBERG, trained(HEISENBERG, signs=True), 3),
    "frustrated": lambda: (TRIANGULAR, trained(TRIANGULAR, alpha=1, seed=3), 2),
}
STRINGS = ("X", [0]), ("YY", [0, 1]), ("XXX", [0, 2, 5]), ("ZZ", [0, 3])


@pytest.fixture
def no_exact_sums(monkeypatch):
    monkeypatch.setattr(faithful, "can_sum", lambda *_: False)


def string(sites, letters, where):
    return nq.PauliSum(sites, [(1, letters, where)])


def outcomes(name, count, sampler=None):
    """Deviations in standard errors, with NaN where flagged: one row a seed."""
    hamiltonian, small, k = MODELS[name]()
    psi, vector = copies(small, k), reference.vector(small)
    operators = [repeated(hamiltonian, k), *(string(psi.sites, *each) for each in STRINGS)]
    exact = [k * reference.expectation(hamiltonian, small)[0]]
    for each in STRINGS:
        exact.append(np.vdot(vector, reference.dense(small.sites, [(1, *each)]) @ vector).real)
    found = [[nq.expect(each, psi, sampler, seed) for each in operators] for seed in range(count)]
    means, errors = np.array(
        [[(e.mean, np.nan if e.warning else e.error) for e in row] for row in found]
    ).T
    return (means.T - exact) / errors.T


@pytest.mark.parametrize("count", [4, pytest.param(200, marks=pytest.mark.thorough)])
@pytest.mark.parametrize("name", MODELS)
def test_default_error_bars_hold_where_sums_cannot_reach(name, count):
    deviations = outcomes(name, count)
    assert (abs(deviations) > 4).mean(axis=0).max() <= 0.01
    assert np.isnan(deviations).mean(axis=0).max() <= 0.1
    assert np.sqrt(np.nanmean(deviations**2)) > 0.5  # They hold without being padded.


@pytest.mark.parametrize("count", [4, pytest.param(100, marks=pytest.mark.thorough)])
@pytest.mark.parametrize("name", MODELS)
def test_an_explicit_sampler_is_right_or_flagged(name, count):
    deviations = outcomes(name, count, nq.Metropolis())
    assert (abs(deviations) > 4).mean(axis=0).max() <= 0.01
    assert not np.isnan(deviations).all()


def test_the_plain_mean_of_local_values_fails_that_test():
    psi, flip = trained(FERROMAGNET), string(10, "YY", [0, 1])
    exact, draws = reference.expectation(flip, psi)[0], [nq.sample(psi, seed=k) for k in range(20)]
    plain = [nq.estimate(nq.local_values(flip, psi, s).real[s.chains]) for s in draws]
    assert np.mean([abs(each.mean - exact) > 4 * each.error for each in plain]) > 0.2


def test_small_states_are_summed_exactly():
    psi = trained(FERROMAGNET)
    for each in STRINGS:
        found, exact = (
            nq.expect(string(10, *each), psi),
            reference.expectation(string(10, *each), psi),
        )
        assert (found.mean, found.variance, found.error) == pytest.approx((*exact, 0))
    pair = reference.expectation(string(10, "XX", [1, 4]), psi)[0]
    assert nq.correlations(psi, "XX", seed=10).mean[1, 4] == pytest.approx(pair)


@pytest.mark.parametrize("sampler", [None, nq.Metropolis()])
def test_the_energy_of_the_triangular_model_with_its_separate_modes(sampler):
    hamiltonian = nq.xxz(nq.triangular(4))
    psi = trained(hamiltonian, alpha=1, seed=3)
    found, exact = nq.expect(hamiltonian, psi, sampler), nq.expect(hamiltonian, psi, nq.FullSum())
    assert (sampler and found.warning) or abs(found.mean - exact.mean) <= 4 * found.error


@pytest.mark.parametrize("count", [1, pytest.param(30, marks=pytest.mark.thorough)])
@pytest.mark.parametrize("letters, connected", [("XX", False), ("YY", False), ("ZZ", True)])
def test_correlations_of_a_large_ferromagnet(letters, connected, count):
    small = trained(FERROMAGNET)
    psi, pairs = copies(small, 2), np.triu_indices(10, 1)
    exact = nq.correlations(small, letters, nq.FullSum(), connected=connected).mean
    found = [nq.correlations(psi, letters, seed=s, connected=connected) for s in range(count)]
    deviations = np.array([(c.mean[pairs] - exact[pairs]) / c.error[pairs] for c in found])
    assert (abs(deviations) > 4).mean() <= 0.01
    # ⟨Z⟩ is 0 ± σ, so subtracting its square is off by m² ± 2|m|σ: half a standard error.
    expected = 0.5 if connected else 1
    assert count == 1 or 0.5 < np.sqrt(np.mean(deviations**2)) / expected < 1.5
    assert np.mean([bool(c.warning) for c in found]) <= 0.1


@pytest.mark.parametrize("sampler", [None, nq.Metropolis(), nq.Tempering()])
def test_a_narrow_peak_that_holds_half_of_the_weight_is_flagged(sampler):
    psi = nq.RBM(np.ones(40), [-33.072], np.ones((40, 1)))
    mean_z = nq.PauliSum(40, [(1 / 40, "Z", i) for i in range(40)])
    assert "modes" in nq.expect(mean_z, psi, sampler).warning
    without_weight = nq.RBM(np.ones(40), [-45], np.ones((40, 1)))
    assert not nq.expect(mean_z, without_weight, sampler).warning


@quick
@given(states(), seeds)
def test_the_bounded_estimator_has_the_right_mean_for_any_string(psi, seed):
    terms = nq.PauliSum(psi.sites, random_terms(psi.sites, seed)).terms
    strings = [term[1:] for term in terms]
    for m in None, psi.sites % 2:
        samples, vector = nq.sample(psi, nq.FullSum(magnetization=m)), reference.vector(psi, m)
        exact = [np.vdot(vector, reference.dense(psi.sites, [(1, *s)]) @ vector) for s in strings]
        for longest in 0, 2, 10:
            values = conditional._values(psi, samples, strings, longest)
            assert np.allclose(values @ samples.weights, exact) and (abs(values) < 1 + 1e-12).all()


def test_bennett_weights_recover_a_known_distribution():
    # log |ψ| is Gaussian with variance 1, so at the power p its mean is p.
    powers, rng = np.array([3.0, 2.0, 1.0, 0.0]), np.random.default_rng(0)
    logs = (powers + rng.standard_normal((5000, 4))).ravel()
    weights = np.exp(bennett(logs, np.arange(len(logs)).reshape(-1, 4), powers)[1])
    assert np.average(logs, weights=weights) == pytest.approx(3, abs=0.04)
    assert np.average(logs < 0, weights=weights) == pytest.approx(0.00135, rel=0.1)


@pytest.mark.parametrize("summed", [True, False])
def test_an_operator_that_leaves_the_sector_of_the_state(summed, monkeypatch):
    monkeypatch.setattr(faithful, "can_sum", lambda *_: summed)
    psi, operator = (
        nq.RBM.random(8, 1, 0.2),
        nq.PauliSum(8, random_terms(8, 2) + [(1, "XX", (0, 1))]),
    )
    mean, variance = reference.expectation(operator, psi, 0)
    for sampler in None, nq.Metropolis(8000):
        found = nq.expect(operator, psi.in_sector(0), sampler)
        assert abs(found.mean - mean) <= 4 * found.error + 1e-12 and not found.warning
        assert found.variance == pytest.approx(variance, rel=0.1)


def test_the_variance_includes_images_that_are_never_drawn():
    found = nq.expect(string(20, "XXX", [0, 2, 5]), copies(trained(FERROMAGNET), 2))
    assert found.variance == pytest.approx(1 - found.mean**2, abs=1e-3)


@pytest.mark.parametrize("factor, constant", [(1e-23, 0), (1e10, 0), (1, 1e9)])
def test_estimates_scale_with_the_operator_and_stay_legible(factor, constant):
    psi, energy = copies(trained(FERROMAGNET), 2), repeated(FERROMAGNET, 2)
    plain, found = nq.expect(energy, psi), nq.expect(factor * energy + constant, psi)
    assert found.error == pytest.approx(factor * plain.error, rel=1e-3, abs=0)
    mean, _, error = repr(found).split()[:3]
    assert float(error) == pytest.approx(found.error, rel=0.06, abs=0)
    assert abs(float(mean) - factor * plain.mean - constant) < found.error


@pytest.mark.parametrize("sampler", [None, nq.Metropolis(), nq.Tempering()])
def test_one_site(sampler):
    psi = nq.RBM([0.3 + 0.2j], [0], [[0]])
    for letter in "XYZ":
        found = nq.expect(string(1, letter, [0]), psi, sampler)
        exact = reference.expectation(string(1, letter, [0]), psi)[0]
        assert abs(found.mean - exact) <= 4 * found.error + 1e-12 and not found.warning
    assert nq.correlations(psi, "XX", sampler).mean == [[1]]


class Slow(State):
    """An RBM with none of its kernels, and with exact zeros wherever x_0 ≠ x_1."""

    def __init__(self, rbm):
        self.rbm, self.sites, self.size = rbm, rbm.sites, rbm.size

    parameters = property(lambda self: self.rbm.parameters)

    def rebuilt(self, parameters):
        return Slow(self.rbm.rebuilt(parameters))

    def log_psi(self, spins):
        return np.where(spins[:, 0] == spins[:, 1], self.rbm.log_psi(spins), -np.inf)

    def derivatives(self, spins):
        return self.rbm.derivatives(spins)


def test_the_ladder_serves_any_state(no_exact_sums):
    psi, operator = Slow(nq.RBM.random(6, 1, 0.3)), nq.PauliSum(6, random_terms(6, 1))
    vector = psi.state_vector()
    exact = np.vdot(vector, reference.dense(6, operator.terms) @ vector).real
    found = nq.expect(operator, psi)
    assert abs(found.mean - exact) < 4 * found.error < 0.2 and not found.warning
