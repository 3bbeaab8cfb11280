"""Projected states, against dense projectors."""

import pickle

import numpy as np
import pytest
from test_symmetry import levels, projector

import nqsbook as nq
from nqsbook.spins import all_spins
from nqsbook.symmetry.characters import Character, momentum
from nqsbook.symmetry.projected import Projected
from nqsbook.symmetry.rough import RoughlyProjected
from nqsbook.symmetry.search import symmetries

RING = nq.chain(6)
LOPSIDED = nq.PauliSum(6, [(1, "X", 0), (0.7, "YZ", (1, 4)), (2, "XYX", (0, 2, 3)), (1, "Z", 5)])
CHARACTERS = [
    momentum(RING, 1),
    momentum(RING, 2).with_parity(-1),
    momentum(RING, 0).with_symmetry(range(5, -1, -1), -1).with_parity(-1),
    Character([range(6)]).with_symmetry(np.roll(range(6), 1), np.exp(2j * np.pi / 6), flip=True),
]


class Wrapped(nq.State):
    """An RBM that the projection cannot recognise."""

    def __init__(self, rbm):
        self.rbm, self.sites, self.size = rbm, rbm.sites, rbm.size

    parameters = property(lambda self: self.rbm.parameters)

    def rebuilt(self, parameters):
        return Wrapped(self.rbm.rebuilt(parameters))

    def log_psi(self, spins):
        return self.rbm.log_psi(spins)

    def derivatives(self, spins):
        return self.rbm.derivatives(spins)


def inner(kind):
    rbm = nq.RBM.random(6, 1.5, 0.3, seed=1)
    if kind == "even":
        return nq.RBM(0 * rbm.a, 0 * rbm.b, rbm.weights).with_sign_rule([0, 3])
    if kind == "out of range":  # One saturated unit, which only scales ψ.
        return nq.RBM(rbm.a, np.r_[rbm.b, 400], np.c_[rbm.weights, np.zeros(6)])
    return Wrapped(rbm) if kind == "other" else rbm


def dense(psi, character):
    """The normalised Ψ, and its derivatives as columns."""
    plain, matrix = psi.state_vector(), projector(character)
    vector, tangents = matrix @ plain, matrix @ (plain[:, None] * psi.derivatives(all_spins(6)[1]))
    return vector / np.linalg.norm(vector), tangents / np.linalg.norm(vector)


@pytest.mark.parametrize("kind", ["plain", "even", "out of range", "other"])
@pytest.mark.parametrize("character", CHARACTERS)
def test_amplitudes_local_values_and_s_match_dense_algebra(kind, character):
    psi, spins = inner(kind), all_spins(6)[1]
    state = Projected(psi, character)
    if kind == "even" and character in CHARACTERS[1:3]:
        with pytest.raises(ValueError, match="zero on every"):
            state.state_vector()
        with pytest.raises(ValueError, match="no part with"):
            nq.sample(state)
        return
    vector, tangents = dense(psi, character)
    assert np.allclose(state.state_vector(), vector, atol=1e-12)
    alive = abs(vector) > 1e-12
    for operator in LOPSIDED, nq.xxz(RING, 0.4):
        right = (nq.sparse_matrix(operator) @ vector)[alive] / vector[alive]
        assert np.allclose(state.local_values(spins, operator.connections)[alive], right)
        few = [3, 11, 25]  # from different orbits
        values, jacobian = state.linearise(spins[few], np.ones(3) / 3, operator.connections)
        applied = nq.sparse_matrix(operator) @ vector
        assert np.allclose((values * vector[few] - applied[few])[alive[few]], 0)
    overlaps = vector.conj() @ tangents
    fisher = tangents.conj().T @ tangents - np.outer(overlaps.conj(), overlaps)
    assert np.allclose(nq.fisher_matrix(state, nq.FullSum()), fisher, atol=1e-10)
    spectrum = nq.fisher_spectrum(state, nq.FullSum())
    assert np.allclose(spectrum, np.linalg.eigvalsh(fisher)[::-1], atol=1e-10)


SHIFT, MIRROR, EVERY_SECOND = np.roll(range(6), 1), np.arange(6)[::-1], np.roll(range(6), 2)
MARSHALL, SPIRAL = np.pi / 2 * (np.arange(6) % 2), np.pi / 3 * np.arange(6)


