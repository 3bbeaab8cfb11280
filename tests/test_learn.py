"""`learn` against exact diagonalisation, and the promises that it makes of seeds and files."""

from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from test_symmetry import levels
from threadpoolctl import ThreadpoolController

import nqsbook as nq
from nqsbook._support import storage
from nqsbook.learning import trials
from nqsbook.learning.polish import has_hidden_peak, measure
from nqsbook.learning.race import race
from nqsbook.learning.rules import is_sign_free
from nqsbook.learning.sampling import OrbitSampler, peaks
from nqsbook.learning.search import Search
from nqsbook.learning.steps import Bold
from nqsbook.runs import Store
from nqsbook.runs.hydrogen import hydrogen_chain
from nqsbook.runs.symmetry import BENCHMARKS, TARGETS, Diagonalised, Learning, frustrated
from nqsbook.training.start import is_isotropic

FIXTURES = Path(__file__).parent / "format_1"
QUICK = {"effort": 0.02, "progress": False}
SMALL = nq.transverse_ising(nq.chain(4), -0.7)
SHIPPED = [run for runs in TARGETS.values() for run in runs if isinstance(run, Learning)]


def field(sites, letter, strength):
    return nq.PauliSum(sites, [(strength, letter, i) for i in range(sites)])


@pytest.mark.parametrize(
    "hamiltonian",
    [
        pytest.param(frustrated(nq.chain(6), 0.3), id="momentum π"),
        pytest.param(1e-9 * nq.xxz(nq.chain(7)) + 1e-6, id="odd ring in other units"),
        pytest.param(nq.xxz(nq.chain(6)) + field(6, "Z", 1.8), id="magnetised"),
        pytest.param(nq.xxz(nq.chain(5), -1.5), id="ferromagnet"),
        pytest.param(nq.xxz(nq.chain(5), 0.4) + field(5, "Y", 0.6), id="Y terms"),
        pytest.param(nq.transverse_ising(nq.chain(4), 0), id="classical"),
        pytest.param(nq.PauliSum(1, [(1, "Y", 0)]), id="one spin"),
        pytest.param(nq.PauliSum(3) + 2, id="constant"),
    ],
)
def test_the_ground_state_is_found(hamiltonian):
    run, exact = nq.learn(hamiltonian, **QUICK), nq.ground_energy(hamiltonian)
    assert run.estimate.mean - run.offset == pytest.approx(exact - run.offset, rel=2e-4, abs=0)
    vector = run.state.state_vector()
    energy = np.vdot(vector, nq.sparse_matrix(hamiltonian) @ vector).real
    assert energy == pytest.approx(run.estimate.mean, rel=1e-9) and not run.warning


@pytest.mark.slow
@pytest.mark.parametrize("j2", [0.45, 0.55, 0.8])
def test_the_right_side_of_a_level_crossing_is_found(j2):
    hamiltonian = frustrated(nq.chain(10), j2)
    run = nq.learn(hamiltonian, effort=0.2, progress=False)
    assert nq.fidelity(run.state, nq.ground_state(hamiltonian, 0)) > 0.999


@pytest.mark.slow
def test_a_ring_too_large_to_sum_has_an_honest_error():
    hamiltonian = nq.transverse_ising(nq.chain(22), -1.2)
    run = nq.learn(hamiltonian, effort=0.05, progress=False)
    assert 0 < run.estimate.error < 1e-3 and run.v_score < 1e-3
    assert abs(run.estimate.mean - nq.ground_energy(hamiltonian)) < 4 * run.estimate.error + 1e-3


@pytest.mark.slow
def test_a_large_ring_is_learned_with_tied_weights(tmp_path):
    hamiltonian = nq.transverse_ising(nq.chain(50), -1.3)
    run = nq.learn(hamiltonian, effort=0.05, alpha=0.5, progress=False)
    assert type(run.state) is nq.Projected and "tied in sets of 50" in repr(run)
    assert run.estimate.mean == pytest.approx(nq.ground_energy(hamiltonian), rel=2e-4)
    nq.save(tmp_path / "run.npz", run)
    again = nq.expect(hamiltonian, nq.load(tmp_path / "run.npz").state)
    assert abs(again.mean - run.estimate.mean) < 4 * np.hypot(again.error, run.estimate.error)


def tied_start(hamiltonian, fixed=None, tie=True, path=None):
    n, book = hamiltonian.sites, trials.Trials(hamiltonian, 0, path, {"tie": tie}, print)
    fixed = fixed or nq.Character([range(n)])
    return Search(book, nq.symmetries(hamiltonian), fixed, None, n, 1)._tied(0)


