"""The benchmark compares like with like, and its saved rows are those that it defines."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from scipy.sparse.linalg import eigsh

from nqsbook.figures import speed

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)


def test_every_saved_row_can_be_measured_again():
    from benchmarks.__main__ import CASES, ROWS

    rows = speed.benchmarks()["rows"]
    assert set(rows) <= set(ROWS)
    assert all(row["title"] == CASES[name].title for name, row in rows.items() if name in CASES)


def test_saving_a_row_leaves_the_others_their_own_machine(tmp_path, monkeypatch):
    from benchmarks import __main__ as command

    monkeypatch.setattr(command, "SAVED", tmp_path / "saved.json")
    monkeypatch.setattr(command, "version", lambda package: "1")
    for name, machine in ("step", "old"), ("local", "old"), ("local", "new"):
        monkeypatch.setattr(command, "hardware", machine.__str__)
        command.save(name, {})
    rows = json.loads(command.SAVED.read_text())["rows"]
    assert {name: row["hardware"] for name, row in rows.items()} == {"step": "old", "local": "new"}


def test_the_command_starts_without_the_resource_module_that_windows_lacks():
    script = "import sys, psutil, loky; sys.modules['resource'] = None; import benchmarks.__main__"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


@pytest.mark.slow
def test_every_set_up_of_netket_solves_our_system():
    pytest.importorskip("netket")
    from benchmarks import peer
    from benchmarks.cases import Case

    case = Case("small", "step", 1, shape=(6,), alpha=1, samples=64, steps=3)
    psi = case.state()
    state = peer._state(case, psi)
    for solver in peer.SOLVERS:
        _, residual = peer._step(case, psi, state, solver, clock=lambda work: work())
        assert residual < 2e-4, solver


@pytest.mark.slow
def test_netket_learns_the_same_hamiltonian():
    pytest.importorskip("netket")
    from benchmarks import learn

    job = learn.JOBS["learn-4x4"]
    matrix = learn.netket_driver(job, "RBMSymm")[1].to_sparse()
    (lowest,) = eigsh(matrix, 1, which="SA", return_eigenvectors=False)
    assert lowest == pytest.approx(learn.BENCHMARKS[job.model].reference, rel=1e-8)
