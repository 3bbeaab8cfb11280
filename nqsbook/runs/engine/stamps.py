"""Digests of the code that a result depends on, which ignore comments, docstrings and layout.

An experiment's *definition* is what its `compute` reaches in `nqsbook.runs` and in its own
module: functions, methods and the values of constants. The *library* is all that lies beneath.
"""

import ast
import dataclasses
import hashlib
import inspect
import json
import textwrap
from collections.abc import Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

PACKAGE = Path(__file__).parents[2]
ABOVE = {"runs", "claims", "figures", "notebook", "explorers", "reproduce", "publishing", "cli"}
ENTRIES = {"compute", "resume", "needs", "__post_init__", "step"}
IGNORED = {"annotation", "returns", "ctx", "kind"}  # Fields of a syntax tree.


def _digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:8]


def _essence(node: Any) -> Any:
    """A syntax tree as lists. Unlike `ast.dump`, it is the same in every version of Python."""
    if isinstance(node, list):
        return [part for part in map(_essence, node) if part]
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return []
    if isinstance(node, ast.Raise):  # The wording of an error changes no result.
        return "raise"
    if isinstance(node, ast.Constant):
        return node.value != "" and repr(node.value)  # Some Pythons pad f-strings with ""
    if not isinstance(node, ast.AST):
        return node
    parts = [(name, _essence(part)) for name, part in ast.iter_fields(node) if name not in IGNORED]
    return [type(node).__name__, *(pair for pair in parts if pair[1])]


@cache
def library() -> str:
    """One digest of every layer beneath the experiments."""
    files = {
        path.relative_to(PACKAGE).with_suffix("").parts: path for path in PACKAGE.rglob("*.py")
    }
    beneath = [files[parts] for parts in sorted(files) if parts[0] not in ABOVE]
    return _digest([_essence(ast.parse(path.read_bytes())) for path in beneath])


@cache
def _read(function: Any) -> tuple[str, set[tuple[str, ...]], set[str]]:
    """A function's digest, the names and pairs `name.attribute` in it, and its attributes."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except OSError, SyntaxError:  # Typed at a prompt, or made by `dataclass`.
        return "", set(), set()
    for node in ast.walk(tree):
        for name in {"annotation", "returns"} & set(node._fields):
            setattr(node, name, None)
    nodes = [*ast.walk(tree)]
    dotted = [node for node in nodes if isinstance(node, ast.Attribute)]
    names: set[tuple[str, ...]] = {(node.id,) for node in nodes if isinstance(node, ast.Name)}
    names |= {(node.value.id, node.attr) for node in dotted if isinstance(node.value, ast.Name)}
    return _digest(_essence(tree)), names, {node.attr for node in dotted}


def _plain(value: Any) -> Any:
    """A constant as JSON data. Functions and other objects count by their names."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, partial):
        return _plain([value.func, value.args, value.keywords])
    if isinstance(value, Mapping):
        return _plain([*value.items()])
    if isinstance(value, tuple | list | range):
        return [*map(_plain, value)]
    if value is None or isinstance(value, int | float | complex | str):
        return repr(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [type(value).__name__, _plain(vars(value))]
    return getattr(value, "__name__", type(value).__name__)


def _kinds(value: Any) -> Iterator[type]:
    """The classes of an experiment, of its settings and of what it needs."""
    if dataclasses.is_dataclass(value):
        yield type(value)
        settings = [getattr(value, field.name) for field in dataclasses.fields(value)]
        yield from _kinds([*settings, *getattr(value, "needs", tuple)()])
    elif isinstance(value, tuple | list):
        for entry in value:
            yield from _kinds(entry)


def definition(run: Any) -> dict[str, str]:
    """The digest of each function and constant in the definition of an experiment, by name."""
    functions, constants = _reach(type(run).__module__, frozenset(_kinds(run)))
    return functions | {
        label: _digest(_plain(space[name])) for label, (space, name) in constants.items()
    }


@cache
def _reach(home: str, kinds: frozenset[type]) -> tuple[dict[str, str], dict[str, Any]]:
    """The digests of the functions that some classes reach, and where their constants are."""

    def is_own(module: str) -> bool:
        topic = module.startswith("nqsbook.runs.") and ".engine" not in module
        return topic or module == home

    functions: dict[str, str] = {}
    constants: dict[str, Any] = {}
    found: set[Any] = set(kinds)
    done: set[Any] = set()
    attributes = set(ENTRIES)

    def follow(space: Mapping[str, Any], name: str) -> None:
        value = inspect.unwrap(space[name]) if callable(space[name]) else space[name]
        if inspect.isfunction(value) or inspect.isclass(value):
            found.add(value)
        elif not inspect.ismodule(value):
            constants[f"{space['__name__'].rpartition('.')[2]}.{name}"] = space, name

    while True:
        for kind in [base for each in filter(inspect.isclass, found) for base in each.__mro__]:
            members = (member for name, member in vars(kind).items() if name in attributes)
            found |= {*filter(inspect.isfunction, (getattr(m, "fget", m) for m in members))}
        new = {f for f in found - done if inspect.isfunction(f) and is_own(f.__module__)}
        if not new:
            return functions, constants
        for function in new:
            digest, names, used = _read(function)
            if digest:
                module = function.__module__.rpartition(".")[2]
                functions[f"{module}.{function.__qualname__}"] = digest
            attributes |= used
            space = function.__globals__
            for first, *rest in (name for name in names if name[0] in space):
                if not rest and first not in function.__code__.co_varnames:
                    follow(space, first)
                elif rest and inspect.ismodule(space[first]) and is_own(space[first].__name__):
                    follow(vars(space[first]), rest[0])
        done |= new


def stamp(run: Any) -> dict[str, Any]:
    """What a new result records of its code."""
    return {"library": library(), "definition": definition(run)}


@cache
def _unstamped() -> dict[str, str]:
    """The definitions that results without a stamp are held to: those of when stamps began."""
    return json.loads((PACKAGE / "data" / "unstamped.json").read_text("utf-8"))


def changes(about: Mapping[str, Any], run: Any) -> list[str]:
    """The functions and constants of a definition that have changed since a result was made."""
    then = about["code"]["definition"] if "code" in about else _unstamped()
    return sorted(name for name, now in definition(run).items() if then.get(name, now) != now)


def is_current(about: Mapping[str, Any], run: Any) -> bool:
    """Whether a result is known to come from the code that is installed, library and all."""
    return about.get("code", {}).get("library") == library() and not changes(about, run)
