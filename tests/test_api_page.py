"""The reference pages: what they list, how docstrings are set, and what links to them."""

import doctest
import inspect
import re
from pathlib import Path
from typing import Protocol

import numpy as np
import pytest
from docutils.core import publish_doctree
from matplotlib.figure import Figure
from pybtex.database import parse_file

import nqsbook as nq
from nqsbook.publishing import api
from nqsbook.publishing.docstrings import markup
from nqsbook.publishing.links import entry_for

BOOK = Path(__file__).parents[1] / "book"
PAGE = (BOOK / "api.md").read_text("utf-8")


def undocumented(function):
    """The arguments that have no line of their own in the docstring."""
    # A subclass's entry links to that of its base.
    text = "".join(each.__doc__ or "" for each in getattr(function, "__mro__", [function]))
    described = re.findall(r"^ +\**(\w+(?:, \w+)*)(?: \(.*\))?:", text, re.M)
    known = {"self", "cls", *", ".join(described).split(", ")}
    names = inspect.signature(function).parameters
    return [name for name in names if name not in known and not name.startswith("_")]


def with_methods(name, value):
    if not (inspect.isclass(value) and {BaseException, Protocol, Figure} & {*value.__mro__}):
        yield name, value  # those take the arguments of their base, or none
    for key in vars(value) if inspect.isclass(value) else ():
        method = getattr(value, key, None)
        ours = callable(method) and getattr(method, "__module__", "").startswith("nqsbook")
        if ours and method.__doc__ and not key.startswith("_"):
            yield f"{name}.{key}", method


def misses():
    for entry in api.public(PAGE):
        if callable(entry.value):
            for name, value in with_methods(entry.name, entry.value):
                if missing := undocumented(value) if value.__doc__ else ["no docstring"]:
                    yield f"{value.__module__}.{name}: {', '.join(missing)}"


def test_every_public_function_describes_each_of_its_arguments():
    assert list(misses()) == []


EXAMPLES = {
    name: value.__doc__
    for entry in api.public(PAGE)
    if entry.module == "nqsbook" and callable(entry.value)  # others may write to the reader's store
    for name, value in with_methods(entry.name, entry.value)
    if ">>>" in (value.__doc__ or "")
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"np": np, "nq": nq, **vars(nq)}
    example = doctest.DocTestParser().get_doctest(EXAMPLES[name], names, name, None, 0)
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0


def test_the_check_on_arguments_notices_one_that_is_left_out():
    def solve(rate, shift, *, seed, **options):
        """Solve, with a shift: any.

        Args:
            rate: The rate.
            **options: The rest.
        """

    assert undocumented(solve) == ["shift", "seed"]


def test_every_export_and_every_name_that_a_page_uses_has_one_entry(tmp_path):
    (page := tmp_path / "page.md").write_text(
        "See `nqsbook.limits.MEMORY_LIMIT`.\n\n```python\n"
        "from nqsbook.runs import paper as p\n"
        "from nqsbook.spins import all_spins\n"
        "from nqsbook.operators.lattice import chain\n"
        "print(p.SITES)\n```\n"
    )
    text = api.entries_markdown(PAGE, [page])
    listed = re.findall(r"^\.\. (?:autoclass|autofunction|py:data):: (\S+)", text, re.MULTILINE)
    assert {f"nqsbook.{name}" for name in nq.__all__} <= set(listed)
    assert {"MEMORY_LIMIT", "SITES", "nqsbook.spins.all_spins"} <= set(listed)
    assert [name for name in listed if name.endswith(".chain")] == ["nqsbook.chain"]


def test_a_docstring_keeps_its_formulas_and_lists_its_arguments():
    text = markup(
        "Weigh by |ψ|², Σ_i Z_{i+1}, ∏_edges 2^N and `O*`.\n\n"
        "Args:\n    log_x: Such as a*b or x_ ≥ 0.\n    **options: The rest.\n\n"
        "Returns:\n    Two things: these\n    and those.\n\n"
        "Example:\n    >>> abs(x_) ** 2\n    4"
    )
    prose, _, example = text.partition(".. rubric")
    shown = " ".join(publish_doctree(prose, settings_overrides={"halt_level": 2}).astext().split())
    assert shown == (
        "Weigh by |ψ|², Σi Zi+1, ∏edges 2N and O*. param log_x Such as a*b or x_ ≥ 0. "
        "param **options The rest. Returns Two things: these and those."
    )
    assert "pycon\n\n   >>> abs(x_) ** 2\n   4" in example


ENTRIES = ["save", "rank", "Run", "Run.to_csv", "State.in_sector", "RBM.in_sector", "Wolff.draw"]
ENTRIES += ["FisherOperator.mean", "runs.Store", "runs.paper.ring", "runs.a.exact", "runs.b.exact"]


@pytest.mark.parametrize(
    ("text", "entry"),
    [
        ("nq.save(path, psi)", "save"),
        ("rank", "rank"),
        ("Store()", "runs.Store"),
        ("paper.ring(1.0)", "runs.paper.ring"),
        ("psi.in_sector(0)", "State.in_sector"),
        ("run.to_csv", "Run.to_csv"),
        ("run.energy", "Run"),
        *((text, None) for text in ["np.save", "np.mean", "ring", "draw(h)", "exact()", "run.py"]),
    ],
)
def test_a_name_links_only_to_the_entry_that_it_means(text, entry):
    assert entry_for(text, [f"nqsbook.{name}" for name in ENTRIES]) == (
        entry and f"nqsbook.{entry}"
    )


def test_jupyterlab_shows_every_reference_and_no_directive():
    listed = (BOOK / "bibliography.md").read_text("utf-8")
    for entry in parse_file(BOOK / "references.bib").entries.values():
        assert re.sub("[{}]", "", entry.fields["title"]) in listed
    assert [page.name for page in BOOK.glob("*.md") if "```{" in page.read_text("utf-8")] == []
