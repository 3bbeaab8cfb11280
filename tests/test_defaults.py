"""With no sampler and no optimiser, training finds the ground state in any units and basis."""

from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import pytest

import nqsbook as nq
from nqsbook.training.adaptive import EUCLIDEAN
from nqsbook.training.phases import phase_patterns

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")  # so no false alarm passes
optimize = partial(nq.optimize, progress=False)
RING = nq.chain(8)
ISING, HEISENBERG = nq.transverse_ising(RING), nq.xxz(RING)


def field(letter, strength, sites=8):
    return nq.PauliSum(sites, [(strength, letter, site) for site in range(sites)])


def bonds(lattice, **couplings):
    terms = [(c, letters, edge) for edge in lattice.edges for letters, c in couplings.items()]
    return nq.PauliSum(lattice.sites, terms)


def j1_j2(lattice, j2):
    return nq.xxz(lattice) + j2 * nq.xxz(lattice.neighbours(2))


def excess(hamiltonian, psi):
    """The relative error of the energy, from the dense vector."""
    vector = psi.state_vector()
    energy = np.vdot(vector, nq.sparse_matrix(hamiltonian) @ vector).real
    return 1 - energy / nq.ground_energy(hamiltonian)


def trained(hamiltonian, steps=100, seed=0, **options):
    psi = nq.RBM.random(hamiltonian.sites, 2, seed=seed)
    return optimize(hamiltonian, psi, steps=steps, seed=seed, **options)


@pytest.mark.parametrize("sampler", [None, nq.Broadened(512)])
@pytest.mark.parametrize(
    "c, d", [(1, 0), (1e-3, 0), (20, 0), (1e-25, 0), (1e10, -3e12), (1, 1e15), (1e-25, 1)]
)
def test_units_and_a_constant_change_nothing(c, d, sampler):
    run = trained(c * ISING + d, sampler=sampler)
    assert excess(ISING, run.state) < (3e-5 if sampler else 1e-6)
    exact = c * nq.ground_energy(ISING)
    assert abs(run.energy[-1] - (exact + d)) <= 1e-3 * abs(exact) + 2 * np.spacing(abs(float(d)))


def test_the_progress_text_and_repr_keep_their_digits(capsys):
    run = nq.optimize(1e-25 * ISING, nq.RBM.random(8), steps=60)
    assert "-1.025" in repr(run) and "E = -1.025" in capsys.readouterr().err


@pytest.mark.parametrize(
    "hamiltonian",
    [
        nq.transverse_ising(RING, -1),
        bonds(RING, ZZ=1) + field("X", 1),
        bonds(RING, ZZ=-1) + field("Y", 1),
        bonds(RING, ZZ=-1) + field("X", 0.6) + field("Y", -0.8),
        nq.transverse_ising(RING, 0.01),
        nq.transverse_ising(RING, 0),
        HEISENBERG,
        HEISENBERG + bonds(RING, XY=0.5, YX=-0.5),
        j1_j2(RING, 0.4),
        nq.xxz(nq.chain(7, periodic=False)),
        nq.xxz(nq.triangular(3)),
        nq.xxz(RING, -1.5),
    ],
    ids=repr,
)
def test_the_signs_are_found(hamiltonian):
    assert excess(hamiltonian, trained(hamiltonian).state) < 2e-5


@pytest.mark.parametrize(
    "sites, terms, energy",
    [
        (1, [(0.6, "Y", 0), (0.8, "Z", 0)], -1),
        (3, [], 0),
        (3, [(7, "", ())], 7),
        (4, [(1, "XX", (0, 1)), (1, "YY", (0, 1)), (2, "X", 3)], -4),
        (4, [(1, "XZX", (0, 1, 2)), (1, "Z", 1)], -2),
    ],
)
def test_odd_corners(sites, terms, energy):
    assert trained(nq.PauliSum(sites, terms)).energy[-1] == pytest.approx(energy, abs=1e-4)


@pytest.mark.parametrize("strength, magnetization", [(1, 0), (1.1, -2), (-3, 4), (5, -8)])
def test_the_sector_is_found(strength, magnetization):
    hamiltonian = HEISENBERG + field("Z", strength)
    psi = trained(hamiltonian, steps=60).state
    assert psi.magnetization == magnetization and excess(hamiltonian, psi) < 1e-5


@pytest.mark.slow
def test_the_sector_of_free_fermions_too_many_to_sum():
    sites, strength = 24, 0.9
    momenta = 2 * np.pi * np.arange(sites) / sites
    energies = {
        sites - 2 * n: np.sort(-4 * np.cos(momenta + np.pi / sites * (1 - n % 2)))[:n].sum()
        for n in range(sites + 1)
    }
    hamiltonian = nq.xxz(nq.chain(sites), 0) + field("Z", strength, sites)
    psi = optimize(hamiltonian, nq.RBM.random(sites), steps=0).state
    assert psi.magnetization == min(energies, key=lambda m: energies[m] + strength * m)


