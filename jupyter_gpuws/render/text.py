"""Draws a document for a terminal."""

import io

from rich import table
from rich.console import Console, RenderableType
from rich.text import Text

from jupyter_gpuws.render.document import Bar, Block, Cell, Document, Heading, Line
from jupyter_gpuws.render.words import printable

_STYLES = {"plain": "", "quiet": "dim", "good": "green", "warning": "yellow"}
_BAR_CELLS = 10
_UNWRAPPED = 400


def to_text(document: Document, *, width: int | None = None, colour: bool = False) -> str:
    buffer = io.StringIO()
    console = Console(
        file=buffer,
        width=width or _UNWRAPPED,
        force_terminal=colour,
        force_jupyter=False,
        color_system="standard" if colour else None,
    )
    for index, block in enumerate(document):
        if index and isinstance(block, Heading):
            console.print()
        console.print(_draw(block))
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())


def _draw(block: Block) -> RenderableType:
    if isinstance(block, Heading):
        return Text.assemble(
            (printable(block.text), "bold"), "  ", (printable(block.detail), "dim")
        )
    if isinstance(block, Line):
        return Text(printable(block.text), _STYLES[block.tone])
    titled = any(column.title for column in block.columns)
    drawn = table.Table(box=None, pad_edge=False, show_header=titled, header_style="dim")
    for column in block.columns:
        drawn.add_column(
            Text(column.title),
            justify="right" if column.kind == "figure" else "left",
            no_wrap=column.kind != "text",
            overflow="fold",
        )
    for row in block.rows:
        drawn.add_row(*map(_cell, row))
    return drawn


def _cell(cell: str | Cell | Bar) -> Text:
    if isinstance(cell, Bar):
        return Text("█" * round(cell.share * _BAR_CELLS), "blue")
    if isinstance(cell, str):
        return Text(printable(cell))
    text = Text("  " * cell.indent + printable(cell.text))
    if cell.note:
        text.append("  " + printable(cell.note), "dim")
    if cell.below:
        text.append("\n" + printable(cell.below), "dim")
    if cell.code:
        text.append("\n" + printable(cell.code), "cyan")
    return text
