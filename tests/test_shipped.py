"""The shipped training results agree with the paper, and with their own weights measured today."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse.linalg import LinearOperator, eigsh

import nqsbook as nq
from nqsbook.reproduce import targets
from nqsbook.runs import Live, Store, distance, ensembles, paper, published
from nqsbook.runs.engine.schedule import with_needs
from nqsbook.runs.training import Model, Repetition, Spectrum, Training

STORE = Store.shipped()
EVERYTHING = with_needs(run for runs in targets().values() for run in runs)
PAPER = with_needs(run for runs in paper.TARGETS.values() for run in runs)

# E₀ of the ring of 28 from its free-fermion modes, written out apart from the package.
MOMENTA = np.pi * np.arange(1, 56, 2) / 28


def exact_energy(field):
    return -np.sqrt(1 + field**2 - 2 * field * np.cos(MOMENTA)).sum()


def each(kind, runs=EVERYTHING):
    """All runs of a kind. Only those behind the slides' figure are quick tests."""
    quick = with_needs(paper.TARGETS["fig2"])
    return [
        pytest.param(run, id=name, marks=() if name in quick else pytest.mark.thorough)
        for name, run in runs.items()
        if type(run) is kind
    ]


def check_energy(results, field):
    run = paper.ring(field)
    assert results[run]["energy"][-100:].mean() == pytest.approx(exact_energy(field), rel=1e-4)
    curve = published("fig2a_energy", field=field)
    ours = run.rescaled_energy(results)[curve["epoch"]]
    assert np.median(abs(ours - curve["rescaled_energy"])) < 0.01


def distance_to_figure_2(results, field, epoch):
    measured = results[paper.ring(field).spectrum(epoch)]["eigenvalues"]
    return distance(measured, published("fig2b_spectra", field=field, epoch=epoch), top=500)


def test_the_store_holds_every_run_and_no_other_in_under_40_mb():
    files = list(STORE.folder.glob("*.npz"))
    assert {path.stem for path in files} == set(EVERYTHING)
    assert sum(path.stat().st_size for path in files) < 40e6
    for run in EVERYTHING.values():
        about = STORE[run].about
        assert about["version"] and about["code"] and not STORE.changes(run), run


@pytest.mark.parametrize("field", paper.FIELDS)
def test_shipped_energies_match_the_paper(field):
    check_energy(STORE, field)


@pytest.mark.parametrize("epoch", paper.EPOCHS)
@pytest.mark.parametrize("field", paper.FIELDS[1:])
def test_shipped_spectra_match_the_paper(field, epoch):
    # One draw in the ordered phase can pass 0.05, so the bound is on the median of the seeds.
    seeds = [distance_to_figure_2(ensembles.Member(STORE, k), field, epoch) for k in range(10)]
    assert np.median(seeds) <= 0.05
    assert distance_to_figure_2(STORE, field, epoch) <= 2 * max(seeds)


@pytest.mark.thorough
def test_a_run_retrained_from_nothing_matches_the_paper():
    results = Live()
    check_energy(results, 1.0)
    assert max(distance_to_figure_2(results, 1.0, epoch) for epoch in paper.EPOCHS) <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize("name", [n for n in ensembles.TARGETS if n != "fig4-seeds"])
def test_todays_library_retraces_the_start_of_an_ensembles_training(name):
    """A change of the library that fails this has outdated the shipped ensembles."""
    runs = [run for run in with_needs(ensembles.TARGETS[name]).values() if type(run) is Repetition]
    gaps = []
    for run in runs[:3]:  # Rounding can send one chain another way, so the median counts.
        today = replace(run, steps=3, measured=()).compute(STORE[run.model])["energy"]
        gaps.append(abs(today - STORE[run]["energy"][:3]).max())
    assert np.median(gaps) < 1e-4


@pytest.mark.parametrize("model", each(Model))
def test_stored_ground_energies_are_what_the_code_gives(model):
    assert STORE[model]["energy"] == pytest.approx(model.compute()["energy"], rel=1e-9)


@pytest.mark.parametrize("run", each(Training))
def test_kept_weights_have_the_stored_energy(run):
    result, hamiltonian = STORE[run], run.model.hamiltonian()
    for epoch in run.epochs:
        today = nq.expect(hamiltonian, run.state(STORE, epoch), run.sampler, seed=1)
        step = min(epoch, run.steps - 1)
        noise = np.hypot(np.nan_to_num(today.error), np.nan_to_num(result["error"][step]))
        assert today.mean == pytest.approx(result["energy"][step], abs=5 * noise + 1e-3), epoch


@pytest.mark.parametrize("spectrum", each(Spectrum, PAPER))
def test_kept_weights_have_the_stored_trace_and_top_eigenvalue(spectrum):
    psi, stored = spectrum.state(STORE[spectrum.source]), STORE[spectrum]["eigenvalues"]
    fisher = nq.FisherOperator(psi, nq.sample(psi, spectrum.sampler, spectrum.seed))
    operator = LinearOperator(fisher.shape, fisher.__matmul__, dtype=complex)
    (top,) = eigsh(operator, 1, v0=np.ones(psi.size), tol=1e-2, return_eigenvectors=False)
    assert [fisher.diagonal().sum(), top] == pytest.approx([stored.sum(), stored[0]], rel=0.1)


@pytest.mark.parametrize("field", [0.6, pytest.param(1.0, marks=pytest.mark.slow)])
def test_kept_weights_have_the_whole_stored_spectrum(field):
    spectrum = paper.ring(field).spectrum()
    today = replace(spectrum, seed=1).compute(STORE[spectrum.source])["eigenvalues"]
    stored = {"index": np.arange(1, 2465), "eigenvalue": STORE[spectrum]["eigenvalues"]}
    assert distance(today, stored, top=500) < 0.1
