"""`%gpuinfo --watch`: one widget, which a thread keeps up to date while other cells run."""

from __future__ import annotations

import threading
import time
from contextlib import closing
from typing import TYPE_CHECKING, ClassVar

import ipywidgets as widgets
from IPython.display import display

from jupyter_gpuws.render.document import Document, Line
from jupyter_gpuws.render.html import to_html
from jupyter_gpuws.render.text import to_text
from jupyter_gpuws.subjects.gpus import watch

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

# Jupyter counts each update as activity, so a forgotten widget would keep a paid server alive.
PAUSE_AFTER_SECONDS = 600.0

_STOPPED = "Stopped."
_PAUSED = "Paused, because no cell has run for ten minutes. The next one resumes it."


class Watcher:
    """A kernel has one at a time: a new one stops the last."""

    _current: ClassVar[Watcher | None] = None

    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell
        self._document: Document = []
        self._drawing = threading.Lock()
        self._stop = threading.Event()
        self._is_paused = False
        self._idle_since: float | None = None
        self._figures = widgets.HTML()
        self._button = widgets.Button(description="Stop", layout={"width": "auto"})
        self._button.on_click(lambda _: self.stop())
        self._hooks = {"pre_run_cell": self._note_work, "post_run_cell": self._note_rest}

    def show(self) -> None:
        if Watcher._current:
            Watcher._current.stop()
        self._start()
        Watcher._current = self
        for event, hook in self._hooks.items():
            self._shell.events.register(event, hook)
        box = widgets.VBox([self._figures, widgets.HBox([self._button])])
        # A saved notebook has no widget, and shows the first sample in its place.
        first = {"text/plain": to_text(self._document), "text/html": to_html(self._document)}
        display(box._repr_mimebundle_() | first, raw=True)

    def stop(self) -> None:
        if Watcher._current is self:
            Watcher._current = None
            for event, hook in self._hooks.items():
                self._shell.events.unregister(event, hook)
            self._halt(_STOPPED)
            self._button.close()

    def _start(self) -> None:
        self._stop, self._is_paused = threading.Event(), False
        has_drawn = threading.Event()
        threading.Thread(target=self._run, args=(self._stop, has_drawn), daemon=True).start()
        try:
            if not self._document:
                has_drawn.wait()
        except KeyboardInterrupt:
            self._stop.set()
            raise

    def _run(self, stop: threading.Event, has_drawn: threading.Event) -> None:
        try:
            with closing(watch(stop)) as samples:
                for sample in samples:
                    with self._drawing:
                        if stop.is_set():
                            return
                        self._document = sample.document
                        self._figures.value = to_html(sample.document)
                    has_drawn.set()
                    since = self._idle_since
                    if since is not None and time.monotonic() - since > PAUSE_AFTER_SECONDS:
                        self._halt(_PAUSED)
        finally:
            has_drawn.set()

    def _halt(self, why: str) -> None:
        with self._drawing:
            self._stop.set()
            self._is_paused = why == _PAUSED
            self._figures.value = to_html([*self._document, Line(why, "quiet")])

    def _note_work(self, info: object) -> None:
        self._idle_since = None
        if self._is_paused:
            self._start()

    def _note_rest(self, result: object) -> None:
        self._idle_since = time.monotonic()
