"""One output of a cell, as HTML with a plain-text twin, updated in place."""

import sys
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import DisplayHandle

from jupyter_gpuws.render.data import to_json
from jupyter_gpuws.render.document import Document, Line
from jupyter_gpuws.render.html import to_html
from jupyter_gpuws.render.progress import describe_progress
from jupyter_gpuws.render.text import to_text


class Output:
    def __init__(self, *, as_json: bool = False) -> None:
        self.as_json = as_json
        self._handle: Any = None

    @property
    def is_live(self) -> bool:
        """Terminal IPython can neither update an output nor draw a widget."""
        return not self.as_json and hasattr(get_ipython(), "kernel")

    def progress(self, progress: object) -> None:
        if self.is_live:
            self.draw([Line(describe_progress(progress), "quiet")])

    def show(self, result: object, document: Document) -> None:
        if self.as_json:
            sys.stdout.write(to_json(result, indent=2) + "\n")
        else:
            self.draw(document)

    def clear(self) -> None:
        if self._handle:
            self.draw([])

    def draw(self, document: Document) -> None:
        bundle = {"text/plain": to_text(document), "text/html": to_html(document)}
        if self._handle:
            self._handle.update(bundle, raw=True)
        else:
            self._handle = DisplayHandle()
            self._handle.display(bundle, raw=True)
