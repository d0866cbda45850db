"""Caches, Trash and cleanups in words."""

from collections.abc import Sequence

from jupyter_gpuws.cleanup.catalogue import TRASH
from jupyter_gpuws.cleanup.types import CacheItem, Caches, CleanedItem, CleanResult, Trash
from jupyter_gpuws.render.document import Cell, Column, Document, Heading, Line, Table
from jupyter_gpuws.render.words import counted, date, short_path, short_paths, size

_GROUPS = {
    "safe": ("Caches", "their tools make them again when needed"),
    "irreversible": ("Gone for good once deleted", "each needs a confirmation"),
    "redownload": ("Downloaded or built again", "choose them one by one"),
    "keep": ("Shown only", "never cleaned"),
}


def describe_caches(caches: Caches, *, ids: bool = True) -> Document:
    document: Document = []
    columns = [Column("", "figure"), Column(""), *([Column("", "code")] if ids else [])]
    for risk, (title, detail) in _GROUPS.items():
        if items := [item for item in caches.items if item.risk == risk]:
            rows = [[size(item.bytes), _cell(item), *([item.id] if ids else [])] for item in items]
            document += [Heading(title, detail), Table(columns, rows)]  # type: ignore[arg-type]
    if not caches.complete:
        document.append(Line("The search was stopped: there may be more.", "warning"))
    return document or [Line("No caches were found, and the Trash is empty.")]


def summarise_caches(caches: Caches, clean_command: str, trash_command: str) -> Document:
    document: Document = [Heading("Clean up")]
    if caches.one_click:
        tools = ", ".join(dict.fromkeys(item.tool for item in caches.one_click))
        document.append(Line(f"{free_label(caches.one_click)} ({tools}): {clean_command}"))
    if trashed := sum(item.bytes or 0 for item in caches.items if item.tool == TRASH.tool):
        document.append(Line(f"The Trash holds {size(trashed)}: {trash_command}"))
    return document if len(document) > 1 else [*document, Line("Nothing to free.", "quiet")]


def free_label(items: Sequence[CacheItem]) -> str:
    return f"Free up to {size(sum(item.freeable_bytes for item in items))} of caches"


def describe_trash(trash: Trash) -> Document:
    problems = [
        Line(f"{short_path(p.path)} is kept: {p.reason}.", "warning") for p in trash.problems
    ]
    if not trash.item_count:
        return [*problems] or [Line("The Trash is empty.")]
    columns = (
        Column("Size", "figure"),
        Column("Deleted", "code"),
        Column("From"),
        Column("Id", "code"),
    )
    rows: list[list[str | Cell]] = []
    for item in trash.items:
        origin = short_path(item.original_path) if item.original_path else item.name
        note = None if item.original_path else "origin unknown"
        cell = Cell(origin, note, item.blocked and f"Kept: {item.blocked}.")
        rows.append([size(item.bytes), date(item.deleted_at), cell, item.id])
    heading = Heading("Trash", f"{counted(trash.item_count, 'item')}, {size(trash.bytes)}")
    return [heading, Table(columns, rows), *problems]


def trash_warning(trash: Trash) -> str:
    text = f"{counted(trash.item_count, 'item')} ({size(trash.bytes)}) will be gone for good."
    if trash.largest and trash.item_count > 1:
        name = short_path(trash.largest.original_path or trash.largest.name)
        text += f" Largest: {name}, {size(trash.largest.bytes)}."
    return text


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
    document: Document = [headline, Table(columns, [_outcome_row(item) for item in result.items])]
    failures = [failure for item in result.items for failure in item.failures[1:]]
    return document + [
        Line(f"Not deleted: {short_path(f.path)}: {f.reason}", "warning") for f in failures
    ]


def _cell(item: CacheItem) -> Cell:
    remarks = [item.note] if item.risk != "safe" else []
    if item.blocked:
        remarks.append(f"Kept: {short_paths(item.blocked)}.")
    elif item.kept:
        first, others = item.kept[0], item.kept_count - 1
        more = f" So {'does' if others == 1 else 'do'} {others:,} more." if others else ""
        remarks.append(f"{short_path(first.path)} stays: {first.reason}.{more}")
    if item.cleanable and item.freeable_bytes != item.bytes:
        remarks.append(f"Up to {size(item.freeable_bytes)} can be freed.")
    return Cell(item.title, short_path(item.path), " ".join(remarks))


def _outcome_row(item: CleanedItem) -> list[str | Cell]:
    reason = item.reason and short_paths(item.reason[0].upper() + item.reason[1:]) + "."
    if item.status == "planned" and item.risk == "irreversible":
        reason = f"{counted(item.files or 0, 'file')}, gone for good. {reason or ''}".strip()
    cell = Cell(item.title or item.id, item.path and short_path(item.path), reason)
    return ["" if item.status == "skipped" else size(item.freed_bytes), item.status, cell]
