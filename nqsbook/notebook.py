"""What chapters write with: prose that holds computed numbers, tables and captioned figures.

Each shows itself in JupyterLab and becomes an ordinary part of the rendered page.
"""

import base64
import html
import inspect
import io
from collections.abc import Iterable, Sequence

from IPython.display import display
from matplotlib.figure import Figure

PAGE_KEY = "nqsbook"  # output metadata under this key tells the page what an output is


def say(text: str) -> None:
    """Show Markdown, usually an f-string, as a paragraph of the chapter."""
    display({"text/markdown": inspect.cleandoc(text)}, raw=True)


def sci(value: float, digits: int = 2) -> str:
    r"""Return a number as inline maths: ``sci(0.00031)`` is ``$3.1\times10^{-4}$``."""
    if value == 0:
        return "0"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return rf"${mantissa}\times10^{{{int(exponent)}}}$"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Show a table. Cells are Markdown; floats get four significant figures."""
    lines = [header, ["---"] * len(header), *rows]
    if any(len(line) != len(header) for line in lines):
        raise ValueError(f"every row needs {len(header)} cells, one for each heading")
    say("\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines))


def _cell(value: object) -> str:
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    pieces = " ".join(text.split()).split("$")
    # A bar would end the cell, and is escaped differently inside and outside maths.
    return "$".join(
        piece.replace("|", r"\vert " if index % 2 else r"\|") for index, piece in enumerate(pieces)
    )


def show(figure: Figure, caption: str, alt: str) -> None:
    """Show a figure with a Markdown caption, and ``alt`` for readers who cannot see it."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=figure.dpi)
    image = base64.b64encode(buffer.getvalue()).decode()
    display(
        {"text/html": image_tag(f"data:image/png;base64,{image}", alt)},
        metadata={PAGE_KEY: "figure"},
        raw=True,
    )
    show_caption(caption)


def show_caption(caption: str) -> None:
    """Show the caption of the figure or explorer just displayed."""
    display({"text/markdown": " ".join(caption.split())}, metadata={PAGE_KEY: "caption"}, raw=True)


def image_tag(source: str, alt: str) -> str:
    """Return the HTML for an image that fits the text column."""
    alt = html.escape(" ".join(alt.split()))
    return f'<img src="{source}" alt="{alt}" style="width: 100%; max-width: 760px">'
