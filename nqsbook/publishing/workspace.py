"""Finds the book to work on, and builds it or opens it in JupyterLab."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from nqsbook.publishing import PACKAGE

COPY = "nqsbook-chapters"


def book_folder(here: Path) -> Path:
    """Return the book that ``here`` is in, or else a copy of the installed book below ``here``.

    Only missing files are copied, so a reader's edits are never overwritten.
    """
    for folder in [here, *here.parents]:
        config = folder / "_config.yml"
        if config.is_file() and b"nqsbook.publishing" in config.read_bytes():
            return folder
    wheel = PACKAGE / "_source"
    source = wheel if wheel.is_dir() else PACKAGE.parent  # an editable install has no _source
    for path in [*source.glob("book/[!.]*.*"), source / "_toc.yml", source / "_config.yml"]:
        target = here / COPY / path.relative_to(source)
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
    return here / COPY


def build(here: Path, parameters: Mapping[str, Mapping[str, Any]]) -> int:
    """Execute and render the book, with warnings as errors. Return the exit status."""
    # Jupyter Book has no __main__, and its script is not on PATH unless the venv is active.
    jupyter_book = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    return subprocess.call(
        [*jupyter_book, "build", str(book_folder(here)), "-W", "-n", "--keep-going"],
        env=os.environ | {"NQSBOOK_PARAMETERS": yaml.safe_dump(dict(parameters))},
    )


def lab(here: Path, options: Sequence[str]) -> None:
    """Serve the chapters in JupyterLab until it is shut down."""
    from jupyterlab.labapp import LabApp

    # The server reads sys.argv again, whatever launch_instance is given.
    sys.argv = ["jupyter-lab", f"--ServerApp.root_dir={book_folder(here) / 'book'}", *options]
    LabApp.launch_instance()
