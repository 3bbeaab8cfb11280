"""Sliders, and the images that a drawing function makes for their values."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from nqsbook.figures.images import data_url
from nqsbook.figures.style import adopt

Drawing = Figure | Iterator[Figure | str]


class Slider:
    """A named choice among values, for `explore`.

    Args:
        label: The text beside it.
        values: Two or more, in the order of its stops.
        start: The value at which it starts. By default the first.
    """

    def __init__(self, label: str, values: Iterable[Any], start: Any = None) -> None:
        self.label = label
        self.values = tuple(values)
        if len(self.values) < 2:
            raise ValueError(f"slider {label!r} needs at least two values")
        self.texts = [_text(value) for value in self.values]
        # Compared as shown, so that 0.6 finds the 0.6000000000000001 of np.linspace.
        if start is not None and _text(start) not in self.texts:
            raise ValueError(f"slider {label!r} cannot start at {start}: choose from {self.texts}")
        self.start = 0 if start is None else self.texts.index(_text(start))

    def nearest(self, text: str) -> int | None:
        """Return the position that is closest to a typed value, or None if it means nothing.

        Args:
            text: One of the values as it is shown, or any number.
        """
        if text in self.texts:
            return self.texts.index(text)
        try:
            typed = float(text.replace("\N{MINUS SIGN}", "-"))
            gaps = [abs(float(value) - typed) for value in self.values]
        except TypeError, ValueError:
            return None
        return gaps.index(min(gaps)) if math.isfinite(typed) else None


def _text(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def arguments(sliders: Mapping[str, Slider], positions: Iterable[int]) -> dict[str, Any]:
    """Return the drawing function's keywords for the sliders' positions."""
    return {name: slider.values[at] for (name, slider), at in zip(sliders.items(), positions)}


def describe(alt: str, sliders: Mapping[str, Slider], positions: Iterable[int]) -> str:
    """Return the alt text of one frame."""
    values = (f"{s.label} = {s.texts[at]}" for s, at in zip(sliders.values(), positions))
    return f"{' '.join(alt.split())} Shown: {', '.join(values)}."


def updates(drawing: Drawing) -> Iterator[Figure | str]:
    """Return the figures and progress reports of a drawing, whether it is still or animated."""
    for update in [drawing] if isinstance(drawing, Figure) else drawing:
        yield update if isinstance(update, str) else adopt(update)


def last_figure(drawing: Drawing) -> Figure:
    """Run a drawing to its end, and return the figure that it leaves."""
    figures = (update for update in updates(drawing) if isinstance(update, Figure))
    return deque(figures, maxlen=1).pop()


class Camera:
    """Turns figures into images, with every panel held where the first figure had it."""

    def __init__(self) -> None:
        self.boxes: list[Bbox] = []

    def capture(self, figure: Figure) -> str:
        """Return the figure as a data URL."""
        if not self.boxes:
            figure.draw_without_rendering()
            self.boxes = [ax.get_position(original=True) for ax in figure.axes]
            self.size = figure.get_figwidth(), figure.get_figheight()
        figure.set_layout_engine(None)  # laying out costs as much as drawing
        figure.set_size_inches(self.size)
        for ax, box in zip(figure.axes, self.boxes, strict=True):
            ax.set_position(box)
        return data_url(figure)
