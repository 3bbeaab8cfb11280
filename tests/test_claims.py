"""The ledger is well formed, its verdicts are pinned, and none is beyond the reach of the data."""

import json
import re
import runpy
from functools import cache
from pathlib import Path

import nbformat
import pytest
from stand_ins import Published, Shipped, Tampered

from nqsbook.claims import Finding, Verdict, all_claims, claim, intervals, ledger, report, tally
from nqsbook.claims.common import listed, span, within_spread
from nqsbook.claims.page import html_filter, html_table
from nqsbook.cli import main
from nqsbook.runs import Store, paper, published
from nqsbook.runs.engine.schedule import with_needs
from nqsbook.runs.engine.seeds import Repeated, with_seed
from nqsbook.runs.ensembles import TARGETS, Member
from nqsbook.runs.measures import eigenvalues
from nqsbook.runs.true_spectra import TrueSpectrum

TESTS = Path(__file__).parent
CLAIMS = {entry.id: entry for entry in all_claims()}
WRONG = {
    name: change
    for path in sorted((TESTS / "wrong_data").glob("*.py"))
    for name, change in runpy.run_path(str(path))["WRONG"].items()
}
OPPOSITE = {"reproduced", "not reproduced"}
SHIPPED = Shipped()


@cache
def shipped():
    return {row.id: row for row in ledger(SHIPPED)}


def test_the_shipped_verdicts_are_pinned():
    pinned = json.loads((TESTS / "verdicts.json").read_text("utf-8"))
    assert {name: row.label for name, row in shipped().items()} == pinned


def test_the_two_halves_of_the_seeds_agree(monkeypatch):
    whole, every, halves = shipped(), intervals.independent, []
    for half in 0, 1:
        monkeypatch.setattr(
            intervals, "independent", lambda x, k=half: every(x)[min(k, len(x) - 1) :: 2]
        )
        halves.append(ledger(SHIPPED))
    assert sum(one.measured != other.measured for one, other in zip(*halves)) > 35
    for one, other in zip(*halves):
        assert len({one.verdict, other.verdict} - {"undecided"}) <= 1, one.id
        if whole[one.id].verdict != "undecided":  # Half of five seeds gives only a leaning.
            assert {row.leaning or row.verdict for row in (one, other)} != OPPOSITE, one.id


def test_the_seed_of_the_figures_alone_leans_against_no_verdict(monkeypatch):
    whole = shipped()
    monkeypatch.setattr(intervals, "MOST_SEEDS", 0)
    for name in "energy", "speed", "pushed-up", "smooth", "step", "singular", "entanglement":
        alone = CLAIMS[f"ring-{name}"](SHIPPED)
        assert alone.lacks_seeds and {alone.leaning, whole[alone.id].verdict} != OPPOSITE


def test_a_readers_repetition_counts_as_one_more_seed(tmp_path):
    store, run = Store(tmp_path), paper.ring(1.0).spectrum()
    made = SHIPPED[run]
    made = type(made)(made, {"settings": {"type": "Spectrum"}})
    store[with_seed(run, 3)] = made
    with pytest.warns(UserWarning, match="other code"):
        seeds = [CLAIMS["ring-smooth"](Repeated(store, seed)).seeds for seed in (0, 3)]
    assert seeds == [10, 11]


@pytest.mark.parametrize("name", CLAIMS)
def test_the_leaning_flips_on_wrong_data(name, monkeypatch):
    assert name in WRONG, "add wrong data for this claim to tests/wrong_data"
    true = CLAIMS[name].judge(SHIPPED)
    monkeypatch.setattr(intervals, "Member", lambda _, k: Tampered(Member(SHIPPED, k), WRONG[name]))
    wrong = CLAIMS[name].judge(Tampered(SHIPPED, WRONG[name]))
    assert wrong.leaning != true.leaning, (true.measured, wrong.measured)


@pytest.mark.parametrize(
    "name",
    [f"ring-{each}" for each in ("speed", "pushed-up", "exponential", "smooth", "step")]
    + [f"rmsprop-{each}" for each in ("sticks", "recovers", "critical", "spike", "as-low")]
    + ["rmsprop-erratic"],
)
def test_a_criterion_passes_on_the_papers_own_curves(name):
    found = CLAIMS[name].judge(Published())
    assert found.leaning == "reproduced", found.measured


@pytest.mark.parametrize("field", [1.0, 1.2, 1.6, 1.8])
def test_the_spread_of_one_field_leaves_out_its_neighbours(field):
    points = published("fig2b_spectra", field=1.4, epoch=2000)
    points["eigenvalue"] = eigenvalues(SHIPPED, paper.ring(field))[points["index"] - 1]
    found = within_spread(SHIPPED, lambda s: [eigenvalues(s, paper.ring(1.4))], {"": points})
    assert found.verdict == "not reproduced"


@pytest.mark.parametrize("name", ["ring-singular", "prediction-rank", "xxz-ferromagnet"])
@pytest.mark.parametrize(("rank", "verdict"), [(1900, "qualified"), (100, "reproduced")])
def test_a_singular_sample_alone_does_not_reproduce_a_singular_s(name, rank, verdict):
    def change(results, run):
        return {"eigenvalues": [1] * rank} if isinstance(run, TrueSpectrum) else results[run]

    assert CLAIMS[name].judge(Tampered(SHIPPED, change)).leaning == verdict