@pytest.mark.parametrize(
    "ties, phases, sector, character, images",
    [
        (SHIFT, 0, None, Character([SHIFT, MIRROR], [1, -1]).with_parity(-1), 4),
        (SHIFT, MARSHALL, 0, Character([SHIFT, MIRROR], [-1, -1]), 2),
        (SHIFT, MARSHALL, 2, Character([SHIFT, MIRROR]), 2),
        (SHIFT, SPIRAL, 2, momentum(RING, 2), 1),
        (SHIFT, SPIRAL, -2, momentum(RING, 4), 1),
        (EVERY_SECOND, MARSHALL, None, momentum(RING, 3), 2),
        (SHIFT, MARSHALL, None, momentum(RING, 3), 6),  # The sign of a shift depends on Σ x.
        (SHIFT, np.arange(6) ** 2, 0, momentum(RING, 1), 6),
        (MIRROR, 0, None, momentum(RING, 1), 6),  # The ties are not in the group.
        (-np.arange(6) % 6, 0, None, Character([SHIFT, MIRROR]), 12),  # They leave sites in place.
    ],
)
def test_a_tied_rbm_skips_only_the_images_that_repeat(ties, phases, sector, character, images):
    psi = nq.TiedRBM.random(ties, 3, 0.2).with_phases(phases + np.zeros(6)).in_sector(sector)
    state, (vector, tangents) = Projected(psi, character), dense(psi, character)
    assert state.summed.sum() == images
    assert abs(np.vdot(state.state_vector(), vector)) == pytest.approx(1)
    for operator in LOPSIDED, nq.xxz(RING, 0.4):
        right = np.vdot(vector, nq.sparse_matrix(operator) @ vector).real
        assert nq.expect(operator, state, nq.FullSum()).mean == pytest.approx(right)
        drawn = nq.expect(operator, state, nq.Metropolis(4096))
        assert abs(drawn.mean - right) < 4 * drawn.error + 1e-9
    overlaps = vector.conj() @ tangents
    fisher = tangents.conj().T @ tangents - np.outer(overlaps.conj(), overlaps)
    assert np.allclose(nq.fisher_matrix(state, nq.FullSum()), fisher, atol=1e-10)


@pytest.mark.parametrize("kind", [Projected, RoughlyProjected])
@pytest.mark.parametrize("alpha, scale", [(1, 1e-4), (9, 0.1), (7, 1.5), (200, 0.4), (2, 6)])
def test_the_kernel_keeps_its_accuracy_for_any_width_and_size_of_weights(kind, alpha, scale):
    """Tiny weights make the images cancel. Many or large ones take ψ past 1e308."""
    rbm, spins = nq.RBM.random(6, alpha, scale), all_spins(6)[1][[1, 3, 5, 11, 13, 23]]
    fast, slow = kind(rbm, momentum(RING, 1)), Projected(Wrapped(rbm), momentum(RING, 1))
    found = fast._kernel_sums(spins, LOPSIDED.connections, derive=True)
    right = slow._sums(spins, LOPSIDED.connections, derive=True)
    tolerance = 1e-9 if kind is Projected or scale < 1e-3 else 2e-4
    assert abs(np.expm1(found.logs - right.logs)).max() < tolerance
    assert np.allclose(found.values, right.values, rtol=tolerance, atol=tolerance)
    assert np.allclose(found.derivatives, right.derivatives, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("character", CHARACTERS)
def test_chains_measure_operators_without_the_symmetry(character):
    state, sampler = Projected(inner("plain"), character), nq.Metropolis(20_000)
    vector = dense(state.psi, character)[0]
    samples = nq.sample(state, sampler)
    for operator in LOPSIDED, nq.PauliSum(6, [(1, "ZZ", (0, 1))]), nq.xxz(nq.chain(6, False)):
        found = nq.expect(operator, state, samples)
        right = np.vdot(vector, nq.sparse_matrix(operator) @ vector).real
        assert abs(found.mean - right) < 4 * found.error and not found.warning
    assert abs(found.mean - nq.expect(operator, state.psi, nq.FullSum()).mean) > 4 * found.error
    pairs, exact = (nq.correlations(state, "XX", source) for source in (samples, nq.FullSum()))
    assert (abs(pairs.mean - exact.mean) <= 5 * pairs.error + 1e-12).all()


@pytest.mark.parametrize("k", [0, 1, 3])
def test_training_finds_the_lowest_level_of_each_momentum(k):
    hamiltonian, character = nq.transverse_ising(RING, 1.5), momentum(RING, k).with_parity(-1)
    start = Projected(nq.RBM.random(6, 1, 0.1), character)
    run = nq.optimize(hamiltonian, start, nq.Metropolis(256), nq.SR(0.04), 100, progress=False)
    energy = nq.expect(hamiltonian, run.state, nq.FullSum()).mean
    assert energy == pytest.approx(levels(hamiltonian, character)[0], rel=1e-4)


def test_checkpoints_and_pickles_keep_the_projection(tmp_path):
    hamiltonian = nq.xxz(RING)
    start = Projected(inner("plain").in_sector(0), symmetries(hamiltonian))

    def run(steps, psi=start, **options):
        return nq.optimize(hamiltonian, psi, None, nq.SR(), steps, progress=False, **options).state

    run(2, checkpoint=tmp_path / "run.npz")
    resumed = pickle.loads(pickle.dumps(run(4, checkpoint=tmp_path / "run.npz")))
    assert np.array_equal(resumed.state_vector(), run(4).state_vector())


def test_what_does_not_fit_is_refused():
    flipped = momentum(RING, 0).with_parity(1)
    with pytest.raises(ValueError, match="leaves the sector magnetization=2"):
        Projected(inner("plain"), flipped).in_sector(2)
    with pytest.raises(ValueError, match="6 sites but ψ has 5"):
        Projected(nq.RBM.random(5), flipped)
