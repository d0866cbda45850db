"""Looks at every cache and Trash, and changes nothing. It runs in a child process."""

from __future__ import annotations

import pickle
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from jupyter_gpuws.cleanup.caches import plan_cache
from jupyter_gpuws.cleanup.catalogue import TRASH
from jupyter_gpuws.cleanup.guard import Fence
from jupyter_gpuws.cleanup.site import Scope, Site, Surroundings
from jupyter_gpuws.cleanup.trash import TrashCan
from jupyter_gpuws.cleanup.types import CacheItem, Caches, Trash, TrashItem
from jupyter_gpuws.host.child import Task
from jupyter_gpuws.host.paths import Problem, reason_of

_ITEMS_PER_PACK = 500


@dataclass(frozen=True)
class Inventory:
    """Trash items travel packed, since unpickling 100,000 at once would stall the server."""

    caches: Caches
    _trash: Trash
    _packs: tuple[bytes, ...]

    @staticmethod
    def empty() -> Inventory:
        return _Findings().inventory(complete=False)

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


def take_inventory(scope: Scope, task: Task, *, trash_only: bool = False) -> Inventory:
    findings = _Findings()
    for site in Surroundings(scope).sites():
        if trash_only and site.entry is not TRASH:
            continue
        try:
            with site.open() as fence:
                findings.look_at(site, fence)
        except OSError as error:
            findings.items.append(replace(site.item(), blocked=reason_of(error)))
        task.report(partial(findings.inventory, complete=False))
        if task.stopping:
            break
    return findings.inventory(complete=not task.stopping)


@dataclass
class _Findings:
    items: list[CacheItem] = field(default_factory=list)
    trashed: list[TrashItem] = field(default_factory=list)
    packs: tuple[bytes, ...] = ()

    def look_at(self, site: Site, fence: Fence) -> None:
        if site.entry is not TRASH:
            self.items += [plan.item for plan in plan_cache(site, fence)]
            return
        can = TrashCan(site, fence)
        if can.entries:
            self.items.append(can.plan(can.entries, measured=True).item)
            self.trashed += map(can.describe, can.entries)
            self.trashed.sort(key=lambda item: (-(item.bytes or 0), item.name))
            starts = range(0, len(self.trashed), _ITEMS_PER_PACK)
            self.packs = tuple(pickle.dumps(self.trashed[n : n + _ITEMS_PER_PACK]) for n in starts)

    def inventory(self, *, complete: bool) -> Inventory:
        items = sorted(self.items, key=lambda item: (-(item.bytes or 0), item.id))
        cans = [item for item in items if item.tool == TRASH.tool]
        trash = _summarise(cans, self.trashed, complete)
        return Inventory(Caches(tuple(items), complete, time.time()), trash, self.packs)


def _summarise(cans: Sequence[CacheItem], items: Sequence[TrashItem], complete: bool) -> Trash:
    dates = [item.deleted_at for item in items if item.deleted_at is not None]
    return Trash(
        bytes=sum(can.bytes or 0 for can in cans),
        item_count=len(items),
        items=(),
        ids=tuple(can.id for can in cans),
        freeable_bytes=sum(can.freeable_bytes for can in cans),
        oldest_at=min(dates, default=None),
        newest_at=max(dates, default=None),
        largest=items[0] if items else None,
        problems=tuple(Problem(can.path, can.blocked) for can in cans if can.blocked),
        complete=complete,
    )
