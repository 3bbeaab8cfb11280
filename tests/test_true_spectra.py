"""With no sampler, S is that of the state. With one, it is that of the sample, and says so."""

import numpy as np
import pytest
import reference

import nqsbook as nq
from nqsbook.geometry import converged

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def ring(sites, field):
    return reference.trained(nq.transverse_ising(nq.chain(sites), field))


def decades(found, exact):
    count = nq.rank(exact)
    return abs(np.log10(np.maximum(found[:count], 1e-300) / exact[:count]))


def is_true(found, exact):
    errors = decades(found, exact)
    return np.median(errors) <= 0.05 and errors.max() <= 0.5


@pytest.fixture
def no_exact_sums(monkeypatch):
    monkeypatch.setattr(converged, "can_sum", lambda *_: False)


def test_the_trained_ferromagnet_has_full_rank_and_its_sample_has_not():
    psi = ring(16, 0.6)
    assert nq.rank(exact := nq.fisher_spectrum(psi)) == psi.size == 560
    with pytest.warns(RuntimeWarning, match="the sample, and not the state, sets the rank"):
        sampled = nq.fisher_spectrum(psi, nq.Metropolis())
    assert nq.rank(sampled) < 400 and not is_true(sampled, exact)


STATES = {
    "deep ferromagnet": lambda: ring(14, 0.05),
    "ordered": lambda: ring(14, 0.6),
    "critical": lambda: ring(14, 1.0),
    "disordered": lambda: ring(14, 2.0),
    "Néel sector": lambda: reference.trained(nq.xxz(nq.chain(14), 3.0), magnetization=0),
    "untrained": lambda: nq.RBM.random(14, 2),
    "rough": lambda: nq.RBM.random(14, 2, scale=0.3),
    "zeros": lambda: reference.with_zeros(14),
    "zeros in a sector": lambda: reference.with_zeros(14).in_sector(2),
    "GHZ": lambda: reference.ghz(14),
}


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(k, marks=pytest.mark.thorough) for k in range(1, 5))]
)
@pytest.mark.parametrize("name", STATES)
def test_reweighted_draws_give_the_exact_spectrum_within_their_errors(name, seed, no_exact_sums):
    psi = STATES[name]()
    exact, found = nq.fisher_spectrum(psi, nq.FullSum()), nq.spectrum_estimate(psi, seed)
    assert found.draws and not found.warning and found.resolved == psi.size
    assert is_true(found.values, exact)
    missed = decades(found.values, exact)
    assert (missed < 3 * found.errors[: len(missed)]).mean() > 0.9


@pytest.mark.thorough
def test_the_shift_of_the_whole_spectrum_has_its_stated_error():
    psi = STATES["deep ferromagnet"]()
    exact = nq.fisher_spectrum(psi)
    count, shifts, errors = nq.rank(exact), [], []
    for seed in range(30):
        ladder = converged.Ladder(psi, None, 2.0, np.random.default_rng(seed))
        stage = converged._grown(None, 2**14, ladder, lambda draws: None)
        shifts.append(np.log10(stage.values[:count] / exact[:count]).mean())
        errors.append(stage.factored[1])
    assert 0.6 < np.std(shifts) / np.mean(errors) < 1.5


@pytest.mark.parametrize(
    "shape, beta",
    [
        ((4, 5), 0.2),
        ((4, 5), 2.5),
        *(pytest.param((5, 7), beta, marks=pytest.mark.slow) for beta in (0.44, 0.85)),
    ],
)
def test_gibbs_states_too_large_to_sum(shape, beta):
    patch = nq.square(*shape, periodic=False)
    found = nq.fisher_spectrum(nq.gibbs_state(patch, beta))
    assert is_true(found, nq.gibbs_spectrum(patch, beta))


def test_the_matrix_the_spectrum_and_the_eigenpairs_agree(no_exact_sums):
    psi = nq.RBM.random(8, 1, 0.2)
    matrix, (values, vectors) = nq.fisher_matrix(psi), nq.fisher_eigenpairs(psi, count=3)
    assert np.allclose(np.linalg.eigvalsh(matrix)[::-1], nq.fisher_spectrum(psi))
    assert np.allclose(matrix @ vectors, vectors * values)
    exact = nq.fisher_matrix(psi, nq.FullSum())
    assert 0 < np.linalg.norm(matrix - exact) < 0.1 * np.linalg.norm(exact)


def test_a_finer_accuracy_is_met(no_exact_sums):
    psi = ring(14, 0.6)
    found = nq.spectrum_estimate(psi, accuracy=0.005)
    assert np.median(decades(found.values, nq.fisher_spectrum(psi, nq.FullSum()))) < 0.007


def test_an_unresolved_tail_is_named(monkeypatch, no_exact_sums):
    monkeypatch.setattr(converged, "LARGEST_DENSE", 100)
    monkeypatch.setattr(converged, "GRAM_DRAWS", 512)
    psi = ring(14, 0.6)
    found, exact = nq.spectrum_estimate(psi), nq.fisher_spectrum(psi, nq.FullSum())
    assert 10 < found.resolved < 400 and decades(found.values, exact)[: found.resolved].max() < 1
    with pytest.warns(RuntimeWarning, match=f"only the largest {found.resolved} eigenvalues"):
        nq.fisher_spectrum(psi)


@pytest.mark.parametrize("form", [nq.fisher_matrix, nq.fisher_spectrum, nq.fisher_eigenpairs])
def test_the_warning_on_the_rank_follows_the_truth(form):
    patch = nq.square(3, 4, periodic=False)
    # Both ranks are far below D and the number of distinct samples; only the cold one is short.
    form(nq.gibbs_state(patch, 0.2), nq.Wolff())
    with pytest.warns(RuntimeWarning, match="sets the rank"):
        form(nq.gibbs_state(patch, 0.9), nq.Wolff())


def test_a_projection_of_a_state_trained_in_all_sectors_is_flagged():
    psi, sector = ring(14, 2.0), nq.FullSum(magnetization=0)
    with pytest.warns(RuntimeWarning, match="projected onto magnetization=0"):
        projected = nq.fisher_spectrum(psi, sector)
    assert "projected" in nq.expect(nq.xxz(nq.chain(14)), psi, sector).warning
    assert "projected" in nq.correlations(psi, "ZZ", sector).warning
    assert "projected" in nq.renyi_entropy(psi, [0], sector).warning
    assert np.allclose(nq.fisher_spectrum(psi.in_sector(0)), projected)
