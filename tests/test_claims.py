"""The ledger is well formed, and no verdict is beyond the reach of the data."""

import json
import runpy
from pathlib import Path

import pytest

from nqsbook.claims import Finding, Verdict, all_claims, claim, report
from nqsbook.claims.page import html_table
from nqsbook.runs import Result, Store

CLAIMS = all_claims()
WRONG = {
    name: change
    for path in sorted(Path(__file__).with_name("wrong_data").glob("*.py"))
    for name, change in runpy.run_path(str(path))["WRONG"].items()
}


class Tampered:
    """The shipped results, seen through a function that makes them wrong."""

    def __init__(self, change):
        self.change = change

    def __getitem__(self, run):
        return Result(self.change(Store.shipped(), run), {})


@pytest.mark.parametrize("entry", CLAIMS, ids=lambda entry: entry.id)
def test_verdict_flips_on_wrong_data(entry):
    assert entry.id in WRONG, "add wrong data for this claim to tests/wrong_data"
    true, wrong = entry(Store.shipped()), entry(Tampered(WRONG[entry.id]))
    assert wrong.verdict != true.verdict, (true.measured, wrong.measured)


def test_every_claim_is_complete_and_has_its_own_id():
    assert len({entry.id for entry in CLAIMS}) == len(CLAIMS) >= 25
    for entry in CLAIMS:
        assert all([entry.id, entry.source, entry.statement, entry.published, entry.criterion])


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
    assert "<b>" not in table and table.count("&lt;b&gt;λ &lt; 1") == 7
