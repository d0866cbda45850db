"""The Trash in words."""

from jupyter_gpuws.cleanup.types import Trash
from jupyter_gpuws.host.figures import size
from jupyter_gpuws.render.document import Cell, Column, Document, Heading, Line, Row, Table
from jupyter_gpuws.render.words import counted, date, short_path, short_paths

_COLUMNS = (Column("Size", "figure"), Column("Trashed", "code"), Column("From"))


def describe_trash(trash: Trash, older_than: float | None) -> Document:
    if not trash.item_count:
        none = "The Trash is empty." if older_than is None else "Nothing in the Trash is that old."
        return _problems(trash) or [Line(none)]
    rows: list[Row] = []
    for item in trash.items:
        origin = short_path(item.original_path) if item.original_path else item.name
        note = None if item.original_path else "origin unknown"
        rows.append([size(item.bytes), date(item.deleted_at), Cell(origin, note, code=item.id)])
    heading = Heading("Trash", f"{counted(trash.item_count, 'item')}, {size(trash.bytes)}")
    return [heading, Table(_COLUMNS, rows), *_problems(trash)]


def warn_of_emptying(trash: Trash) -> Document:
    but = ", but for any that are kept" if trash.problems else ""
    text = f"{counted(trash.item_count, 'item')} ({size(trash.bytes)}) will be gone for good{but}."
    if trash.largest:
        name = short_path(trash.largest.original_path or trash.largest.name)
        text += f" Largest: {name}, {size(trash.largest.bytes)}."
    return [Line(text, "warning"), *_problems(trash)]


def _problems(trash: Trash) -> Document:
    return [
        Line(f"{short_path(p.path)}: {short_paths(p.reason)}.", "warning") for p in trash.problems
    ]