def test_weights_are_tied_only_on_a_large_lattice_whose_momentum_is_proved():
    ring = nq.chain(50)
    assert tied_start(nq.xxz(ring)).size == 4 * 51 + 1
    assert tied_start(nq.xxz(ring), nq.momentum(ring, 25))
    assert not tied_start(nq.xxz(ring), nq.momentum(ring, 0))
    assert not tied_start(nq.xxz(ring), tie=False)
    for other in frustrated(ring, 0.3), nq.xxz(nq.chain(50, False)), nq.xxz(nq.chain(20)):
        assert not tied_start(other)


def test_a_search_file_that_says_nothing_of_ties_resumes_without_them(tmp_path):
    storage.save(tmp_path / "old.npz", "search", {"settings": {}}, {})
    for _ in range(2):
        assert not tied_start(nq.xxz(nq.chain(50)), path=tmp_path / "old.npz")


def test_each_choice_can_be_overridden():
    ring, hamiltonian = nq.chain(6), nq.xxz(nq.chain(6), 0.5)
    run = nq.learn(
        hamiltonian, magnetization=2, symmetry=range(6), phases=[0, np.pi / 2] * 3, **QUICK
    )
    assert isinstance(run.state, nq.RBM) and "π × [0, 0.5, 0," in repr(run)
    assert run.estimate.mean == pytest.approx(nq.ground_energy(hamiltonian, 2), rel=1e-3)
    ising, character = nq.transverse_ising(ring, 1.5), nq.momentum(ring, 1).with_parity(-1)
    run = nq.learn(ising, character=character, alpha=1, **QUICK)
    assert run.estimate.mean == pytest.approx(levels(ising, character)[0], rel=1e-5)
    assert run.state.size == 48


def test_an_interrupted_search_resumes_to_the_same_result(tmp_path, monkeypatch):
    whole, made = nq.learn(SMALL, 3, **QUICK), []
    add = trials.Record.add

    def counted(record, epoch):
        made.append(epoch)
        if len(made) in (70, 150):
            raise KeyboardInterrupt
        add(record, epoch)

    monkeypatch.setattr(trials.Record, "add", counted)
    path = tmp_path / "search.npz"
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            nq.learn(SMALL, 3, checkpoint=path, **QUICK)
    for _ in range(2):
        made[150:] = []
        resumed = nq.learn(SMALL, 3, checkpoint=path, **QUICK)
        assert np.array_equal(resumed.state.parameters, whole.state.parameters)
        assert np.array_equal(resumed.energy, whole.energy)
    assert len(made) == 150  # The last call made no step.
    with pytest.raises(ValueError, match="seed was 3 and is now 4"):
        nq.learn(SMALL, 4, checkpoint=path, **QUICK)


def test_blas_leaves_the_other_cores_to_the_kernels(monkeypatch):
    seen, add = set(), trials.Record.add

    def watched(record, epoch):
        seen.update(pool["num_threads"] for pool in pools.info())
        add(record, epoch)

    pools = ThreadpoolController().select(user_api="blas")
    monkeypatch.setattr(trials.Record, "add", watched)
    with pools.limit(limits=2):
        nq.learn(SMALL, **QUICK)
    assert seen <= {1}


def test_files_in_format_1_still_open(tmp_path):
    run, path = nq.load(FIXTURES / "learned.npz"), tmp_path / "search.npz"
    assert nq.expect(SMALL, run.state).mean == pytest.approx(run.estimate.mean)
    nq.save(path, run)
    assert repr(nq.load(path)) == repr(run) and "V-score" in repr(run)
    path.write_bytes((FIXTURES / "search.npz").read_bytes())
    assert np.array_equal(nq.learn(SMALL, checkpoint=path, **QUICK).energy[:48], run.energy[:48])


