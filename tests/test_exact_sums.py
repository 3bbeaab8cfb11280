"""Products on an exact sum, which store no tanh χ, and S from groups of sites: by dense algebra."""

from itertools import islice

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

import nqsbook as nq
from nqsbook.geometry import solver
from nqsbook.states import rbm_jacobian
from nqsbook.states.rbm_jacobian import SummedJacobian


@pytest.fixture(scope="module", autouse=True)
def every_sum_is_large():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rbm_jacobian, "MANY_SAMPLES", 0)
        yield


def machine(sites, hidden, scale, seed=0, imaginary=1j):
    rng = np.random.default_rng(seed)
    shapes = sites, hidden, (sites, hidden)
    return nq.RBM(*(scale * (rng.normal(size=s) + imaginary * rng.normal(size=s)) for s in shapes))


def exact(psi, magnetization=None):
    samples = nq.sample(psi, nq.FullSum(magnetization=magnetization))
    return nq.FisherOperator(psi, samples, nq.xxz(nq.chain(psi.sites), 0.7))


def dense(fisher):
    given = fisher.samples.spins, fisher.samples.weights, fisher.local_values
    return reference.fisher_and_force(fisher.psi, *given)


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-11 * max(1, abs(expected).max()))


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    sites=st.integers(9, 12),
    hidden=st.sampled_from([1, 7, 8, 17]),
    scale=st.sampled_from([1e-3, 0.1, 0.5]),
    down=st.sampled_from([None, 4, 5]),
    seed=st.integers(0, 100),
)
def test_products_on_an_exact_sum(sites, hidden, scale, down, seed):
    fisher = exact(machine(sites, hidden, scale, seed), down and sites - 2 * down)
    assert isinstance(fisher.jacobian, SummedJacobian)
    (matrix, force), v = dense(fisher), machine(sites, hidden, 1, seed + 1).parameters
    rows = fisher.psi.derivatives(fisher.samples.spins)
    mean = fisher.samples.weights @ rows
    assert_close(fisher.mean, mean)
    assert_close(fisher.gradient, force)
    assert_close(fisher @ v, matrix @ v)
    assert_close(fisher.forward(v), (rows - mean) @ v)
    assert_close(fisher.matrix(), matrix)
    assert_close(fisher.diagonal(), matrix.diagonal().real)


def test_a_sum_with_gaps_where_weights_are_negligible():
    psi = machine(12, 5, 0.1)
    fisher = exact(nq.RBM(psi.a + np.linspace(0, 4, 12), psi.b, psi.weights))
    assert isinstance(fisher.jacobian, SummedJacobian)
    assert len(fisher.samples.weights) < 2**12
    assert_close(fisher @ psi.parameters, dense(fisher)[0] @ psi.parameters)


def test_zeros_and_huge_weights_use_the_stored_tanh():
    psi = machine(10, 3, 0.1)
    vanishing, huge = psi.weights.copy(), psi.weights.copy()
    vanishing[:, 0], huge[:, 0] = 0, 0
    vanishing[[0, 9], 0], huge[0, 0] = 0.25j * np.pi, 200
    for weights in vanishing, huge:
        fisher = exact(nq.RBM(psi.a, psi.b * [0, 1, 1], weights))
        assert not isinstance(fisher.jacobian, SummedJacobian)
        assert np.isfinite(fisher.gradient).all()


@pytest.mark.parametrize(("sites", "hidden"), [(9, 18), (12, 4)])
def test_every_step_of_a_run_meets_the_tolerance(sites, hidden):
    psi, memory = machine(sites, hidden, 0.05), {}
    for _ in range(30):
        fisher = exact(psi)
        x = solver.solve(fisher, fisher.gradient, 1e-3, 1e-4, memory)
        matrix, force = dense(fisher)
        assert np.linalg.norm(matrix @ x + 1e-3 * x - force) <= 1e-4 * np.linalg.norm(force)
        psi = psi.with_parameters(psi.parameters - 0.01 * x)


def test_a_run_does_not_depend_on_whether_tanh_is_stored(monkeypatch):
    def energy():
        settings = nq.FullSum(), nq.SR(0.02, tolerance=1e-9)
        run = nq.train(nq.transverse_ising(nq.chain(12)), machine(12, 6, 0.05), *settings)
        return next(islice(run, 20, None)).energy.mean

    summed = energy()
    monkeypatch.setattr(rbm_jacobian, "MANY_SAMPLES", np.inf)
    assert summed == pytest.approx(energy(), rel=1e-8)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    sites=st.sampled_from([1, 2, 3, 8, 17, 70]),
    hidden=st.integers(1, 9),
    count=st.sampled_from([1, 5, 300, 5000]),
    imaginary=st.sampled_from([0, 1j]),
)
def test_the_matrix_from_groups_of_sites(sites, hidden, count, imaginary):
    rng, psi = np.random.default_rng(count), machine(sites, hidden, 0.2, imaginary=imaginary)
    samples = nq.Samples(rng.choice([-1, 1], (count, sites)), rng.random(count))
    fisher = nq.FisherOperator(psi, samples)
    assert_close(fisher.matrix(), dense(fisher)[0])
