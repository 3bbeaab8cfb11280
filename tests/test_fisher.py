"""S in each of its forms, and the force, against dense algebra."""

import numpy as np
import pytest
import reference
from hypothesis import given
from reference import quick, seeds, states

import nqsbook as nq


def check_against_dense_algebra(psi, samples, seed=0):
    rng, fisher = np.random.default_rng(seed), nq.FisherOperator(psi, samples)
    v, values = ([1, 1j] @ rng.normal(size=(2, n)) for n in (psi.size, len(samples.spins)))
    matrix, force = reference.fisher_and_force(psi, samples.spins, samples.weights, values)
    given_v, given_values = v.copy(), values.copy()
    close = {"rtol": 1e-9, "atol": 1e-10 * (1 + abs(matrix).max())}
    assert np.allclose(fisher @ v, matrix @ v, **close)
    assert np.allclose(fisher.force(values), force, **close)
    assert np.allclose(fisher.matrix(), matrix, **close)
    assert np.allclose(fisher.diagonal(), matrix.diagonal().real, **close)
    assert np.allclose(fisher.mean, samples.weights @ reference.derivatives(psi, samples.spins))
    assert np.allclose(fisher.spectrum(), np.linalg.eigvalsh(matrix)[::-1], **close)
    top, vectors = fisher.eigenpairs(2)
    assert np.allclose(matrix @ vectors, vectors * top, **close)
    assert np.allclose(top, fisher.spectrum()[:2], **close)
    assert np.array_equal(v, given_v) and np.array_equal(values, given_values)


@quick
@given(states(), seeds)
def test_random_complex_states(psi, seed):
    check_against_dense_algebra(psi, reference.random_samples(psi.sites, 100, seed), seed)


@pytest.mark.parametrize(
    "sites, hidden, count, scale",
    [
        (10, 10, 60, 0.2),  # Fewer samples than parameters: the spectrum of the Gram matrix.
        (10, 10, 600, 0.2),  # More: that of S itself.
        (16, 3, 12_000, 0.2),  # Several tasks and batches.
        (70, 2, 300, 0.05),
        (130, 1, 100, 0.05),
        (3, 70, 8, 0.1),
        (6, 6, 100, 50),
    ],
)
def test_each_route_through_the_kernels(sites, hidden, count, scale):
    psi = nq.RBM.random(sites, hidden / sites, scale)
    check_against_dense_algebra(psi, reference.random_samples(sites, count))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("bias", [1000 + 0.3j, -1000 + 0.3j])
def test_huge_hidden_biases(bias):
    psi = reference.biased(4, b=bias)
    for sampler in nq.FullSum(), nq.Metropolis():
        check_against_dense_algebra(psi, nq.sample(psi, sampler))


@pytest.mark.parametrize("m", [None, 0])
@pytest.mark.parametrize(
    "psi",
    [
        nq.RBM.random(6, 2, 0.3),
        reference.with_zeros(6),
        reference.with_zeros(12),
        nq.RBM(np.eye(6)[5] * 60, *(lambda s: (s.b, s.weights))(reference.with_zeros(6))),
    ],
    ids=["random", "zeros", "zeros on a long walk", "zeros and underflow"],
)
def test_the_exact_sum_is_the_geometric_tensor(psi, m):
    expected = reference.geometric_tensor(psi, m)
    assert np.allclose(nq.fisher_matrix(psi, nq.FullSum(magnetization=m)), expected, atol=1e-10)
    spectrum = nq.fisher_spectrum(psi, nq.FullSum(magnetization=m))
    assert np.allclose(spectrum, np.linalg.eigvalsh(expected)[::-1], atol=1e-9)


@pytest.mark.parametrize("sites", [3, 6, 10])
def test_the_ghz_state_has_directions_that_lead_off_its_zeros(sites):
    psi = reference.ghz(sites)
    expected = np.linalg.eigvalsh(reference.geometric_tensor(psi))[::-1]
    assert nq.rank(expected) > 1
    assert np.allclose(nq.fisher_spectrum(psi, nq.FullSum()), expected, atol=1e-9)


def test_the_force_is_the_gradient_of_the_energy():
    psi, operator = nq.RBM.random(4, 2, 0.3), nq.PauliSum(4, reference.random_terms(4, 1))
    fisher = nq.FisherOperator(psi, nq.sample(psi, nq.FullSum()), operator)
    move = 1e-3 * nq.RBM.random(4, 2, seed=1).parameters
    up, down = (psi.with_parameters(psi.parameters + sign * move) for sign in (1, -1))
    change = reference.expectation(operator, up)[0] - reference.expectation(operator, down)[0]
    assert 4 * np.vdot(move, fisher.force(fisher.local_values)).real == pytest.approx(change, 1e-6)


def test_measures_of_a_spectrum_and_of_its_vectors():
    assert nq.rank([1, 1e-9, 1e-11, 0]) == 2
    assert nq.effective_dimension([3, 1, 0], shift=1) == pytest.approx(1.25)
    product, bell = np.outer([1, 2j], [3, 1]).ravel(), np.eye(2).ravel()
    vectors = np.vstack([np.ones((4, 2)), np.c_[product, bell]])
    assert np.allclose(nq.entanglement(vectors, nq.RBM.random(2)), [0, np.log(2)])
