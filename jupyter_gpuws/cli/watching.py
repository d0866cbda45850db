"""`gpuws gpu --watch`. Ctrl-C is how it is meant to end."""

import sys
from collections.abc import Iterator
from contextlib import closing, suppress

from jupyter_gpuws.cli.terminal import Terminal, text_for
from jupyter_gpuws.render.data import to_json
from jupyter_gpuws.render.document import Line
from jupyter_gpuws.subjects.answer import Answer
from jupyter_gpuws.subjects.gpus import watch


def keep_showing(terminal: Terminal) -> None:
    with suppress(KeyboardInterrupt), closing(watch(terminal.stop)) as samples:
        if terminal.as_json:
            for sample in samples:
                print(to_json(sample.result), flush=True)
        elif sys.stdout.isatty():
            _redraw(samples)
        else:
            for sample in samples:
                print(text_for(sample.document, sys.stdout), end="\n\n", flush=True)


def _redraw(samples: Iterator[Answer]) -> None:
    from rich.live import Live
    from rich.text import Text

    with Live(auto_refresh=False) as live:
        for sample in samples:
            document = [*sample.document, Line("Press Ctrl-C to stop.", "quiet")]
            live.update(Text.from_ansi(text_for(document, sys.stdout)), refresh=True)
