"""The benchmark's results, as a figure and as text."""

import json
from importlib.resources import files
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from nqsbook.figures import style


def benchmarks() -> dict[str, Any]:
    """What `python -m benchmarks --save` last measured: `rows`, each with its `hardware`."""
    return json.loads((files("nqsbook") / "data" / "benchmarks.json").read_text("utf-8"))


def ratios(rows: list[dict[str, Any]]) -> Figure:
    """How many times faster than its peer each row is, beside its target.

    Args:
        rows: Those of `benchmarks` that have a `ratio`.
    """
    figure, ax = style.panels(height=1.0 + 0.24 * len(rows))
    places = range(len(rows))
    ax.plot([row["ratio"] for row in rows], places, "o", color=style.BLUE, label="measured")
    targets = [row["target"] for row in rows]
    ax.plot(targets, places, "|", color=style.RED, markersize=11, mew=2, label="target")
    ax.set_yticks(places, [title(row) for row in rows], fontsize=8)
    ax.set(xscale="log", xlabel="peer's time / ours", ylim=(len(rows) - 0.4, -0.6))
    ax.xaxis.set_major_formatter("{x:g}×")
    style.legend(ax, below=True)
    return figure


def duration(seconds: float) -> str:
    """A time to three figures, in the unit that suits it.

    Args:
        seconds: The time.
    """
    return EngFormatter("s", sep="\N{NO-BREAK SPACE}")(float(f"{seconds:.3g}"))


def notes(side: dict[str, Any]) -> str:
    """The accuracy, peak memory and set-up of one side of a row.

    Args:
        side: A row's `ours` or `peer`.
    """
    memory = f"{side['megabytes']:.0f} MB"
    return "; ".join(filter(None, [side.get("check"), memory, side.get("setup")]))


def title(row: dict[str, Any]) -> str:
    """A row's title, with † if the solver was not tuned on its state.

    Args:
        row: One of `benchmarks` that has a `ratio`.
    """
    return row["title"] + " †" * row["untuned"]


def processor(row: dict[str, Any]) -> str:
    """LLVM's name for the processor on which a row was measured.

    Args:
        row: One of `benchmarks`.
    """
    return row["hardware"].partition("(")[2].partition(")")[0]


def machines(rows: dict[str, dict[str, Any]]) -> str:
    """The machines and versions behind the rows, in words.

    Args:
        rows: All those of `benchmarks`, by name.
    """
    form = "{hardware}, with NetKet {netket}, JAX {jax} and numba {numba}"
    found = (form.format(hardware=row["hardware"], **row["versions"]) for row in rows.values())
    return "; and ".join(dict.fromkeys(found))


def methods(rows: dict[str, dict[str, Any]]) -> str:
    """A Markdown list of what the peer was given to try, each with the rows that it holds for.

    Args:
        rows: All those of `benchmarks`, by name.
    """
    names: dict[str, list[str]] = {}
    for row in rows.values():
        if row.get("method"):
            names.setdefault(row["method"], []).append(row["title"])
    return "\n".join(f"- {_some(titles)}: {method}" for method, titles in names.items())


def _some(titles: list[str]) -> str:
    return f"*{titles[0]}*" + (f", and {len(titles) - 1} more like it" if titles[1:] else "")
