"""What was deleted or restored, in words."""

from jupyter_gpuws.cleanup.types import (
    CleanedItem,
    CleanResult,
    History,
    HistoryItem,
    RestoreResult,
)
from jupyter_gpuws.host.figures import size
from jupyter_gpuws.render.document import Cell, Column, Document, Heading, Line, Row, Table
from jupyter_gpuws.render.words import counted, date, short_path, short_paths

_NAMED = 3


def describe_clean(result: CleanResult) -> Document:
    if not result.items:
        return [Line("Nothing to clean.")]
    if result.dry_run:
        headline = Line(f"Would free up to {size(result.freed_bytes)}")
    elif any(item.status in ("cleaned", "partial") for item in result.items):
        headline = Line(f"Freed {size(result.freed_bytes)}", "good")
    else:
        headline = Line("Nothing was freed.", "warning")
    columns = (Column("", "figure"), Column("", "code"), Column(""))
    document: Document = [headline, Table(columns, list(map(_outcome, result.items)))]
    for item in result.items:
        for failure in item.failures[1:]:  # the first is in the item's reason
            document.append(
                Line(f"Not deleted: {short_path(failure.path)}: {failure.reason}", "warning")
            )
    return document


def describe_restore(result: RestoreResult) -> Document:
    rows: list[Row] = [
        [item.status, Cell(short_path(item.path or item.id), below=_sentence(item.reason))]
        for item in result.items
    ]
    return [Table((Column("", "code"), Column("")), rows)]


def describe_history(history: History) -> Document:
    if not history.items:
        return [Line("Nothing has been deleted yet.")]
    columns = (Column("When", "code"), Column("Freed", "figure"), Column("What"))
    return [Heading("History"), Table(columns, list(map(_event, history.items)))]


def _outcome(item: CleanedItem) -> Row:
    remark = _sentence(item.reason)
    if item.status == "planned" and item.risk == "irreversible":
        remark = f"{counted(item.files or 0, 'file')}, gone for good. {remark}".strip()
    cell = Cell(item.title or item.id, item.path and short_path(item.path), remark)
    return ["" if item.status == "skipped" else size(item.freed_bytes), item.status, cell]


def _event(item: HistoryItem) -> Row:
    if item.action == "restore":
        return [date(item.at), "", Cell(f"Restored {item.title}", short_path(item.path))]
    names = ", ".join(map(short_path, item.names[:_NAMED])) + (", …" if item.names[_NAMED:] else "")
    title = item.title + (" (in part)" if item.status == "partial" else "")
    title += " (automatic)" if item.action == "housekeeping" else ""
    return [date(item.at), size(item.freed_bytes), Cell(title, short_path(item.path), names)]


def _sentence(reason: str | None) -> str:
    if not reason:
        return ""
    # A reason may start with the name of a file, a notebook or a tool, whose case must stay.
    starts_plainly = reason.split()[0] in ("it", "its", "the", "kept", "could", "only", "something")
    return short_paths(reason[0].upper() + reason[1:] if starts_plainly else reason) + "."