@pytest.mark.parametrize(
    "options, message",
    [
        ({"effort": 0}, "effort must be above 0"),
        ({"magnetization": 0}, "leaves it"),
        ({"symmetry": [1, 0, 2, 3]}, "not a symmetry of H"),
        ({"character": nq.momentum(nq.chain(5), 0)}, "5 sites but H has 4"),
        ({"phases": [0, 1]}, "4 real angles"),
        ({"alpha": 1e5}, "memory"),
        ({"character": nq.Character([[1, 2, 3, 0], [3, 2, 1, 0]], [1, -1])}, "No state"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        nq.learn(SMALL, **QUICK | options)


def test_the_theorems_apply_only_where_they_hold():
    ring, marshall = nq.chain(6), np.array([0, np.pi / 2] * 3)
    assert is_sign_free(nq.xxz(ring, 3), marshall) and not is_sign_free(nq.xxz(ring), 0 * marshall)
    assert not is_sign_free(frustrated(ring, 0.01), marshall)
    assert is_isotropic(frustrated(ring, 0.3)) and not is_isotropic(nq.xxz(ring, 0.99))
    assert not is_isotropic(nq.xxz(ring) + field(6, "X", 0.1))


@pytest.mark.parametrize("behind, winner", [(0.01, 1), (1, 0)])
def test_of_two_tied_trials_the_one_with_half_the_images_wins(monkeypatch, behind, winner):
    hamiltonian = nq.transverse_ising(nq.chain(24))
    biased, group = nq.RBM.random(24), nq.symmetries(hamiltonian)
    book = trials.Trials(hamiltonian, 0, None, {"tie": True}, print)
    for psi in biased, nq.RBM(0 * biased.a, 0 * biased.b, biased.weights):
        book.add(nq.Projected(psi, group), np.zeros(24))
    monkeypatch.setattr(book, "advance", lambda *arguments: None)
    monkeypatch.setattr(
        trials.Trial, "standing", lambda self, _: trials.Standing(behind * self.number, 0.1, 1, 0)
    )
    assert race(book, book.all, 1, work=100)[0].number == winner


def test_orbit_samples_give_the_energy():
    hamiltonian, ring = nq.xxz(nq.chain(14)), nq.chain(14)
    psi = nq.Projected(nq.RBM.random(14, 1, 0.1).in_sector(2), nq.momentum(ring, 3))
    right, rng = nq.expect(hamiltonian, psi, nq.FullSum()).mean, np.random.default_rng(0)
    assert measure(hamiltonian, psi, OrbitSampler(2), rng)[0].mean == pytest.approx(right)
    drawn = [measure(hamiltonian, psi, OrbitSampler(2, 48), rng)[0].mean for _ in range(20)]
    assert 0 < abs(np.mean(drawn) - right) < np.std(drawn)


def test_a_peak_that_no_chain_visits_is_noticed_and_trained_away():
    hamiltonian, rng = nq.transverse_ising(nq.chain(32), 3), np.random.default_rng(0)
    # cosh m cos m is flat near m = 0, and large at the m = π of Néel order.
    neel = np.pi / 32 * (-1) ** np.arange(32)
    weights = np.c_[np.outer(neel, [1, 1j] * 16), 0.01 * rng.standard_normal((32, 32))]
    psi = nq.RBM(np.zeros(32), np.zeros(64), weights)
    book = trials.Trials(hamiltonian, 0, None, {"tie": True}, print)

    def is_flagged(psi):
        energy, samples = measure(hamiltonian, psi, OrbitSampler(None), rng)
        return has_hidden_peak(book, psi, samples, energy.mean)

    def weight_of_peak(sampler):
        samples = sampler.draw(psi, np.ones((16, 1, 32), np.int8), rng)[0]
        return samples.weights[abs(samples.spins @ neel) > 3].sum()

    scouting = OrbitSampler(None, 256, scouts=True)
    assert weight_of_peak(OrbitSampler(None)) == 0 < weight_of_peak(scouting) < 1e-4
    epochs = nq.train(hamiltonian, psi, scouting, Bold(0.4))
    assert is_flagged(psi) and not is_flagged(next(islice(epochs, 60, None)).state)


def test_scouts_find_the_plane_wave_that_tied_units_share():
    # Real and imaginary units cancel where a wave is weak. Where it is strong, cos χ comes back.
    wave = np.cos(2 * np.pi * np.arange(60) / 20)
    lump = 0.2 * np.convolve(wave[:20], np.ones(3) / 3, "same")
    filters = np.pad(np.outer(lump, [1, 1j]), ((0, 40), (0, 0)))
    psi = nq.TiedRBM(np.roll(range(60), 1), [0], [0, 0], filters)
    found = peaks(psi, 256, np.random.default_rng(0))
    highest = psi.log_psi(np.where(wave > 0.01, 1, -1).astype(np.int8)[None]).real
    assert (psi.log_psi(found).real >= highest - 1).any()


def test_the_hydrogen_molecule_has_its_textbook_energy():
    assert nq.ground_energy(hydrogen_chain(2, 1.4)) == pytest.approx(-1.1373, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("run", SHIPPED, ids=lambda run: run.name)
def test_shipped_states_have_the_energies_that_are_stored(run):
    store = Store.shipped()
    result, rng = store[run], np.random.default_rng(1)
    psi = run.state(result)
    book = trials.Trials(run.hamiltonian(), 1, None, {"tie": True}, print)
    found, samples = measure(book.hamiltonian, psi, OrbitSampler(psi.magnetization), rng)
    assert not has_hidden_peak(book, psi, samples, found.mean) and result["warning"] == ""
    assert abs(found.mean - result["mean"]) < 4 * np.hypot(found.error, result["error"]) + 1e-9
    if psi.sites <= 36:  # Beyond, no energy is exact.
        listed = BENCHMARKS.get(run.model)
        exact = listed.reference if listed else store[Diagonalised(run.model)]["energy"]
        assert result["mean"] > exact - 4 * result["error"] - 1e-8
