"""Amplitudes against the formula, and the sign rule against exact ground states."""

import pickle

import numpy as np
import pytest
import reference
from hypothesis import given
from reference import configurations, quick, states

import nqsbook as nq


def assert_same_logs(ours, theirs, tolerance=1e-10):
    assert abs(np.exp(ours - theirs) - 1).max() < tolerance


@quick
@given(states())
def test_amplitudes_and_the_state_vector(psi):
    x = configurations(psi.sites)
    plain = np.exp(x @ psi.a) * (2 * np.cosh(psi.b + x @ psi.weights)).prod(axis=1)
    assert np.allclose(np.exp(psi.log_amplitude(x)), plain, rtol=1e-10, atol=0)
    assert np.allclose(psi.state_vector(), plain / np.linalg.norm(plain), atol=1e-12)
    top = psi.sites - 2
    assert np.allclose(psi.state_vector(top), reference.vector(psi, top), atol=1e-12)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sites, scale", [(70, 0.05), (130, 0.3), (8, 5), (8, 30), (8, 1000)])
def test_many_sites_and_huge_weights(sites, scale):
    psi, x = nq.RBM.random(sites, 2, scale), reference.random_samples(sites, 300).spins
    assert_same_logs(psi.log_amplitude(x), reference.log_amplitude(psi, x), 1e-9)


def test_rounding_does_not_build_up_along_a_long_walk():
    psi, x = nq.RBM.random(14, 2, 0.5), configurations(14)
    assert_same_logs(psi.log_amplitude(x), reference.log_amplitude(psi, x))


def test_no_hidden_units_is_a_product_state():
    psi = nq.RBM([np.log(2), 0], [], np.empty((2, 0)))
    assert np.allclose(psi.state_vector(), np.array([4, 4, 1, 1]) / np.sqrt(34))


def test_zeros():
    assert np.allclose(abs(reference.ghz(3).state_vector()) ** 2, [0.5, 0, 0, 0, 0, 0, 0, 0.5])
    with pytest.raises(ValueError, match="zero on every configuration"):
        reference.ghz(4).state_vector(magnetization=0)
    with pytest.raises(ValueError, match="zero on every configuration"):
        nq.RBM([0, 0], [0.5j * np.pi], [[0], [0]]).state_vector()


def test_spins_of_any_type_and_shape():
    psi, x = nq.RBM.random(3, scale=0.3), configurations(3)
    expected = psi.log_amplitude(x)
    for form in x.astype(float), x.tolist(), np.asfortranarray(x.astype(np.int64)):
        assert np.array_equal(psi.log_amplitude(form), expected)
    assert np.array_equal(psi.log_amplitude(x.reshape(2, 4, 3)), expected.reshape(2, 4))
    assert psi.log_amplitude([1, 1, 1]) == expected[0]
    assert psi.log_amplitude(x[:0]).shape == (0,)
    with pytest.raises(ValueError, match="0/1 bits"):
        psi.log_amplitude([0, 1, 1])
    with pytest.raises(ValueError, match=r"shape \(\.\.\., 3\)"):
        psi.log_amplitude([1, 1])


def test_parameters_are_ordered_copied_and_frozen():
    weights = np.array([[4.0], [5.0]])
    psi = nq.RBM([1, 2], [3], weights)
    weights[:] = 0
    for copy in psi, psi.with_parameters(psi.parameters), pickle.loads(pickle.dumps(psi)):
        assert copy.parameters.tolist() == [1, 2, 3, 4, 5]
        with pytest.raises(ValueError, match="read-only"):
            copy.a[0] = 0


def test_random_parameters_have_the_stated_scale():
    values = nq.RBM.random(28, alpha=3).parameters
    assert len(values) == 2464
    assert np.allclose([values.real.std(), values.imag.std()], 1e-3, rtol=0.05)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (([0, 0], [0], [[0], [np.nan]]), r"weights\[1, 0\].* not finite"),
        (([0, np.inf], [0], [[0], [0]]), r"a\[1\].* not finite"),
        (([0, 0], [1e17j], [[0], [0]]), r"b\[0\].* above the limit"),
        (([0, 0], [0], [[0, 0]]), "shapes"),
    ],
)
def test_bad_parameters_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        nq.RBM(*arguments)


@pytest.mark.parametrize(
    "lattice", [nq.chain(6), nq.square(2, 3, False), nq.Lattice(4, [(0, 1), (0, 2), (2, 3)])]
)
def test_the_sign_rule_is_the_sign_of_the_antiferromagnets_ground_state(lattice):
    ground = nq.ground_state(nq.xxz(lattice), magnetization=0)
    signed = nq.RBM.random(lattice.sites, scale=0).with_sign_rule(lattice).state_vector(0)
    inside = signed != 0
    phases = ground[inside] / abs(ground[inside]) / signed[inside]
    assert np.allclose(phases, phases[0])


def test_the_sublattice_as_a_mask_or_as_sites():
    psi = nq.RBM.random(4, scale=0.2)
    for form in [True, False, True, False], [0, 2], range(0, 4, 2), {2, 0}:
        assert np.allclose(psi.with_sign_rule(form).a - psi.a, [0.5j * np.pi, 0] * 2)
    for form, cause in ([1, 0, 1, 0], "boolean"), ([4], "range"), (nq.chain(6), "6 sites"):
        with pytest.raises(ValueError, match=cause):
            psi.with_sign_rule(form)


@pytest.mark.parametrize(
    "hidden, weight, bias",
    [(7, 0.3, 140), (7, 0.3, 160), (9, 18, 0), (9, 20, 0), (400, 0.6, 0), (12000, 0.01, 0)]
    + [(20000, 0.01, 0), (700, 0.05, 8), (700, 0.05, -8), (720, 0.05, 7.9)],
)
def test_walkers_are_right_on_both_sides_of_each_limit_of_their_range(hidden, weight, bias):
    """Weights of one sign push ∏ (1 + z) and its root as far as they go, and in opposite ways."""
    rng = np.random.default_rng(hidden)
    weights = weight * (1 + 0.02 * rng.standard_normal((8, hidden))) + 0.01j
    psi = nq.RBM(0.1 * rng.standard_normal(8), np.full(hidden, bias), weights)
    spins = configurations(8).astype(np.int8)
    chi = psi.b + spins @ psi.weights
    logs = reference.log_amplitude(psi, spins)
    assert_same_logs(psi.log_psi(spins), logs, 1e-8)
    for flips in [0], [1, 7], [*range(8)]:
        gain = logs[np.arange(256) ^ sum(128 >> i for i in flips)] - logs
        found, fits = psi.ratios(spins, [np.array(flips)])[0], abs(gain.real) < 250
        assert np.allclose(found[fits], np.exp(gain[fits]), rtol=1e-8, atol=0)
    _, jacobian = psi.linearise(spins, np.ones(256) / 256, nq.PauliSum(8).connections)
    assert np.allclose(jacobian.mean[8 : 8 + hidden], np.tanh(chi).mean(axis=0), atol=1e-11)
