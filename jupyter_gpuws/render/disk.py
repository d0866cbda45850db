"""Disk usage in words."""

from collections.abc import Iterator, Sequence

from jupyter_gpuws.disk.types import DiskEntry, DiskUsage
from jupyter_gpuws.host.figures import size
from jupyter_gpuws.render.document import Bar, Cell, Column, Document, Heading, Line, Row, Table
from jupyter_gpuws.render.limit import describe_limit
from jupyter_gpuws.render.words import counted, short_path

_NAMED = 5
_COLUMNS = (Column("", "figure"), Column("", "code"), Column(""))
_APPROXIMATE = "Approximate: a quick refresh misses small files that grew, and new hard links."
_WALKERS = {
    "native": "Scanned by the native walker, the faster of our two ways to read folders.",
    "python": "Scanned by the Python walker. Installed with a C compiler, scans are faster.",
}


def describe_disk(usage: DiskUsage, lists: Document | None = None) -> Document:
    """`lists` take the place of the folder's entries."""
    total = f"{size(usage.bytes)} in {short_path(usage.path)}"
    facts = [counted(usage.files or 0, "file")]
    if usage.hidden_bytes:
        facts.append(f"{size(usage.hidden_bytes)} is hidden")
    document: Document = [Heading(total, ", ".join(facts)), describe_limit(usage.limit)]
    if not usage.complete:
        document.append(Line("The scan was stopped: these figures are too low.", "warning"))
    if usage.approximate:
        document.append(Line(_APPROXIMATE, "quiet"))
    if lists is not None:
        document += lists
    elif rows := list(_rows(usage.children, usage.child_count, usage.bytes or 1, 0)):
        document.append(Table(_COLUMNS, rows))
    if usage.mounts:
        names = ", ".join(map(short_path, usage.mounts[:_NAMED]))
        more = f" and {len(usage.mounts) - _NAMED} more" if len(usage.mounts) > _NAMED else ""
        document.append(Line(f"Other filesystems, not counted: {names}{more}", "quiet"))
    for problem in usage.problems[:_NAMED]:
        document.append(
            Line(f"Not counted: {short_path(problem.path)}: {problem.reason}", "warning")
        )
    if usage.problem_count > _NAMED:
        document.append(Line(f"{usage.problem_count - _NAMED:,} more were not counted.", "warning"))
    return document


def describe_walker(usage: DiskUsage) -> Document:
    return [Line(_WALKERS[usage.walker], "quiet")] if usage.walker in _WALKERS else []


def _rows(entries: Sequence[DiskEntry], count: int, total: int, indent: int) -> Iterator[Row]:
    for entry in entries:
        name = entry.name + ("/" if entry.kind in ("directory", "mount") else "")
        share = min((entry.bytes or 0) / total, 1)
        yield [size(entry.bytes), Bar(share), Cell(name, entry.note, indent=indent)]
        yield from _rows(entry.children or (), entry.child_count or 0, total, indent + 1)
    if count > len(entries):
        yield ["", "", Cell(f"and {count - len(entries):,} more", indent=indent)]
