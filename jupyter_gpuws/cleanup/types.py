"""What cleanup shows before it deletes, and what it reports afterwards."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from jupyter_gpuws.host.paths import Problem

Risk = Literal["safe", "redownload", "irreversible", "keep"]
Group = Literal["trash", "cache", "model", "package", "environment", "other"]
Status = Literal["planned", "cleaned", "partial", "skipped", "failed"]


@dataclass(frozen=True)
class Part:
    """One of the largest things in an item that is only shown, and the command that removes it."""

    name: str
    bytes: int
    command: str | None = None


@dataclass(frozen=True)
class HeldFile:
    """A deleted file that takes space until its process lets go of it."""

    path: str
    bytes: int
    pid: int
    holder: str


@dataclass(frozen=True)
class CacheItem:
    id: str
    tool: str
    title: str
    path: str
    risk: Risk
    group: Group
    note: str
    bytes: int | None = None
    files: int | None = None
    freeable_bytes: int = 0
    blocked: str | None = None
    kept: tuple[Problem, ...] = ()
    kept_count: int = 0
    uncounted: str | None = None
    last_used_at: float | None = None
    parts: tuple[Part, ...] = ()

    @property
    def cleanable(self) -> bool:
        return self.risk != "keep" and self.blocked is None


@dataclass(frozen=True)
class Caches:
    items: tuple[CacheItem, ...]
    complete: bool
    counted_at: float
    held: tuple[HeldFile, ...] = ()

    @property
    def one_click(self) -> tuple[CacheItem, ...]:
        return tuple(item for item in self.items if item.risk == "safe" and item.cleanable)


@dataclass(frozen=True)
class TrashItem:
    id: str
    name: str
    original_path: str | None
    deleted_at: float | None
    bytes: int | None
    files: int | None
    blocked: str | None


@dataclass(frozen=True)
class Trash:
    """`ids` name exactly these items, however many there are and whichever page is shown."""

    bytes: int | None
    item_count: int
    items: tuple[TrashItem, ...]
    ids: tuple[str, ...]
    freeable_bytes: int
    oldest_at: float | None
    newest_at: float | None
    largest: TrashItem | None
    problems: tuple[Problem, ...]
    complete: bool


@dataclass(frozen=True)
class CleanedItem:
    id: str
    status: Status
    freed_bytes: int = 0
    reason: str | None = None
    title: str | None = None
    path: str | None = None
    risk: Risk | None = None
    files: int | None = None
    failures: tuple[Problem, ...] = ()


@dataclass(frozen=True)
class CleanResult:
    dry_run: bool
    freed_bytes: int
    items: tuple[CleanedItem, ...]
    changed_folders: tuple[str, ...] = ()


@dataclass(frozen=True)
class CleanProgress:
    title: str
    freed_bytes: int


@dataclass(frozen=True)
class RestoredItem:
    id: str
    status: Literal["restored", "skipped", "failed"]
    path: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class RestoreResult:
    items: tuple[RestoredItem, ...]
    changed_folders: tuple[str, ...]


@dataclass(frozen=True)
class HistoryItem:
    """For the Trash, `names` are where its first items had come from."""

    at: float
    action: str
    title: str
    path: str
    status: str
    freed_bytes: int
    names: tuple[str, ...]


@dataclass(frozen=True)
class History:
    items: tuple[HistoryItem, ...]
