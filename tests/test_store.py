"""The store, and filling it: order, failures, interruptions, and two commands at once."""

import csv
from concurrent.futures import ThreadPoolExecutor
from dataclasses import make_dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure
from toy_runs import Toy, attempts, wait_until

import nqsbook as nq
from nqsbook import reproduce
from nqsbook._support import topics
from nqsbook.runs import Experiment, Live, MissingResultError, Result, Store, distance, published
from nqsbook.runs.engine.schedule import fill
from nqsbook.runs.training import Model, Training


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr("nqsbook.runs.engine.store.SHIPPED", tmp_path / "shipped")
    monkeypatch.delenv("NQSBOOK_STORE", raising=False)
    return Store(tmp_path / "results")


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.setattr(Store, "seconds", lambda _, run: run.value)
    return lambda value, *inputs: Toy(value, str(tmp_path), inputs)


def run_all(store, runs, fresh=False):
    with ThreadPoolExecutor(1) as thread:
        return fill(store, runs, thread, 1, fresh, progress=False)


def test_ordinary_variations_share_a_name_and_other_settings_do_not():
    assert Toy(1, "f").name == Toy(1.0, "f", []).name == Toy(np.int8(1), "f").name
    assert Toy(0.6, "f").name == Toy(3 * 0.2, "f").name != Toy(0.6000001, "f").name
    assert Toy(1, "A").name != Toy(1, "a").name
    assert "/" not in Toy(1, "../../x").name


def test_a_new_field_keeps_old_results_and_a_changed_default_is_caught(store):
    def version(*fields):
        methods = {"compute": lambda self: {"x": 1}}
        return make_dataclass("Run", fields, bases=(Experiment,), namespace=methods)()

    run_all(store, [version(("rate", float, 0.1))])
    assert store[version(("rate", float, 0.1), ("new", int, 0))]["x"] == 1
    with pytest.raises(ValueError, match="rate was 0.1 and is now 0.2"):
        store[version(("rate", float, 0.2))]


def test_an_untrained_state_is_computed_when_read_and_never_stored(store):
    run = Training(Model("ising", (4,), 1.0), nq.SR(), nq.FullSum(), seed=3).spectrum(0)
    for fresh in False, True:
        assert run_all(store, [run], fresh) == []
        assert [path.stem for path in store.folder.glob("*.npz")] == [run.name]
    psi = nq.RBM.random(4, alpha=3, seed=3)
    assert np.array_equal(store[run.source]["parameters_0"], psi.parameters)
    assert store[run]["eigenvalues"] == pytest.approx(nq.fisher_spectrum(psi), abs=1e-12)


def test_runs_go_longest_chain_first_and_only_once(store, toy, tmp_path):
    runs = [toy(2), toy(5), toy(7, toy(1)), toy(5)]
    assert run_all(store, runs) == run_all(store, runs) == []
    assert attempts(tmp_path) == [1, 7, 5, 2]
    assert store[runs[2]]["total"] == Live()[runs[2]]["total"] == 8
    assert {"settings", "version", "hardware", "seconds"} <= store[runs[2]].about.keys()


def test_own_results_come_before_shipped_ones_which_stay_untouched(store, toy, tmp_path):
    with pytest.raises(MissingResultError, match="no result"):
        store[toy(1)]
    run_all(Store.shipped(), [toy(1)])
    shipped = Store.shipped().path(toy(1)).read_bytes()
    run_all(store, [toy(1)])
    assert attempts(tmp_path) == [1] and store[toy(1)]["total"] == 1
    run_all(store, [toy(1)], fresh=True)
    store[toy(1)] = Result({"total": 9}, store[toy(1)].about)
    assert store[toy(1)]["total"] == 9
    assert Store.shipped().path(toy(1)).read_bytes() == shipped


def test_the_advice_for_a_missing_result_works(store):
    run = Training(Model("ising", (4,), 1), nq.SR(0.02), nq.FullSum(), steps=3).spectrum()
    with pytest.raises(MissingResultError) as missing:
        store[run]
    stored, live = (
        eval(advice, globals(), {"run": run}) for advice in str(missing.value).split("`")[1::2]
    )
    np.testing.assert_equal(dict(stored), dict(live))
    assert store[run].about == store.compute(run).about == stored.about
    assert run.source in store and not list(store.work.iterdir())


def test_stored_times_order_the_runs_and_a_damaged_result_is_replaced(store, tmp_path):
    runs = [Toy(value, str(tmp_path)) for value in range(4)]
    for run, seconds in zip(runs, [1, 500, 2]):
        store[run] = Result({}, store.compute(run).about | {"cpu_seconds": seconds})
    store.path(runs[3]).write_bytes(b"PK")
    assert run_all(store, runs, fresh=True) == []
    assert attempts(tmp_path)[3:] == [1, 3, 2, 0]


