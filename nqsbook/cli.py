"""The `nqsbook` command. Each subcommand imports what it needs, so the others start quickly."""

import argparse
import ast
import io
import sys
from collections.abc import Sequence
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from nqsbook.runs.engine.store import DEFAULT_OUT, Store, own_folder


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand and return the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows would write files in its code page
    parser = _parser()
    arguments, extra = parser.parse_known_args(argv)
    if extra and arguments.run is not _lab:
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    arguments.extra = extra
    try:
        return arguments.run(arguments) or 0
    except (OSError, RuntimeError, ValueError) as error:
        print(f"nqsbook: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("nqsbook: interrupted; the same command continues from here", file=sys.stderr)
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="nqsbook", description="Geometry of learning neural quantum states, reproduced."
    )
    parser.add_argument("--version", action="version", version=version("nqsbook"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Any) -> Any:
        subparser = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        subparser.set_defaults(run=run)
        return subparser.add_argument

    option = command("build", _build)
    option(
        "-p",
        "--parameter",
        action="append",
        default=[],
        type=_setting,
        metavar="CHAPTER.NAME=VALUE",
        help="set a chapter's parameter, such as rbm-and-vmc.field=0.5; may be repeated",
    )
    command("lab", _lab)

    option = command("reproduce", _reproduce)
    option(
        "targets",
        nargs="*",
        metavar="TARGET",
        help="such as fig2; by default all but the ensembles",
    )
    option("--list", action="store_true", help="list the targets and their cost, and stop")
    option("--fresh", action="store_true", help="compute from nothing, ignoring stored results")
    option("--seed", type=int, default=0, metavar="K", help="use other random numbers")
    option("--out", default=DEFAULT_OUT, metavar="DIR", help="where to write (%(default)s)")
    option("--workers", type=int, metavar="N", help="runs at once; one a core by default")
    option("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    option("--ship", action="store_true", help="store the results in the package itself")

    option = command("claims", _claims)
    option("--verdict", metavar="TEXT", help='only such rows: "undecided", "wording disputed", …')
    option("--json", action="store_true", help="print a JSON list")
    option("--out", default=DEFAULT_OUT, metavar="DIR", help="where reproduce wrote (%(default)s)")
    return parser


def _setting(text: str) -> tuple[str, str, Any]:
    target, equals, value = text.partition("=")
    chapter, dot, name = target.strip().rpartition(".")
    if not (equals and dot):
        raise argparse.ArgumentTypeError(f"expected CHAPTER.NAME=VALUE, not {text!r}")
    try:
        return chapter, name, ast.literal_eval(value.strip())
    except SyntaxError, ValueError:
        return chapter, name, value


def _workspace() -> Any:
    if not all(map(find_spec, ("jupyter_book", "jupyterlab", "papermill"))):
        raise RuntimeError(
            'this needs the "book" extra: pip install ".[book]" in a clone, or use the line '
            "on the book's front page"
        )
    from nqsbook.publishing import workspace

    return workspace


def _build(arguments: argparse.Namespace) -> int:
    """Execute the chapters and render the book."""
    parameters: dict[str, dict[str, Any]] = {}
    for chapter, name, value in arguments.parameter:
        parameters.setdefault(chapter, {})[name] = value
    return _workspace().build(Path.cwd(), parameters)


def _lab(arguments: argparse.Namespace) -> None:
    """Open the chapters in JupyterLab, which receives any further options."""
    _workspace().lab(Path.cwd(), arguments.extra)


def _reproduce(arguments: argparse.Namespace) -> None:
    """Compute figures at the size of the paper, and write them as images and CSV."""
    from nqsbook.reproduce import listing, reproduce

    if arguments.list:
        print(listing(Store(own_folder(arguments.out))))
        return
    names = "fresh", "out", "workers", "scheduler", "ship", "seed"
    options = {name: getattr(arguments, name) for name in names}
    for path in reproduce(arguments.targets, **options):
        print(path)


def _claims(arguments: argparse.Namespace) -> None:
    """Give a verdict on every claim of the paper and the slides."""
    from nqsbook.claims import ledger, report
    from nqsbook.claims.framework import FILTERS
    from nqsbook.reproduce import provenance
    from nqsbook.runs.engine.seeds import Repeated

    if arguments.verdict not in (None, *FILTERS):
        raise ValueError(f"--verdict must be one of: {', '.join(FILTERS)}.")
    results = Repeated.latest(Store(own_folder(arguments.out)))
    rows = [row for row in ledger(results) if arguments.verdict in (None, *row.filters)]
    print(report(rows, as_json=arguments.json))
    seed = f" Your runs with --seed {results.seed} are judged too." if results.seed else ""
    print(provenance(results.store) + seed, file=sys.stderr)
