"""What chapters write with: prose that holds computed numbers, tables and captioned figures.

Each shows itself in a notebook and becomes an ordinary part of the rendered page. In a script,
text is printed and figures are saved as files.
"""

import inspect
import itertools
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from IPython import get_ipython
from IPython.display import display
from matplotlib.figure import Figure

from nqsbook.figures.images import data_url, image_tag, picture_tag
from nqsbook.figures.narrow import narrow
from nqsbook.figures.style import adopt

__all__ = ["say", "sci", "show", "table"]

PAGE_KEY = "nqsbook"  # output metadata under this key tells the page what an output is


def say(text: str) -> None:
    """Show a paragraph of the chapter.

    Args:
        text: Markdown, usually an f-string. Its common indentation is removed.
    """
    _markdown(inspect.cleandoc(text).rstrip())


def sci(value: float, digits: int = 2) -> str:
    r"""Return a number as inline maths: `sci(0.00031)` is `$3.1\times10^{-4}$`.

    One from 0.1 to 100 needs no power of ten.

    Args:
        value: The number.
        digits: How many significant figures to keep.
    """
    mantissa, _, exponent = f"{value:.{digits - 1}e}".partition("e")
    if value == 0 or not exponent:  # inf and nan have none
        return f"{value + 0:g}"  # and no −0
    if abs(int(exponent)) <= 1:
        return f"${float(mantissa) * 10 ** int(exponent):.{max(digits - 1 - int(exponent), 0)}f}$"
    return rf"${mantissa}\times10^{{{int(exponent)}}}$"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Show a table.

    Args:
        header: The heading of each column.
        rows: The cells, row by row. Text is Markdown, and floats get four significant figures.
    """
    lines = [[*map(_cell, line)] for line in [header, ["---"] * len(header), *rows]]
    if any(len(line) != len(header) for line in lines):
        raise ValueError(f"every row needs {len(header)} cells, one for each heading")
    widths = [max(map(len, column)) for column in zip(*lines)]  # so that a script's lines up
    padded = (map(str.ljust, line, widths, strict=True) for line in lines)
    say("\n".join("| " + " | ".join(cells) + " |" for cells in padded))


def _cell(value: object) -> str:
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    text = re.sub(r"^-(?=\d)", "\N{MINUS SIGN}", text)
    pieces = " ".join(text.split()).split("$")
    # A bar would end the cell, and is escaped differently inside and outside maths.
    return "$".join(
        piece.replace("|", r"\vert " if index % 2 else r"\|") for index, piece in enumerate(pieces)
    )


def show(figure: Figure, caption: str, alt: str) -> None:
    """Show a figure with its caption. A script saves it as the first free `figure-N.png`.

    Args:
        figure: Any matplotlib figure. One from pyplot is closed, so that it appears only once.
        caption: Markdown to stand below it.
        alt: What it shows, for readers who cannot see it.
    """
    figure = adopt(figure)
    if on_page():
        show_figure(picture_tag(narrow=data_url(narrow(figure)), wide=data_url(figure), alt=alt))
    elif in_notebook():
        show_figure(image_tag(data_url(figure), alt))
    else:
        paths = (Path(f"figure-{number}.png") for number in itertools.count(1))
        path = next(path for path in paths if not path.exists())
        figure.savefig(path, dpi=figure.dpi)
        print(f"Saved {path}.")
    show_caption(caption)


def on_page() -> bool:
    """Whether the chapter is being executed for the rendered book, and not by a reader."""
    return bool(os.environ.get("NQSBOOK_PAGE"))


def in_notebook() -> bool:
    """Whether outputs go to a notebook, and not to a terminal."""
    return hasattr(get_ipython(), "kernel")


def show_figure(html: str) -> None:
    """Show the HTML of a figure or explorer, whose caption must follow."""
    display({"text/html": html}, metadata={PAGE_KEY: "figure"}, raw=True)


def show_caption(caption: str) -> None:
    """Show the caption of the figure or explorer just displayed."""
    _markdown(" ".join(caption.split()), **{PAGE_KEY: "caption"})


def _markdown(text: str, **metadata: str) -> None:
    if in_notebook():
        display({"text/markdown": text}, metadata=metadata, raw=True)
    else:
        print(text, end="\n\n")
