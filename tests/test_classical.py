"""The classical RBM against enumeration."""

from itertools import islice, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nqsbook as nq
from nqsbook import classical
from nqsbook.runs import Live
from nqsbook.runs.classical import DigitRace, DigitSpectrum, digits

STATES = np.array([*product((1, -1), repeat=4)])
DATA = STATES[[0, 0, 0, 3, 5, 12, 15, 15]]
EXACT = nq.FullSum(power=1)


def machine(seed=0, scale=0.5):
    psi = nq.RBM.random(4, 0.75, scale, seed)
    return psi.with_parameters(psi.parameters.real)


def log_p(model):
    """From the joint Boltzmann weight of both layers."""
    hidden = np.array([*product((1, -1), repeat=model.hidden)])
    energy = (STATES @ model.a)[:, None] + hidden @ model.b + STATES @ model.weights @ hidden.T
    weights = np.exp(energy.real).sum(axis=1)
    return np.log(weights / weights.sum())


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.floats(0.01, 3))
def test_likelihood_matches_the_joint_distribution(seed, scale):
    model = machine(seed, scale)
    np.testing.assert_allclose(classical.log_likelihood(STATES, model), log_p(model), atol=1e-10)


@pytest.mark.parametrize("rule", [nq.SGD(0.1), nq.SR(0.1, 0.01, tolerance=1e-9)])
def test_a_step_follows_the_gradient_of_the_likelihood(rule):
    model = machine()
    moved = [
        [log_p(model.with_parameters(model.parameters + sign * d)) for sign in (1, -1)]
        for d in 1e-5 * np.eye(model.size)
    ]
    score = -np.diff(moved, axis=1)[:, 0] / 2e-5
    step = score[:, [0, 0, 0, 3, 5, 12, 15, 15]].mean(axis=1)
    fisher = score * np.exp(log_p(model)) @ score.T
    np.testing.assert_allclose(nq.fisher_matrix(model, EXACT), fisher, atol=1e-8)
    if isinstance(rule, nq.SR):
        step = np.linalg.solve(fisher + 0.01 * np.eye(model.size), step)
    start, after = islice(classical.fit(DATA, model, EXACT, rule), 2)
    np.testing.assert_allclose(after.parameters - start.parameters, 0.1 * step, atol=1e-6)


def test_independent_spins_have_the_smoothed_frequencies():
    model = classical.independent([[1, 1], [1, -1], [1, -1]], hidden=2, scale=0)
    expected = (3.5 / 4) * (1.5 / 4)
    assert np.exp(classical.log_likelihood([1, 1], model)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("data", "model", "sampler", "cause"),
    [
        (DATA, machine(), nq.Metropolis(), "power=1"),
        (DATA, nq.RBM.random(4), EXACT, "real parameters"),
        ((DATA + 1) // 2, machine(), EXACT, "0/1"),
        (DATA[:, :3], machine(), EXACT, "shape"),
        (DATA[:0], machine(), EXACT, "no examples"),
    ],
)
def test_bad_input_is_named(data, model, sampler, cause):
    with pytest.raises(ValueError, match=cause):
        next(classical.fit(data, model, sampler, nq.SGD()))


def test_an_impossible_likelihood_is_refused():
    with pytest.raises(ValueError, match="fewer hidden units"):
        classical.log_likelihood(DATA, classical.independent(DATA, 50))


def test_a_short_race_learns_digits_that_it_has_not_seen():
    assert [len(part) for part in digits()] == [1500, 297]
    live, race = Live(), DigitRace("Adam", hidden=4, samples=64, steps=40, seeds=1)
    assert live[race]["held_out"][0, 0] == pytest.approx(live[race]["baseline"], abs=0.1)
    assert live[race]["held_out"][0, -1] > live[race]["baseline"] + 1
    assert live[DigitSpectrum(race, hidden=1, steps=5)]["eigenvalues"].shape == (129,)
