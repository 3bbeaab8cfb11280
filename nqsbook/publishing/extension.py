"""The Sphinx extension that executes the chapters and hands Sphinx their pages."""

import os
import re
from pathlib import Path
from typing import Any

import matplotlib.font_manager  # noqa: F401  (builds the font cache, or a chapter would warn of it)
import nbformat
import yaml
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from nqsbook.publishing.execution import execute_chapters
from nqsbook.publishing.pages import page_notebook


def _executed(app: Sphinx) -> Path:
    return Path(app.outdir).parent / "executed"


def _execute(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> set[str]:
    sources = sorted(Path(env.doc2path(name)) for name in env.found_docs)
    chapters = [path for path in sources if path.suffix == ".ipynb"]
    parameters = yaml.safe_load(os.environ.get("NQSBOOK_PARAMETERS", "{}"))
    try:
        execute_chapters(chapters, _executed(app), parameters)
    except (RuntimeError, ValueError) as error:  # Sphinx would bury it under two tracebacks
        raise SystemExit(f"nqsbook: {error}") from None
    return env.found_docs  # read every page again, so that no warning is seen only once


def _read(app: Sphinx, name: str, source: list[str]) -> None:
    path = Path(app.env.doc2path(name))
    if path.suffix == ".ipynb":
        executed = nbformat.read(_executed(app) / path.name, as_version=4)
        url = "../" * name.count("/") + "_figures"
        source[0] = nbformat.writes(page_notebook(executed, Path(app.outdir) / "_figures", url))


def _plain_docstring(app: Sphinx, *details: Any) -> None:
    """Keep formulas such as |ψ|² in a docstring from being read as reStructuredText."""

    def escape(match: re.Match[str]) -> str:
        return rf"\ ``{match[1].strip()}``\ " if match[1] else "\\" + match[0]

    lines = details[-1]
    lines[:] = re.sub(r"`+([^`]+)`+|[|*_\\]", escape, "\n".join(lines)).split("\n")


def _add_static_files(app: Sphinx) -> None:
    app.config.html_static_path.append(str(Path(__file__).parent / "static"))
    app.add_css_file("book.css")
    app.add_js_file("explorer.js", loading_method="defer")


def setup(app: Sphinx) -> dict[str, Any]:
    """Register the hooks."""
    app.connect("builder-inited", _add_static_files)
    app.connect("env-get-outdated", _execute)
    app.connect("source-read", _read)
    app.setup_extension("sphinx.ext.autodoc")
    app.connect("autodoc-process-docstring", _plain_docstring)
    return {"parallel_read_safe": True}
