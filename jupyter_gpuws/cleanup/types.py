"""What cleanup shows before it deletes, and what it reports afterwards."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from jupyter_gpuws.host.paths import Problem

Risk = Literal["safe", "redownload", "irreversible", "keep"]
Status = Literal["planned", "cleaned", "partial", "skipped", "failed"]


@dataclass(frozen=True)
class CacheItem:
    id: str
    tool: str
    title: str
    path: str
    risk: Risk
    note: str
    bytes: int | None = None
    files: int | None = None
    freeable_bytes: int = 0
    blocked: str | None = None
    kept: tuple[Problem, ...] = ()
    kept_count: int = 0

    @property
    def cleanable(self) -> bool:
        return self.risk != "keep" and self.blocked is None


@dataclass(frozen=True)
class Caches:
    items: tuple[CacheItem, ...]
    complete: bool
    counted_at: float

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

    bytes: int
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


@dataclass(frozen=True)
class CleanProgress:
    title: str
    freed_bytes: int
