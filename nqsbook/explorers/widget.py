"""Explorers in JupyterLab: sliders that call the drawing function as they move."""

import asyncio
import html
import signal
import time
import weakref
from collections.abc import Callable, Iterator, Mapping

import ipywidgets

from nqsbook.explorers.frames import Camera, Drawing, Slider, arguments, describe, updates
from nqsbook.figures.images import image_tag

PAUSE = 0.03  # seconds left for the kernel to hear of newer requests
PATIENCE = 0.2  # seconds of work between two reports of progress
STOPPED = "Stopped. Move a slider to start again."
STALE = "nqsbook-stale"  # the class of a figure that the sliders have left behind
STYLE = f"<style>.{STALE} img {{ opacity: 0.3; transition: opacity 0.1s 0.3s }}</style>"
EXPLORERS: weakref.WeakSet[LiveExplorer] = weakref.WeakSet()


class Control(ipywidgets.HBox):
    """A slider, and a box that shows its value and takes a typed one."""

    def __init__(self, slider: Slider) -> None:
        self.slider = slider
        self.handle = ipywidgets.SelectionSlider(
            options=list(zip(slider.texts, range(len(slider.texts)))),
            value=slider.start,
            description=slider.label,
            readout=False,  # its own can be typed in, to no effect
            layout={"width": "min(100%, 28em)"},
        )
        self.readout = ipywidgets.Text(
            self.handle.label, continuous_update=False, layout={"width": "6em"}
        )
        super().__init__([self.handle, self.readout])
        self.handle.observe(self._show, names="index")
        self.readout.observe(self._typed, names="value")

    def _show(self, change: object = None) -> None:
        self.readout.value = self.slider.texts[self.handle.index]

    def _typed(self, change: object) -> None:
        if (position := self.slider.nearest(self.readout.value)) is not None:
            self.handle.index = position
        self._show()


class LiveExplorer(ipywidgets.VBox):
    """Sliders above a figure. Only the newest position is drawn; older requests are dropped."""

    def __init__(
        self, draw: Callable[..., Drawing], sliders: Mapping[str, Slider], alt: str
    ) -> None:
        self.draw, self.sliders, self.alt = draw, sliders, alt
        self.camera = Camera()
        self.controls = [Control(slider) for slider in sliders.values()]
        self.picture, self.status = ipywidgets.HTML(), ipywidgets.Label()
        self.stop = ipywidgets.Button(description="Stop", disabled=True, layout={"width": "5em"})
        self.requests = 0
        self.loop = asyncio.get_running_loop()
        progress = ipywidgets.HBox([self.stop, self.status, ipywidgets.HTML(STYLE)])
        super().__init__([*self.controls, progress, self.picture])
        self.stop.on_click(self.halt)
        for control in self.controls:
            control.handle.observe(self._moved, names="index")
        EXPLORERS.add(self)

    def start(self) -> None:
        """Draw the starting position within the cell, where an error or an interrupt belongs."""
        try:
            for _ in self._work(self.requests):
                pass
        finally:
            self.halt()

    def halt(self, button: object = None) -> None:
        """Drop the work in hand, if there is any."""
        if not self.stop.disabled:
            self.requests += 1
            self._report(STOPPED, busy=False)

    def _work(self, request: int) -> Iterator[None]:
        """Show what `draw` makes until a newer request comes. Yield when it is time to listen."""
        positions = [control.handle.index for control in self.controls]
        alt = describe(self.alt, self.sliders, positions)
        self.picture.add_class(STALE)
        self._report(progress := "Working…", busy=True)
        due = time.monotonic() + PATIENCE
        for update in updates(self.draw(**arguments(self.sliders, positions))):
            if request != self.requests:
                return
            if isinstance(update, str):
                progress = update
                if time.monotonic() < due:
                    continue
            else:
                self._paint(image_tag(self.camera.capture(update), alt))
            self.status.value = progress
            yield
            if request != self.requests:
                return
            due = time.monotonic() + PATIENCE
        self._report("", busy=False)

    def _paint(self, picture: str) -> None:
        self.picture.value = picture
        self.picture.remove_class(STALE)

    def _report(self, text: str, *, busy: bool) -> None:
        self.status.value, self.stop.disabled = text, not busy

    def _moved(self, change: object) -> None:
        self.requests += 1
        # Widget messages may arrive on another thread; draw where cells run, never beside them.
        asyncio.run_coroutine_threadsafe(self._redraw(self.requests), self.loop)

    async def _redraw(self, request: int) -> None:
        await asyncio.sleep(PAUSE)
        if request != self.requests:
            return
        if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # a kernel between cells
            signal.signal(signal.SIGINT, _interrupt)
        try:
            for _ in self._work(request):
                await asyncio.sleep(PAUSE)
        except Exception as error:  # a task has no cell to raise in
            self._paint(f'<pre role="alert">{html.escape(repr(error))}</pre>')
            self._report("", busy=False)


def _interrupt(*details: object) -> None:
    """Let Jupyter's own Stop button halt every explorer."""
    for explorer in EXPLORERS:
        asyncio.get_running_loop().call_soon_threadsafe(explorer.halt)
