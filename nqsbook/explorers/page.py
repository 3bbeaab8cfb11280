"""Explorers on the rendered page: every frame drawn in advance, behind plain HTML sliders."""

import html
import itertools
import json
import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence

from matplotlib.figure import Figure

from nqsbook.explorers.frames import Camera, Drawing, Slider, arguments, describe, figures
from nqsbook.notebook import image_tag

MAX_FRAMES = 200


def slider_html(draw: Callable[..., Drawing], sliders: Mapping[str, Slider], alt: str) -> str:
    """Return the HTML that ``explorer.js`` brings to life. The last slider varies fastest."""
    counts = [len(slider.values) for slider in sliders.values()]
    if math.prod(counts) > MAX_FRAMES:
        raise ValueError(
            f"these sliders need {math.prod(counts)} frames and a page holds {MAX_FRAMES}: "
            "use fewer values, or live_only=True"
        )
    start = tuple(slider.start for slider in sliders.values())
    first, camera = _final_figure(draw, sliders, start), Camera()
    shown = image_tag(camera.capture(first), describe(alt, sliders, start))
    frames = []
    for positions in itertools.product(*map(range, counts)):
        figure = first if positions == start else _final_figure(draw, sliders, positions)
        if _limits(figure) != _limits(first):
            raise ValueError(
                f"the axes move at {arguments(sliders, positions)}: set every panel's limits"
            )
        frames.append({"src": camera.capture(figure), "alt": describe(alt, sliders, positions)})
    controls = "".join(map(_control, sliders.values()))
    return f'<div class="explorer" data-frames="{_attribute(frames)}">{controls}{shown}</div>'


def still_html(draw: Callable[..., Drawing], sliders: Mapping[str, Slider], alt: str) -> str:
    """Return the starting frame alone, with a note on where the sliders are."""
    start = [slider.start for slider in sliders.values()]
    image = Camera().capture(_final_figure(draw, sliders, start))
    labels = html.escape(", ".join(slider.label for slider in sliders.values()))
    return (
        f'<p class="live-note">This figure is computed as you drag ({labels}). '
        "Run <code>nqsbook lab</code> to get its sliders.</p>"
    ) + image_tag(image, describe(alt, sliders, start))


def _final_figure(
    draw: Callable[..., Drawing], sliders: Mapping[str, Slider], positions: Sequence[int]
) -> Figure:
    return deque(figures(draw(**arguments(sliders, positions))), maxlen=1).pop()


def _limits(figure: Figure) -> list[tuple[float, ...]]:
    return [(*ax.get_xlim(), *ax.get_ylim()) for ax in figure.axes]


def _control(slider: Slider) -> str:
    label = html.escape(slider.label)
    return (
        f'<label><span>{label}</span><input type="range" aria-label="{label}" min="0" '
        f'max="{len(slider.values) - 1}" value="{slider.start}" '
        f'data-texts="{_attribute(slider.texts)}">'
        f"<output>{html.escape(slider.texts[slider.start])}</output></label>"
    )


def _attribute(value: object) -> str:
    return html.escape(json.dumps(value))