def test_a_sector_that_is_given_is_kept():
    psi = nq.RBM.random(8)
    first = partial(optimize, HEISENBERG, steps=1)
    assert first(psi.in_sector(4)).state.magnetization == 4
    assert first(psi.in_sector(None)).state.magnetization is None
    assert first(psi, nq.Metropolis(64)).state.magnetization is None


def test_a_saturated_magnet_too_large_to_sum_is_exact():
    run = optimize(nq.xxz(nq.chain(22), -2), nq.RBM.random(22), steps=20)
    assert run.state.magnetization == 22 and (run.energy[-1], run.error[-1]) == (-44, 0)


@pytest.mark.parametrize("seed", range(3))
def test_hydrogen_in_a_minimal_basis(seed):
    """STO-3G at 0.7414 Å after the Jordan–Wigner transformation, as in OpenFermion."""
    z = 0.17119775, 0.17119775, -0.22278593, -0.22278593
    zz = {(0, 1): 0.16862219, (0, 2): 0.12054482, (0, 3): 0.16586702}
    zz |= {(2, 3): 0.17434844, (1, 3): 0.12054482, (1, 2): 0.16586702}
    hops = {"XYYX": 1, "YXXY": 1, "XXYY": -1, "YYXX": -1}
    terms = [(c, "Z", site) for site, c in enumerate(z)] + [(zz[p], "ZZ", p) for p in zz]
    terms += [(0.0453222 * sign, letters, range(4)) for letters, sign in hops.items()]
    run = trained(nq.PauliSum(4, terms) - 0.09886397, steps=300, seed=seed)
    assert run.energy[-1] == pytest.approx(-1.13727, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_phases_undo_any_rotation_of_the_spins_about_z(seed):
    """Large enough that a random start of the search would be left with vortices."""
    grid, rng = nq.square(10), np.random.default_rng(seed)
    turns, terms = rng.uniform(0, 2 * np.pi, 100), []
    for i, j in grid.edges:
        c, s = rng.uniform(0.1, 1) * np.cos(turns[j] - turns[i] - np.array([0, np.pi / 2]))
        terms += [(-c, "XX", (i, j)), (-c, "YY", (i, j)), (-s, "XY", (i, j)), (s, "YX", (i, j))]
    (angles,) = phase_patterns(nq.PauliSum(100, terms), rng)
    assert np.allclose(np.exp(-2j * angles), np.exp(1j * (turns - turns[0])), atol=1e-3)


def test_marshall_and_120_degree_order():
    rng, grid = np.random.default_rng(0), nq.square(6)
    for hamiltonian in nq.xxz(grid), j1_j2(grid, 0.5):
        angles = phase_patterns(hamiltonian, rng)[0]
        assert set(angles) == {0, np.pi / 2} and np.diff(angles[grid.edges]).all()
    assert len(phase_patterns(nq.xxz(nq.chain(200)), rng)) == 1  # No twisted rivals to try.
    lattice = nq.triangular(6)
    angles = phase_patterns(nq.xxz(lattice), rng)[0]
    assert np.allclose(np.cos(2 * np.diff(angles[lattice.edges])), -0.5, atol=1e-3)


@pytest.mark.parametrize("sampler", [None, nq.Broadened(512)])
def test_a_start_that_is_signed_or_trained_is_not_harmed(sampler):
    signed = nq.RBM.random(8, 2).with_sign_rule(RING).in_sector(0)
    run = optimize(HEISENBERG, signed, sampler, steps=60, keep=[0])
    assert np.array_equal(run.states[0].parameters, signed.parameters)
    again = optimize(HEISENBERG, run.state, sampler, steps=30, keep=range(31))
    assert np.array_equal(again.states[0].parameters, run.state.parameters)
    worst = max(excess(HEISENBERG, psi) for psi in again.states.values())
    assert worst < 2 * excess(HEISENBERG, run.state) + 1e-12


def last_and_returned(sampler, optimizer, seed):
    """The errors of the last state of 200 steps, and of the state that `optimize` gives."""
    psi = nq.Jastrow.random(8, seed=seed)  # It reaches its minimum early, so only noise is left.
    run = optimize(ISING, psi, sampler, optimizer, 200, seed, keep=[200], supervise=False)
    assert run.states[200] is run.state
    (last,) = islice(nq.train(ISING, psi, sampler, optimizer, seed), 200, 201)
    return excess(ISING, last.state), excess(ISING, run.state)


def test_averaging_takes_the_noise_out_of_a_sampled_run():
    runs = [last_and_returned(nq.Metropolis(64), nq.AdaptiveSR(), seed) for seed in range(6)]
    last, returned = np.transpose(runs)
    assert (returned < last).all()


@pytest.mark.parametrize(
    "sampler, optimizer",
    [
        (nq.Metropolis(256), nq.AdaptiveSR(max_rate=0.02)),
        (nq.Metropolis(64), nq.SR(0.05)),
        (nq.FullSum(), nq.AdaptiveSR()),
    ],
    ids=["still falling", "fixed rate", "exact"],
)
def test_other_runs_give_their_last_state(sampler, optimizer):
    last, returned = last_and_returned(sampler, optimizer, 0)
    assert returned == last


@pytest.mark.parametrize("seed", range(3))
def test_rare_configurations_are_not_trained_away(seed):
    run = trained(HEISENBERG, seed=seed, sampler=nq.Broadened(512, magnetization=0))
    assert excess(HEISENBERG, run.state) < 1e-5


@pytest.mark.parametrize("seed", range(3))
def test_plain_draws_do_not_freeze_a_ferromagnet(seed):
    hamiltonian = nq.transverse_ising(nq.chain(12), 0.4)
    run = trained(hamiltonian, 150, seed, sampler=nq.Metropolis(480))
    assert excess(hamiltonian, run.state) < 2e-4


def test_broadened_draws_weigh_back_to_the_state_with_honest_errors():
    psi, pulls = nq.RBM.random(8, scale=0.2), []
    exact = nq.expect(ISING, psi, nq.FullSum()).mean
    for seed in range(40):
        run = optimize(ISING, psi, nq.Broadened(512), nq.SGD(), 1, seed)
        pulls.append((run.energy[0] - exact) / run.error[0])
    assert abs(np.mean(pulls)) < 0.5 and 0.7 < np.std(pulls) < 1.4


@dataclass(frozen=True)
class Kicked(nq.AdaptiveSR):
    """Its 55th step goes wildly wrong."""

    def step(self, fisher, force, memory):
        change = super().step(fisher, force, memory)
        return change + (memory["count"] == 55) * np.random.default_rng(0).normal(
            0, 0.15, len(change)
        )


@pytest.mark.parametrize("sampler", [None, nq.Metropolis(512)])
def test_an_overshoot_is_taken_back(sampler):
    run = trained(ISING, 150, sampler=sampler, optimizer=Kicked())
    assert run.energy[55] > run.energy[54] + 0.5 and run.energy[56] < run.energy[54] + 0.05
    assert excess(ISING, run.state) < 3e-5


def test_chains_start_anew_after_a_retreat():
    starts = []

    class Watched(nq.Metropolis):
        def start(self, psi, rng):
            starts.append(psi)
            return super().start(psi, rng)

    epochs = list(islice(nq.train(ISING, nq.RBM.random(8, 2), Watched(512), Kicked()), 60))
    assert starts == [epochs[0].state, epochs[56].state]


def test_a_tied_step_is_as_short_as_that_of_the_weights_it_stands_for():
    psi, cautious = nq.TiedRBM.random(RING, 2), nq.AdaptiveSR(max_length=1e-3)
    _, epoch = islice(nq.train(ISING, psi, nq.FullSum(), cautious), 2)
    moved = np.linalg.norm(epoch.state.untied().parameters - psi.untied().parameters)
    assert 0.9e-3 < moved * EUCLIDEAN**0.5 < 1e-3


def test_no_step_is_longer_than_the_cap():
    psi, cautious = nq.RBM.random(8, 2, 0.2), nq.AdaptiveSR(max_length=0.02)
    states = [e.state for e in islice(nq.train(HEISENBERG, psi, nq.FullSum(), cautious), 15)]
    lengths = np.arccos(np.sqrt([nq.fidelity(*pair) for pair in zip(states, states[1:])]))
    assert 0.005 < lengths.max() < 0.021


@pytest.mark.parametrize(
    "make",
    [
        lambda: nq.Jastrow.random(8),
        lambda: nq.TwoLayer.random(8),
        lambda: nq.TiedRBM.random(RING, 2),
        lambda: nq.Projected(nq.RBM.random(8), nq.symmetries(ISING)),
    ],
)
@pytest.mark.parametrize("hamiltonian", [ISING, nq.xxz(RING, -0.5) - 2 * bonds(RING, XX=1, YY=1)])
def test_every_kind_of_state_trains(make, hamiltonian):
    run = optimize(hamiltonian, make(), steps=60, supervise=False)
    assert excess(hamiltonian, run.state) < 3e-3


@pytest.mark.thorough
@pytest.mark.parametrize(
    "hamiltonian, exact, bound",
    [
        (nq.transverse_ising(nq.chain(32)), -40.76003249, 1e-4),
        (bonds(nq.chain(32), ZZ=1) + field("X", 1, 32), -40.76003249, 1e-4),
        (nq.xxz(nq.triangular(4)), -34.22205967, 2.0e-2),
        (nq.xxz(nq.square(6)), -97.75758960, 1.5e-2),
    ],
    ids=["Ising", "Ising with plus signs", "triangular", "Heisenberg"],
)
def test_sizes_that_need_sampling_or_a_search(hamiltonian, exact, bound):
    run = optimize(hamiltonian, nq.RBM.random(hamiltonian.sites), supervise=False)
    assert 1 - run.energy[-50:].mean() / exact < bound
    assert not run.warning or (hamiltonian.sites != 32 and "still falling" in run.warning)
