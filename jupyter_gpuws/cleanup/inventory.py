"""Looks at caches and Trash, and changes nothing. It runs in a child process."""

from __future__ import annotations

import pickle
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from jupyter_gpuws.cleanup.caches import plan_cache
from jupyter_gpuws.cleanup.discovery import find_sites
from jupyter_gpuws.cleanup.entry import Entry
from jupyter_gpuws.cleanup.guard import Fence
from jupyter_gpuws.cleanup.site import Scope, Site, Surroundings
from jupyter_gpuws.cleanup.trash import TrashCan
from jupyter_gpuws.cleanup.types import CacheItem, Caches, HeldFile, Trash, TrashItem
from jupyter_gpuws.host.child import Task
from jupyter_gpuws.host.open_files import deleted_but_open
from jupyter_gpuws.host.paths import Problem, home_folder, reason_of

DAY_SECONDS = 86_400
_ITEMS_PER_PACK = 500
_NAMED_HELD = 50


@dataclass(frozen=True)
class Focus:
    """What to look at. The ages are of Trash items, in days; an item without a date has no age."""

    on: Literal["everything", "safe", "model", "trash"] = "everything"
    older_than: float | None = None
    newer_than: float | None = None
    measured: bool = True

    def takes(self, entry: Entry) -> bool:
        return self.on in ("everything", entry.risk, entry.group)

    def takes_date(self, deleted_at: float | None, now: float) -> bool:
        if self.older_than is None and self.newer_than is None:
            return True
        if deleted_at is None:
            return False
        days = (now - deleted_at) / DAY_SECONDS
        return (self.older_than is None or days >= self.older_than) and (
            self.newer_than is None or days < self.newer_than
        )


@dataclass(frozen=True)
class Inventory:
    """Trash items travel packed, since unpickling 100,000 at once would stall the server."""

    caches: Caches
    _trash: Trash
    _packs: tuple[bytes, ...]

    @staticmethod
    def empty() -> Inventory:
        return _Findings(Focus()).inventory(complete=False)

    def trash(self, offset: int = 0, limit: int | None = None) -> Trash:
        end = self._trash.item_count if limit is None else offset + limit
        first = offset // _ITEMS_PER_PACK
        packs = self._packs[first : end // _ITEMS_PER_PACK + 1]
        items = [item for pack in packs for item in pickle.loads(pack)]
        start = first * _ITEMS_PER_PACK
        return replace(self._trash, items=tuple(items[offset - start : end - start]))

    def outdated(self) -> Inventory:
        return Inventory(
            replace(self.caches, complete=False), replace(self._trash, complete=False), self._packs
        )


def take_inventory(scope: Scope, focus: Focus, task: Task) -> Inventory:
    surroundings, findings = Surroundings(scope, task), _Findings(focus)
    folders = [*scope.roots, home_folder()]
    for site in find_sites(surroundings, focus.takes):
        folders.append(site.path)
        try:
            with site.open() as fence:
                findings.look_at(site, fence)
        except OSError as error:
            findings.items.append(replace(site.item(), blocked=reason_of(error)))
        task.report_now(findings.inventory(complete=False))
        if task.stopping:
            break
    if focus.on == "everything":
        largest = sorted(deleted_but_open(folders), key=lambda file: -file.bytes)[:_NAMED_HELD]
        findings.held = [HeldFile(*file, surroundings.name_of(file.pid)) for file in largest]
    return findings.inventory(complete=not task.stopping)


@dataclass
class _Findings:
    focus: Focus
    items: list[CacheItem] = field(default_factory=list)
    held: list[HeldFile] = field(default_factory=list)
    trashed: list[TrashItem] = field(default_factory=list)

    def look_at(self, site: Site, fence: Fence) -> None:
        if site.entry.group != "trash":
            self.items += [plan.item for plan in plan_cache(site, fence)]
            return
        can, now = TrashCan(site, fence), time.time()
        if entries := [e for e in can.entries if self.focus.takes_date(e.info.deleted_at, now)]:
            self.items.append(can.plan(entries, measured=self.focus.measured).item)
            if self.focus.on == "trash" and self.focus.measured:
                self.trashed += map(can.describe, entries)

    def inventory(self, *, complete: bool) -> Inventory:
        items = sorted(self.items, key=lambda item: (-(item.bytes or 0), item.id))
        trashed = sorted(self.trashed, key=lambda item: (-(item.bytes or 0), item.name))
        starts = range(0, len(trashed), _ITEMS_PER_PACK)
        return Inventory(
            Caches(tuple(items), complete, time.time(), tuple(self.held)),
            _summarise([item for item in items if item.group == "trash"], trashed, complete),
            tuple(pickle.dumps(trashed[start : start + _ITEMS_PER_PACK]) for start in starts),
        )


def _summarise(cans: Sequence[CacheItem], items: Sequence[TrashItem], complete: bool) -> Trash:
    dates = [item.deleted_at for item in items if item.deleted_at is not None]
    sizes = [can.bytes for can in cans if can.bytes is not None]
    return Trash(
        bytes=sum(sizes) if sizes or not cans else None,
        item_count=len(items),
        items=(),
        ids=tuple(can.id for can in cans),
        freeable_bytes=sum(can.freeable_bytes for can in cans),
        oldest_at=min(dates, default=None),
        newest_at=max(dates, default=None),
        largest=items[0] if items else None,
        problems=tuple(problem for can in cans for problem in _problems_of(can)),
        complete=complete,
    )


def _problems_of(can: CacheItem) -> Iterator[Problem]:
    for kept in can.kept or ([Problem(can.path, can.blocked)] if can.blocked else []):
        yield Problem(kept.path, f"kept: {kept.reason}")
    if can.uncounted:
        yield Problem(can.path, can.uncounted)
