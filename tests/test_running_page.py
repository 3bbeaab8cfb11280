"""The examples on the manual's page about long runs work as printed."""

import csv
import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[1] / "book" / "running.md"


@pytest.mark.slow
def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.S):
        exec(example, names)
    assert len(list(csv.DictReader(Path("energy.csv").read_text().splitlines()))) == 6
    assert len(names["spectrum"]) == 2464
