"""The chapters as a reader changes them: other parameters, and another Hamiltonian.

A chapter gives its second set of parameters in its metadata, as `nqsbook.other_parameters`.
"""

import ast
import re
import symtable
from pathlib import Path
from urllib.parse import unquote

import nbformat
import numpy as np
import papermill
import pytest
import reference

import nqsbook as nq

BOOK = Path(__file__).parents[1] / "book"
NOTEBOOKS = {path.stem: nbformat.read(path, 4) for path in sorted(BOOK.glob("*.ipynb"))}
OTHER = {
    name: notebook.metadata.nqsbook.other_parameters
    for name, notebook in NOTEBOOKS.items()
    if "other_parameters" in notebook.metadata.get("nqsbook", {})
}
WITHOUT_AN_EXPERIMENT = {"index", "claims", "speed"}
# A flagged estimate gives its unknown error as "± nan", with the reason.
NUMERICAL_FAULT = re.compile(r"(?<![\w\\])(?<!± )(nan|inf)\b|encountered in|No positive values")


def code(name):
    """The syntax trees of a chapter's parameters, and of all its other code."""
    parts = {True: "", False: ""}
    for cell in NOTEBOOKS[name].cells:
        if cell.cell_type == "code":
            parts["parameters" in cell.metadata.get("tags", [])] += cell.source + "\n"
    return ast.parse(parts[True]), ast.parse(parts[False])


def defaults(name):
    return {line.targets[0].id: ast.literal_eval(line.value) for line in code(name)[0].body}


def assigned(node):
    """The names that some code binds at the level of the notebook."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.FunctionDef | ast.Lambda | ast.comprehension):
        for child in ast.iter_child_nodes(node):
            yield from assigned(child)


def test_every_chapter_with_an_experiment_has_other_parameters():
    assert NOTEBOOKS.keys() - OTHER.keys() <= WITHOUT_AN_EXPERIMENT


@pytest.mark.parametrize("name", OTHER)
def test_every_parameter_is_changed_read_and_never_overwritten(name):
    usual, body = defaults(name), code(name)[1]
    assert OTHER[name].keys() == usual.keys()
    assert not [key for key in usual if np.array_equal(usual[key], OTHER[name][key])]
    assert usual.keys() <= {node.id for node in ast.walk(body) if isinstance(node, ast.Name)}
    assert not usual.keys() & set(assigned(body))


@pytest.mark.parametrize("name", OTHER)
def test_later_cells_leave_alone_what_a_slider_reads(name):
    """A slider calls its function after the whole notebook has run."""
    lines = code(name)[1].body
    for k in (k for k, line in enumerate(lines) if ast.unparse(line).startswith("explore(")):
        earlier = symtable.symtable(ast.unparse(lines[:k]), name, "exec").get_children()
        symbols = [symbol for scope in earlier for symbol in scope.get_symbols()]
        read = {symbol.get_name() for symbol in symbols if symbol.is_global()}
        assert not read & {symbol for line in lines[k:] for symbol in assigned(line)}


@pytest.mark.parametrize("name", sorted(OTHER.keys() - WITHOUT_AN_EXPERIMENT))
def test_a_chapter_computes_with_the_package_and_plots_with_pyplot(name):
    source = ast.unparse(code(name)[1])
    assert re.search(r"nq\.(optimize|learn|\w*spectrum\w*|FisherOperator)\(", source)
    assert "plt.subplots(" in source
    assert not re.search(r"\bLive\b", source)


def prose(name):
    return "\n".join(cell.source for cell in NOTEBOOKS[name].cells)


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_link_to_a_section_lands_on_it_in_jupyterlab_too(name):
    """The build checks the site's anchors, which ignore case and punctuation."""
    for target, anchor in re.findall(r"\(([\w-]+)\.ipynb#([^)]+)\)", prose(name)):
        headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
        assert unquote(anchor) in [heading.replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_fall_of_the_spectrum_is_not_called_a_step(name):
    assert not re.findall(r"\bsteps? (?:at|after) (?:index|\$N)|step in the spectrum", prose(name))


def test_the_front_page_answers_and_leads_in_before_its_lists():
    headings = re.findall(r"^## (.*)", prose("index"), re.MULTILINE)
    assert headings[:2] == ["The answer", "Three ways in"]


@pytest.fixture
def execute(tmp_path, monkeypatch):
    """Run a chapter with papermill, and return all the text that it shows."""
    monkeypatch.delenv("NQSBOOK_PAGE", raising=False)

    def run(name, replace=None, until=None, **changes):
        notebook = nbformat.read(BOOK / f"{name}.ipynb", 4)
        sources = [cell.source for cell in notebook.cells]
        if until:
            del notebook.cells[next(k for k, text in enumerate(sources) if until in text) :]
        if replace:
            (cell,) = (cell for cell in notebook.cells if replace[0] in cell.source)
            cell.source = cell.source.replace(*replace)
        executed = papermill.execute_notebook(
            notebook, None, changes, kernel_name="python3", cwd=tmp_path, progress_bar=False
        )
        outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
        text = "\n".join(
            output.get("text") or output.get("data", {}).get("text/markdown", "")
            for output in outputs
        )
        assert not NUMERICAL_FAULT.search(text), text
        return " ".join(text.split())

    return run


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.thorough if name == "symmetry" else pytest.mark.slow)
        for name in OTHER
    ],
)
def test_a_chapter_runs_with_other_parameters(execute, name):
    text = execute(name, **OTHER[name])
    assert "as the package: False" not in text
    for sentence in EXPECTED.get(name, list)():
        assert sentence in text