def test_no_claim_lacks_seeds():
    assert not [row.id for row in shipped().values() if row.lacks_seeds]


@pytest.mark.parametrize("names", sorted({entry.ensembles for entry in CLAIMS.values()} - {""}))
def test_the_ensembles_that_a_row_names_give_it_its_seeds(names):
    results = Shipped(left_out=TARGETS.keys() - names.split())
    rows = [entry(results) for entry in CLAIMS.values() if entry.ensembles == names]
    assert not [row.id for row in rows if row.seeds is not None and row.seeds < 5]


def test_a_row_without_its_ensemble_names_the_command():
    row = CLAIMS["ring-sizes"](Shipped(left_out=["fig8-seeds"]))
    assert row.lacks_seeds and "`nqsbook reproduce fig2-seeds fig8-seeds`" in row.reason


def test_no_two_members_share_a_seed_with_each_other_or_the_figures():
    runs = with_needs(TARGETS["fig2-seeds"]).values()
    training = {run.seed for run in runs if type(run).__name__ == "Repetition"}
    measuring = {run.seed for run in runs if type(run).__name__ == "Spectrum"}
    assert len(training) == len(measuring) == 10 and training.isdisjoint(measuring)
    assert min(training | measuring) > 2000


def test_every_row_is_complete_links_to_a_heading_and_explains_a_miss():
    assert len(CLAIMS) == len(all_claims())
    for row in shipped().values():
        assert all([row.source, row.statement, row.published, row.criterion])
        chapter, _, heading = row.evidence.partition("#")
        cells = nbformat.read(TESTS.parent / "book" / f"{chapter}.ipynb", 4).cells
        assert any(re.search(f"(?m)^#+ {re.escape(heading)}$", c.source) for c in cells), row.id
        assert bool(row.reason) == (row.verdict != "reproduced")
        assert "miss the criterion" not in row.reason, row.id


def test_the_command_filters_and_keeps_its_keys(capsys, monkeypatch, tmp_path):
    rows = [*shipped().values()]
    monkeypatch.setattr("nqsbook.claims.ledger", lambda results: rows)
    monkeypatch.setattr("nqsbook.reproduce.provenance", lambda store: "")
    assert main(["claims", "--json", "--verdict", "wording disputed", "--out", str(tmp_path)]) == 0
    shown = json.loads(capsys.readouterr().out)
    assert {row["kind"] for row in shown} == {"interpretation"} and len(shown) < len(rows)
    assert [*shown[0]][:7] == [
        "id",
        "source",
        "statement",
        "published",
        "measured",
        "criterion",
        "verdict",
    ]
    assert main(["claims", "--verdict", "maybe"]) == 1


def test_a_misprint_is_not_counted_and_has_its_own_filter():
    rows = [*shipped().values()]
    assert tally(rows).startswith(f"{len(rows) - 1} claims")
    assert "misprint (1)" in html_filter(rows)


def test_a_link_leads_to_the_page_or_to_the_notebook():
    row = shipped()["ring-energy"]
    assert 'href="ising-ring.html#the-paper-s-ring"' in html_table([row], on_page=True)
    assert 'href="ising-ring.ipynb#The-paper&#x27;s-ring"' in html_table([row])


@pytest.mark.parametrize(
    ("value", "verdict"),
    [(0.5, "reproduced"), (1.5, "qualified"), (float("nan"), "not reproduced")],
)
def test_the_finding_decides_the_verdict(value, verdict):
    @claim(id="small", source="Fig. 1", statement="λ is small.", published="0", criterion="λ < 1")
    def small(results):
        return Finding(f"{results['run']}", results["run"] < 1, qualified=results["run"] < 2)

    rows = [small({"run": value})]
    (row,) = json.loads(report(rows, as_json=True))
    assert (row["id"], row["measured"], row["verdict"]) == ("small", str(value), verdict)
    assert report(rows).startswith(verdict.upper())
    assert f"1 {verdict}" in report(rows).splitlines()[-1]


def test_text_in_the_table_stays_text():
    table = html_table([Verdict(*['"><b>λ < 1'] * 6, "qualified")])
    assert "<b>" not in table and table.replace("\xa0", " ").count("&lt;b&gt;λ &lt; 1") == 7


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("9.3e-08 to 2.1e+05.", "9.3×10⁻⁸ to 2.1×10⁵."),
        ("above 1e-10, or 11e-4", "above 10⁻¹⁰, or 11×10⁻⁴"),
        ("at h = 1 and α ≥ 2", "at h\xa0=\xa01 and α\xa0≥\xa02"),
        ("<i>λ < 1e-3", "&lt;i&gt;λ\xa0&lt;\xa010⁻³"),
        ("run2e-3, a 2e-3x, rank-one", "run2e-3, a 2e-3x, rank-one"),
    ],
)
def test_numbers_in_the_table_do_not_break_across_lines(text, shown):
    table = html_table([Verdict("shift-1e-3", *[text] * 5, "qualified")])
    assert table.count(shown) == 5
    assert table.count("shift-1e-3") == 2


def test_values_read_as_prose():
    assert [listed([1]), listed([1, 2]), listed([-1, 0, 1e-8])] == [
        "1",
        "1 and 2",
        "−1, 0 and 1e-08",
    ]
    assert [span([2, -1, 0]), span([1.001, 1.002])] == ["−1 to 2", "1"]