def test_a_run_is_redone_when_what_it_needs_is(store, toy, tmp_path, capsys):
    run_all(store, [toy(2, toy(1))])
    store.path(toy(1)).unlink()
    with ThreadPoolExecutor(1) as thread:
        fill(store, [toy(2, toy(1)), toy(600)], thread, 1)
    assert attempts(tmp_path) == [1, 2, 600, 1, 2]
    assert "left, 1 of 3 runs" in capsys.readouterr().err


def test_a_failure_loses_only_what_needs_it(store, toy, tmp_path):
    (tmp_path / "fail-3").touch()
    failures = run_all(store, [toy(1), toy(2, toy(3))])
    assert [failure.item.value for failure in failures] == [3, 2]
    assert toy(1) in store and attempts(tmp_path) == [3, 1]


def test_an_unfinished_fresh_start_continues_and_keeps_the_old_results(store, toy, tmp_path):
    runs = [toy(2), toy(1)]
    run_all(store, runs)
    (tmp_path / "fail-1").touch()
    assert len(run_all(store, runs, fresh=True)) == 1
    assert store[toy(1)]["total"] == 1
    (tmp_path / "fail-1").unlink()
    run_all(store, runs, fresh=True)
    assert attempts(tmp_path) == [2, 1, 2, 1, 1]
    run_all(store, runs, fresh=True)
    assert attempts(tmp_path)[5:] == [2, 1]


@pytest.mark.parametrize("fresh", [False, True])
def test_two_commands_share_the_work(store, toy, tmp_path, fresh):
    runs = [toy(1, toy(9)), toy(2), toy(3)]
    (tmp_path / "hold-9").touch()
    with ThreadPoolExecutor(2) as commands:
        first = commands.submit(run_all, store, runs, fresh)
        wait_until(lambda: attempts(tmp_path) == [9])
        second = commands.submit(run_all, store, runs, fresh)
        wait_until(lambda: toy(2) in store)
        (tmp_path / "hold-9").unlink()
        assert first.result() == second.result() == []
    assert attempts(tmp_path) == [9, 3, 2, 1]
    assert store[runs[0]]["total"] == 10


def test_reproduce_draws_what_it_can_and_names_the_rest(store, toy, tmp_path, monkeypatch):
    def draw(results):
        figure = Figure()
        axes = figure.subplots()
        axes.semilogy([1], [results[toy(4)]["total"]], label="h = 1")
        axes.axvline(3)
        axes.scatter([2], [5], gid="dots")
        axes.bar([3], [6], label="bars")
        return figure

    topic = SimpleNamespace(
        TARGETS={"good": [toy(4)], "bad": [toy(5)], "undrawn": [toy(6)]},
        DRAWINGS={"good": draw, "bad": draw},
    )
    monkeypatch.setattr(topics, "modules", lambda package: [topic])
    (tmp_path / "fail-5").touch()
    with pytest.raises(ValueError, match="Choose from: good, bad, undrawn"):
        reproduce.reproduce(["fig99"], out=tmp_path)
    with pytest.raises(RuntimeError, match="asked to fail"):
        reproduce.reproduce(out=tmp_path, workers=1)
    assert toy(6) in store and [path.name for path in tmp_path.glob("*.png")] == ["good.png"]
    rows = csv.DictReader((tmp_path / "good.csv").read_text().splitlines())
    points = [(row["series"], float(row["x"]), float(row["y"])) for row in rows]
    assert points == [("h = 1", 1, 4), ("dots", 2, 5), ("bars", 3, 6)]


def test_published_points_are_chosen_by_value():
    assert published("fig2b_spectra", field=0, epoch=0)["eigenvalue"][0] == 1.153
    assert published("fig2c_converged", field=0)["eigenvalue"][0] == 77
    assert published("fig2c_converged", field="random")["eigenvalue"][0] < 2
    assert len(published("fig6_energy", field=3 * 0.2, optimizer="SR")["epoch"]) > 10
    with pytest.raises(ValueError, match=r"field = \[0.0, 0.6, 1.0, 1.4, 2.0\], not 0.5"):
        published("fig2b_spectra", field=0.5)


def test_distance_is_the_median_at_the_listed_indices():
    points = {"index": np.array([1, 3, 4, 5]), "eigenvalue": np.array([1, 1e-2, 1e-4, 1e-9])}
    spectrum = [10, 5, 1, 1e-1, 1e-2]
    assert distance(spectrum, points) == pytest.approx(2)
    assert distance(spectrum, points, top=3) == pytest.approx(1.5)
    assert distance(spectrum, points, floor=0) == pytest.approx(2.5)
    assert distance([1, 0], points) > 100
    with pytest.raises(ValueError, match="several spectra"):
        distance(spectrum, published("fig2b_spectra", field=1))