def ring_errors():
    """The error of each trained state itself, and not a mean over the steps that led to it."""
    given = OTHER["ising-ring"]
    psi = nq.RBM.random(given.sites, given.alpha, seed=given.seed)
    for field in given.fields:
        H = nq.transverse_ising(nq.chain(given.sites), field)
        settings = {"steps": given.steps, "seed": given.seed, "progress": False}
        state = nq.optimize(H, psi, **settings).state
        matrix, vector = nq.sparse_matrix(H).toarray(), reference.vector(state)
        error = 1 - np.vdot(vector, matrix @ vector).real / np.linalg.eigvalsh(matrix)[0]
        yield f"h = {field}: relative energy error {error:.1e}"


def gibbs_samples():
    given = OTHER["gibbs-states"]
    psi = nq.gibbs_state(nq.square(given.side, periodic=False), max(given.betas))
    drawn = nq.sample(psi, nq.Wolff(given.samples), given.seed)
    yield f"hold {len(drawn.spins)} different configurations"


EXPECTED = {
    "ising-ring": ring_errors,
    "gibbs-states": gibbs_samples,
    "rbm-and-vmc": lambda: ["the closest combination of the 2 exact ground states"],
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rate", "sentence"),
    [("rbm-and-vmc", 0.2, "the rate is too high"), ("natural-gradient", 0.5, "lower the rate")],
)
def test_a_rate_that_is_too_high_is_named(execute, name, rate, sentence):
    assert sentence in execute(name, rate=rate)


@pytest.mark.slow
def test_your_own_model_follows_a_hamiltonian_in_other_units_that_leaves_the_sector(execute):
    usual = "nq.xxz(ring) + j2 * nq.xxz(second)"
    edited = f'5 * ({usual} + nq.PauliSum(sites, [(0.5, "X", i) for i in range(sites)]))'
    settings = {"sites": 6, "couplings": [0.2]}
    text = execute("your-own-model", (usual, edited), "## Through the transition", **settings)

    ring = nq.chain(6)
    field = nq.PauliSum(6, [(0.5, "X", i) for i in range(6)])
    H = 5 * (nq.xxz(ring) + 0.2 * nq.xxz(ring.neighbours(2)) + field)
    assert f"exact: {np.linalg.eigvalsh(nq.sparse_matrix(H).toarray())[0]:.6f}" in text
    assert "every state is close to the ground state" in text
    assert "in no sector, and the dotted line is at its $K = 21$" in text


@pytest.mark.parametrize(
    "name, phrase, explanation",
    [
        ("ising-ring", "free fermions", "Jordan–Wigner"),
        ("xxz", "Bethe ansatz", "plane waves"),
        ("xxz", "within a distance of", "top 500"),
    ],
)
def test_a_phrase_is_explained_where_it_first_appears(name, phrase, explanation):
    text = "\n\n".join(cell.source for cell in NOTEBOOKS[name].cells)
    assert explanation in next(part for part in text.split("\n\n") if phrase in part)
