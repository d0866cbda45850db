"""What cleanup has found, in words."""

from collections.abc import Callable, Iterator, Sequence

from jupyter_gpuws.cleanup.types import CacheItem, Caches, HeldFile
from jupyter_gpuws.host.figures import size
from jupyter_gpuws.render.document import Cell, Column, Document, Heading, Line, Row, Table
from jupyter_gpuws.render.words import counted, last_use, short_path, short_paths

# An item goes under the first heading that takes it.
_HEADINGS: tuple[tuple[Heading, Callable[[CacheItem], bool]], ...] = (
    (Heading("Caches", "their tools make them again when needed"), lambda i: i.risk == "safe"),
    (Heading("Trash", "gone for good once emptied"), lambda i: i.group == "trash"),
    (Heading("Models and data sets", "choose them one by one"), lambda i: i.group == "model"),
    (Heading("More to delete", "each needs a confirmation"), lambda i: i.risk != "keep"),
    (Heading("Never cleaned", "shown so that you know what they are"), lambda i: True),
)


def describe_caches(caches: Caches) -> Document:
    document: Document = []
    left = list(caches.items)
    for heading, takes in _HEADINGS:
        if items := list(filter(takes, left)):
            document += [heading, _table(items)]
        left = [item for item in left if not takes(item)]
    document += describe_held(caches.held)
    if not caches.complete:
        document.append(Line("The search was stopped: there may be more.", "warning"))
    return document or [Line("No caches were found, and the Trash is empty.")]


def describe_models(items: Sequence[CacheItem]) -> Document:
    if not items:
        return [Line("No such models or data sets were found.")]
    return [Heading("Models and data sets", _total(items)), _table(items)]


def describe_quick_wins(caches: Caches) -> Document:
    """Only what the two buttons under it stand for."""
    shown = tuple(item for item in caches.items if item.risk == "safe" or item.group == "trash")
    document = describe_caches(Caches(shown, caches.complete, caches.counted_at, caches.held))
    if others := [item for item in caches.items if item.cleanable and item not in shown]:
        more = f"You can choose more to delete ({_total(others)}): see %gpuinfo caches."
        document.append(Line(more, "quiet"))
    return document


def summarise_caches(caches: Caches) -> Document:
    lines = []
    if caches.one_click:
        tools = ", ".join(dict.fromkeys(item.tool for item in caches.one_click))
        lines.append(f"{free_label(caches.one_click)} ({tools}): gpuws clean")
    if cans := [item for item in caches.items if item.group == "trash"]:
        if any(can.cleanable for can in cans):
            lines.append(f"The Trash holds {size(_bytes(cans))}: gpuws trash empty")
        else:
            lines.append("The Trash cannot be emptied now: gpuws trash says why")
    if models := [item for item in caches.items if item.group == "model"]:
        lines.append(f"Models and data sets take {size(_bytes(models))}: gpuws models")
    if held := sum(file.bytes for file in caches.held):
        lines.append(f"Deleted files that are still open take {size(held)}: gpuws caches")
    return [
        Heading("Clean up"),
        *(map(Line, lines) if lines else [Line("Nothing to free.", "quiet")]),
    ]


def describe_held(files: Sequence[HeldFile]) -> Document:
    if not files:
        return []
    rows: list[Row] = [
        [size(f.bytes), Cell(short_path(f.path), f"held by {f.holder}")] for f in files
    ]
    return [
        Heading("Deleted, but still open", "the space comes back when the process ends"),
        Table((Column("", "figure"), Column("")), rows),
    ]


def free_label(items: Sequence[CacheItem]) -> str:
    return f"Free up to {size(sum(item.freeable_bytes for item in items))} of caches"


def _bytes(items: Sequence[CacheItem]) -> int:
    return sum(item.bytes or 0 for item in items)


def _total(items: Sequence[CacheItem]) -> str:
    return f"{counted(len(items), 'item')}, {size(_bytes(items))}"


def _table(items: Sequence[CacheItem]) -> Table:
    columns = (Column("", "figure"), Column(""))
    return Table(columns, [row for item in items for row in _rows(item)])


def _rows(item: CacheItem) -> Iterator[Row]:
    where = short_path(item.path)
    if item.group == "model":
        where = ", ".join(filter(None, [item.tool, last_use(item.last_used_at)]))
    remarks = " ".join(_remarks(item))
    yield [size(item.bytes), Cell(item.title, where, remarks, item.id if item.cleanable else None)]
    for part in item.parts:
        yield ["", Cell(part.name, f"{size(part.bytes)}, to remove it: {part.command}", indent=1)]


def _remarks(item: CacheItem) -> Iterator[str]:
    if item.risk == "keep" or (item.risk != "safe" and item.group != "model"):
        yield item.note
    if item.blocked:
        yield f"Kept: {short_paths(item.blocked)}."
    elif item.kept:
        first = item.kept[0]
        yield f"{short_path(first.path)} stays: {short_paths(first.reason)}."
        if item.kept_count > 1:
            yield f"{item.kept_count:,} stay in all."
    if item.uncounted:
        yield f"Note: {short_paths(item.uncounted)}."
    if item.cleanable and item.freeable_bytes != item.bytes:
        yield f"Up to {size(item.freeable_bytes)} can be freed."
