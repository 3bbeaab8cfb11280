"""The parts of the comparison of optimisers."""

import numpy as np
import pytest

import nqsbook as nq
from nqsbook.runs.first_order import (
    ARMS,
    Trials,
    all_to_all,
    best_rate,
    diagnose,
    is_pinned,
    pinned_plateau,
)


@pytest.mark.parametrize("field", [0.2, 2.5])
def test_all_to_all_ground_energy_matches_diagonalisation(field):
    hamiltonian, ground = all_to_all(6, field)
    assert ground == pytest.approx(np.linalg.eigvalsh(nq.sparse_matrix(hamiltonian).toarray())[0])


@pytest.mark.parametrize("field", [0.6, 2.0])
def test_pinned_plateau_is_the_lowest_energy_with_the_first_spin_up(field):
    matrix = nq.sparse_matrix(nq.transverse_ising(nq.chain(7), field)).toarray()
    ground, pinned = np.linalg.eigvalsh(matrix)[0], np.linalg.eigvalsh(matrix[:64, :64])[0]
    assert pinned_plateau(field, 7) == pytest.approx((pinned - ground) / (-7 * field - ground))


def test_diagnosis_of_known_states():
    domains = nq.RBM([5, 5, -5, 5, -5, -5], [0], np.zeros((6, 1)))
    found = diagnose(domains, nq.sample(domains, nq.FullSum()))
    assert found == pytest.approx({"walls": 4, "parity": 0, "dimension": 0}, abs=1e-3)
    odd = nq.RBM(np.zeros(5), [0.5j * np.pi], np.full((5, 1), 0.1))
    assert diagnose(odd, nq.sample(odd, nq.FullSum()))["parity"] == pytest.approx(-1)


@pytest.mark.parametrize(
    ("finals", "rate"),
    [
        ([[1, 1], [0, 0], [0.01, 0], [0, 0], [np.inf, 0]], 3),
        ([[1, 1], [1, 0], [0, 0], [0, 0], [1, 1]], 3),
        ([[1, 1], [0.5, 0.5], [1, 1], [0.1, 0.2], [np.inf, np.inf]], 4),
    ],
)
def test_the_search_takes_the_middle_of_the_best_rates(finals, rate):
    assert best_rate(np.array(finals), [1, 2, 3, 4, 5]) == rate


@pytest.mark.parametrize("arm", ARMS)
def test_every_arm_can_reach_its_ground_state(arm):
    trials = Trials(0.2, nq.SR(0.05), arm, sites=4, samples=128, steps=160, seeds=[0])
    assert abs(trials.compute()["final"][0]) < 0.01


def test_a_run_that_diverges_counts_as_a_failure():
    result = Trials(1.0, nq.SGD(1e308), sites=4, samples=32, steps=20, seeds=[0]).compute()
    assert result["final"].tolist() == [np.inf]


def test_a_sampled_mean_of_zero_pins_a_spin_and_training_goes_on():
    hamiltonian, psi = nq.transverse_ising(nq.chain(8), 2.0), nq.RBM.random(8)
    settings = nq.Metropolis(64), nq.PaperRMSProp(1e-3), 3
    runs = [nq.optimize(hamiltonian, psi, *settings, seed, progress=False) for seed in range(8)]
    pinned = [run for run in runs if is_pinned(run.state)]
    assert pinned and all(abs(run.energy + 15).max() < 8 for run in pinned)
