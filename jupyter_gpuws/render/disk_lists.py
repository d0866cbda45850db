"""The largest files, the fullest folders and what grew, in words."""

import time
from collections.abc import Collection

from jupyter_gpuws.disk.types import DiskLists
from jupyter_gpuws.host.figures import size
from jupyter_gpuws.render.document import Cell, Column, Document, Heading, Line, Row, Table
from jupyter_gpuws.render.words import counted, date, short_path

_COLUMNS = (Column("", "figure"), Column(""))


def describe_lists(lists: DiskLists, wanted: Collection[str]) -> Document:
    """`wanted` names fields of `lists`."""
    document: Document = []
    if "largest_files" in wanted:
        rows: list[Row] = [
            [size(file.bytes), Cell(short_path(file.path), _age(file.modified_at))]
            for file in lists.largest_files
        ]
        document += _section(Heading("Largest files"), rows, "No file takes any space.")
    if "most_files" in wanted:
        rows = [
            [counted(folder.files, "file"), Cell(_folder(folder.path), size(folder.bytes))]
            for folder in lists.most_files
        ]
        document += _section(Heading("Most files"), rows, "There are no files.")
    if "grown" in wanted and lists.grown_since is None:
        document += _section(Heading("Growth"), [], "There is no earlier scan to compare with.")
    elif "grown" in wanted:
        rows = [
            [f"+{size(each.grown_bytes)}", Cell(_folder(each.path), f"now {size(each.bytes)}")]
            for each in lists.grown
        ]
        heading = Heading("Growth", f"since {date(lists.grown_since)}")
        document += _section(heading, rows, "Nothing has grown much.")
    return document


def _section(heading: Heading, rows: list[Row], otherwise: str) -> Document:
    return [heading, Table(_COLUMNS, rows) if rows else Line(otherwise, "quiet")]


def _folder(path: str) -> str:
    return short_path(path).rstrip("/") + "/"


def _age(modified_at: float) -> str:
    days = int((time.time() - modified_at) // 86_400)
    return f"changed {counted(days, 'day')} ago" if days > 0 else "changed today"
