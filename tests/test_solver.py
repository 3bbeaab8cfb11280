"""The SR solve: every route against dense algebra, and the pieces of the fast one."""

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

import nqsbook as nq
from nqsbook.geometry import solver
from nqsbook.kernels.compiler.simd import from_packs
from nqsbook.kernels.rbm.products import FORWARD, multiply
from nqsbook.kernels.solve import moments, pairing, quadratic, regression
from nqsbook.states import rbm_solve


def fisher_of(sites, alpha, scale, sampler, seed=0):
    psi = nq.RBM.random(sites, alpha, scale, seed)
    hamiltonian = nq.transverse_ising(nq.chain(sites), 0.9)
    return nq.FisherOperator(psi, nq.sample(psi, sampler, seed), hamiltonian)


def fast_solve(fisher):
    return fisher.jacobian.fast_solve(fisher.centred(fisher.local_values), 1e-3, 0.9e-4)


def true_residual(fisher, x, shift):
    given = fisher.samples.spins, fisher.samples.weights, fisher.local_values
    matrix, force = reference.fisher_and_force(fisher.psi, *given)
    return np.linalg.norm(matrix @ x + shift * x - force) / np.linalg.norm(force)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    sites=st.integers(3, 12),
    alpha=st.integers(1, 3),
    scale=st.sampled_from([1e-3, 0.05, 0.3]),
    sampler=st.sampled_from([nq.Metropolis(64), nq.Metropolis(1000), nq.FullSum()]),
    shift=st.sampled_from([1e-5, 1e-3, 1.0]),
    tolerance=st.sampled_from([1e-2, 1e-4, 1e-9]),
)
def test_the_true_residual_meets_the_tolerance(sites, alpha, scale, sampler, shift, tolerance):
    fisher = fisher_of(sites, alpha, scale, sampler)
    x = solver.solve(fisher, fisher.gradient, shift, tolerance, {})
    assert true_residual(fisher, x, shift) <= 1.001 * tolerance


@pytest.mark.parametrize("sites", [9, 20, 70])
def test_single_precision_alone_reaches_the_default_tolerance(sites):
    """The double-precision finish would hide a broken fast route."""
    fisher = fisher_of(sites, 10 / sites, 0.3 / sites, nq.Metropolis(1500))
    x, iterations = fast_solve(fisher)
    assert true_residual(fisher, x, 1e-3) < 1e-4


def test_the_preconditioner_cuts_the_iterations(monkeypatch):
    fisher, counts = fisher_of(16, 3, 0.03, nq.Metropolis(1000)), []
    for used in True, False:
        monkeypatch.setattr(quadratic, "worthwhile", lambda o, used=used: used)
        solver.solve(fisher, fisher.gradient, 1e-3, 1e-4, memory := {})
        counts.append(memory["iterations"])
    assert 2 * counts[0] < counts[1]


