"""The newcomer's page is true: its examples run, and imports follow its table of layers."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "book" / "contributing.md").read_text("utf-8")


def test_the_examples_and_their_assertions_run():
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", PAGE, re.S)), names)
    assert 0 < names["sampled"].error < 0.1


def imported_modules(path):
    """The top-level modules of the package that a file imports from."""
    package = ".".join(path.relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            if source.startswith("nqsbook"):
                yield from (f"{source}.{alias.name}".split(".")[1] for alias in node.names)


def test_every_module_has_a_layer_and_imports_run_one_way():
    rows = PAGE.partition("| Layer |")[2].partition("\n\n")[0].splitlines()[2:]
    layer = {name: k for k, row in enumerate(rows) for name in re.findall(r"`(\w+)/?`", row)}
    files = {
        path: path.relative_to(ROOT).with_suffix("").parts[1]
        for path in (ROOT / "nqsbook").rglob("*.py")
        if path != ROOT / "nqsbook" / "__init__.py"
    }
    assert set(files.values()) == set(layer), "update the table in book/contributing.md"
    upward = [
        (path.name, name)
        for path, module in files.items()
        for name in imported_modules(path)
        if layer.get(name, 0) > layer[module]
    ]
    assert upward == []