def saturated(sites, samples=1500):
    """A state in which two hidden units saturate, each on one half of the spins."""
    noise = nq.RBM.random(sites, 3, 0.01)
    weights = noise.weights.copy()
    weights[: sites // 2, 0] += 0.3
    weights[sites // 2 :, 1] += 0.2
    psi = nq.RBM(noise.a, noise.b, weights)
    hamiltonian = nq.transverse_ising(nq.chain(sites), 0.9)
    return nq.FisherOperator(psi, nq.sample(psi, nq.Metropolis(samples)), hamiltonian)


def ones_and_spins(fisher):
    return np.c_[fisher.samples.spins, np.ones(len(fisher.samples.spins))].astype(np.float32)


def test_the_regression_matches_least_squares_and_principal_components():
    fisher = saturated(20)
    x, root = ones_and_spins(fisher), np.sqrt(fisher.samples.weights)[:, None]
    t = root * np.tanh(fisher.psi.b + fisher.samples.spins @ fisher.psi.weights).view(float)
    left, sizes, _ = np.linalg.svd(t - root * x @ np.linalg.lstsq(root * x, t)[0], False)
    found = regression.regress(fisher.jacobian.single, x, 1e-3)
    count = found.latents.shape[1]
    assert count == (sizes**2 > 1e-2).sum() > 0
    assert abs(left[:, 0] @ (root * found.latents)[:, -1]) == pytest.approx(sizes[0], rel=1e-2)
    assert found.unexplained == pytest.approx((sizes[count:] ** 2).sum(), abs=5e-3)


def test_latent_variables_cut_the_iterations_and_keep_the_accuracy(monkeypatch):
    fisher, counts = saturated(20), []
    for stiff in regression.STIFF, np.inf:
        monkeypatch.setattr(regression, "STIFF", stiff)
        x, iterations = fast_solve(fisher)
        assert true_residual(fisher, x, 1e-3) < 1e-4
        counts.append(iterations)
    assert counts[0] < counts[1]


@pytest.mark.parametrize("latents", [0, 1, 2, 3])
@pytest.mark.parametrize("sites", [6, 7, 14])
def test_the_moments_of_the_features_match_a_dense_product(sites, latents):
    fisher, rng = fisher_of(sites, 1, 0.2, nq.Metropolis(700)), np.random.default_rng(0)
    x = ones_and_spins(fisher)
    columns = np.c_[x, rng.standard_normal((len(x), latents), np.float32)]
    weights = 0.37 / len(x) * 0.5 ** rng.choice([0, 0, 1, 2, *rng.integers(200, size=4)], len(x))
    first, second = moments.feature_pairs(sites + 1, latents)
    assert len({*zip(first, second)}) == 1 + sites * (sites + 1) // 2 + latents * (sites + 1)
    matrix, features = np.zeros((len(first),) * 2, np.float32), x[:, first] * columns[:, second]
    packs = quadratic._real_packs(columns)
    moments.fill_moments(fisher.jacobian.single.replaced(packs, weights), columns, matrix)
    expected = features.T @ (weights[:, None] * features)
    np.testing.assert_allclose(np.tril(matrix), np.tril(expected), atol=1e-5)


@pytest.mark.parametrize("ordered", [False, True])
def test_the_preconditioner_factorises_the_moments_and_a_ridge(ordered):
    fisher = saturated(20) if ordered else fisher_of(9, 2, 0.2, nq.FullSum())
    model = quadratic.quadratic(fisher.jacobian.single, fisher.samples.spins, 1e-3)
    columns, size = from_packs(model.features.tanh).real, len(model.pivots)
    features, weights = columns[:, model.pairs].prod(axis=1), model.features.weights
    assert np.abs(np.log2(weights / fisher.samples.weights)).max() <= 0.5
    factor = np.tril(model.lower[:size, :size], -1) + np.diag(1 / model.pivots)
    assert not np.triu(model.lower).any()
    ridge = factor.astype(float) @ factor.T - features.T @ (weights[:, None] * features)
    constant = (features == 1).all(axis=0)
    np.testing.assert_allclose(ridge[constant], np.zeros((1, size)), atol=1e-4)
    assert np.linalg.eigvalsh(ridge).min() > -1e-6


@pytest.mark.parametrize("decades", [5, 60, 330])
def test_weights_of_any_range_down_to_zero(decades):
    psi = nq.RBM.random(8, 1, 0.2)
    weights = 10.0 ** np.linspace(0, -decades, 256)
    samples = nq.Samples(nq.sample(psi, nq.FullSum()).spins, weights / weights.sum())
    fisher = nq.FisherOperator(psi, samples, nq.transverse_ising(nq.chain(8)))
    assert quadratic.worthwhile(fisher.jacobian.single)
    x, iterations = fast_solve(fisher)
    assert true_residual(fisher, x, 1e-3) < 1e-4


def test_forward_product_is_the_centred_change_of_log_psi():
    fisher = fisher_of(11, 2, 0.2, nq.Metropolis(300))
    psi, spins = fisher.psi, fisher.samples.spins
    v = nq.RBM.random(11, 2, 1e-6, seed=1).parameters
    up, down = (psi.with_parameters(psi.parameters + s * v).log_amplitude(spins) for s in (1, -1))
    u = np.empty(len(spins), complex)
    multiply(fisher.jacobian.double, fisher.jacobian.to_block(v), u, FORWARD)
    np.testing.assert_allclose(u, fisher.centred((up - down) / 2), atol=1e-12)


def test_exact_sums_meet_the_tolerance_while_old_factors_are_reused():
    psi, hamiltonian = nq.RBM.random(12, 0.25, 0.1), nq.transverse_ising(nq.chain(12))
    memory = {}
    for _ in range(12):
        fisher = nq.FisherOperator(psi, nq.sample(psi, nq.FullSum()), hamiltonian)
        x = solver.solve(fisher, fisher.gradient, 1e-3, 1e-4, memory)
        assert "factor" in memory
        assert true_residual(fisher, x, 1e-3) <= 1e-4
        psi = psi.with_parameters(psi.parameters - 0.01 * x)


def test_a_solve_that_fails_is_an_error(monkeypatch):
    for module in solver, rbm_solve:
        monkeypatch.setattr(module, "MAX_ITERATIONS", 1)
    fisher = fisher_of(10, 2, 0.3, nq.Metropolis(500))
    with pytest.raises(FloatingPointError, match="residual.*Raise the shift"):
        solver.solve(fisher, fisher.gradient, 1e-3, 1e-4, {})


def test_a_single_precision_factor_takes_an_exact_sum_past_its_rounding():
    fisher = fisher_of(12, 0.5, 0.05, nq.FullSum())
    size, memory = np.linalg.norm(fisher.gradient), {"iterations": np.array(0)}
    for allowed in (1e-4, 1e-8, 1e-11):
        x, left = solver.solve_many_samples(
            fisher, fisher.gradient, 1e-3, allowed * size / 2, memory
        )
        assert left / size == pytest.approx(true_residual(fisher, x, 1e-3), abs=1e-13)
        assert left <= allowed * size
        memory["solutions"] = x[None]


def correlated_ring(sites, samples):
    """Hidden units that each couple to a few neighbours, as after training near h = 1."""
    noise, apart = nq.RBM.random(sites, 1, 0.02), np.subtract.outer(*[np.arange(sites)] * 2)
    local = 0.3 * np.exp(-np.minimum(apart % sites, -apart % sites) / 1.5)
    psi = nq.RBM(noise.a, noise.b, noise.weights + local)
    hamiltonian = nq.transverse_ising(nq.chain(sites))
    return nq.FisherOperator(psi, nq.sample(psi, nq.Metropolis(samples)), hamiltonian)


def test_pairing_cuts_the_iterations_of_a_large_system(monkeypatch):
    fisher, counts = correlated_ring(56, 1600), []
    assert not quadratic.worthwhile(fisher.jacobian.single)
    for used in True, False:
        monkeypatch.setattr(pairing, "worthwhile", lambda o, used=used: used)
        x, iterations = fast_solve(fisher)
        assert np.linalg.norm(fisher @ x + 1e-3 * x - fisher.gradient) < 1e-4 * np.linalg.norm(
            fisher.gradient
        )
        counts.append(iterations)
    assert 1.3 * counts[0] < counts[1]


@pytest.mark.parametrize("sites", [12, 17])
def test_pairing_inverts_wicks_model_of_the_fisher_matrix(sites):
    fisher = correlated_ring(sites, 900)
    psi, spins, weights = fisher.psi, fisher.samples.spins, fisher.samples.weights
    model = pairing.pairing(fisher.jacobian.single, spins, 1e-3)
    modes = len(model.same)
    units = from_packs(model.units[:modes].reshape(modes, -1, 16))[:, : sites + 1]
    x = ones_and_spins(fisher) @ model.sites
    t = np.c_[np.tanh(psi.b + spins @ psi.weights), np.ones(len(x))] @ units.T
    together = weights @ (x * t)
    wick = np.diag(np.outer(weights @ x**2, weights @ abs(t) ** 2).ravel()).astype(complex)
    for a, b in np.ndindex(modes, modes):
        wick[a * modes + b, b * modes + a] += together[a] * together[b].conj()
    noise = pairing.NOISE * fisher.diagonal().sum() * (weights @ weights) + 1e-3
    basis = np.kron(model.sites, units.T)
    dense = np.eye(len(basis)) + basis @ wick @ basis.conj().T / noise

    given = fisher.jacobian.to_block(fisher.gradient, np.float32)
    model.apply(out := np.empty_like(given), given)
    given, out = (from_packs(block)[:, : sites + 1].ravel() for block in (given, out))
    np.testing.assert_allclose(dense @ out, given, atol=1e-4 * abs(given).max())


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    sites=st.integers(10, 24),
    hidden=st.integers(1, 30),
    scale=st.sampled_from([1e-4, 0.05, 0.3]),
    magnetization=st.sampled_from([None, 0]),
)
def test_the_route_among_the_parameters_needs_no_double_precision(
    sites, hidden, scale, magnetization
):
    sites += sites % 2
    psi = nq.RBM.random(sites, hidden / sites, scale)
    samples = nq.sample(psi, nq.Metropolis(800, magnetization=magnetization))
    fisher = nq.FisherOperator(psi, samples, nq.xxz(nq.chain(sites)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(quadratic, "worthwhile", lambda o: False)
        patch.setattr(rbm_solve, "EASY", 0)
        patch.setattr(rbm_solve, "MAX_DENSE", 0)
        assert true_residual(fisher, fast_solve(fisher)[0], 1e-3) < 1.1e-4


@pytest.mark.parametrize("alpha", [2, 3])  # Fewer parameters than configurations, and more
def test_a_direct_solve_takes_over_from_iterations_that_cost_more(alpha):
    psi, hamiltonian = nq.RBM.random(10, alpha, 0.3), nq.xxz(nq.chain(10))
    samples = nq.sample(psi, nq.FullSum(magnetization=0))
    fisher, memory, counts = nq.FisherOperator(psi, samples, hamiltonian), {}, []
    for _ in range(solver.DIRECT_STEPS + 2):
        x = solver.solve(fisher, fisher.gradient, 1e-8, 1e-6, memory)
        assert true_residual(fisher, x, 1e-8) < 1e-6
        counts.append(int(memory["iterations"]))
    assert 0 < counts[0] == counts[-1] < 500 and not any(counts[1:-1])
