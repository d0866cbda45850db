"""One Trash folder: its entries, their ids, and the plan that deletes some of them.

An id is the sum of its entries' fingerprints, so one short id can name one entry, everything that
was there at some moment, or everything deleted before some date. It never comes to mean an entry
that was trashed later, even under the same name.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from stat import S_ISDIR, S_ISREG

from jupyter_gpuws.cleanup.guard import Fence, Kept
from jupyter_gpuws.cleanup.plan import NAMED, Plan, Step, Unit, digest, node_of
from jupyter_gpuws.cleanup.site import Site
from jupyter_gpuws.cleanup.tally import Tally, measure
from jupyter_gpuws.cleanup.trash_info import TrashInfo, parse_trash_info
from jupyter_gpuws.cleanup.trash_places import relative_paths_start_at
from jupyter_gpuws.cleanup.types import CacheItem, TrashItem
from jupyter_gpuws.host.files import read_start
from jupyter_gpuws.host.paths import Problem

INFO_SUFFIX = ".trashinfo"
_ID_DIGITS = 16


@dataclass
class Trashed:
    """Either half may be missing: a delete on a full disk leaves only an empty info file."""

    name: str
    payload: os.stat_result | None = None
    record: os.stat_result | None = None
    info: TrashInfo = TrashInfo()  # noqa: RUF009 (a tuple)
    fingerprint: int = 0
    tally: Tally | None = None

    @property
    def arrived_ns(self) -> int:
        return (
            self.record.st_mtime_ns
            if self.record
            else self.payload.st_ctime_ns
            if self.payload
            else 0
        )


class TrashCan:
    def __init__(self, site: Site, fence: Fence) -> None:
        self.site = site
        self._fence = fence
        self.entries = self._read()

    def id_of(self, entries: Iterable[Trashed]) -> str:
        return self._format(sum(entry.fingerprint for entry in entries))

    def select(self, ids: Sequence[str]) -> dict[str, list[Trashed]]:
        """The entries that each id names. A stale id is left out."""
        wanted = set(ids)
        selected = {id_: [e] for e in self.entries if (id_ := self.id_of([e])) in wanted}
        dated = (entry for entry in self.entries if entry.info.deleted_at is not None)
        for order in (
            sorted(self.entries, key=lambda entry: entry.arrived_ns),
            sorted(dated, key=lambda entry: entry.info.deleted_at or 0),
        ):
            total = 0
            for count, entry in enumerate(order, 1):
                total += entry.fingerprint
                if self._format(total) in wanted:
                    selected[self._format(total)] = order[:count]
        return selected

    def measure(self, entries: Iterable[Trashed]) -> Tally:
        total = Tally()
        with self._folder("files") as files:
            for entry in entries:
                entry.tally = measure(files, entry.name) if files and entry.payload else Tally()
                if entry.record:
                    entry.tally.add_overhead(entry.record)
                total.merge(entry.tally)
        return total

    def protection_of(self, entry: Trashed) -> str | None:
        guard, root = self.site.surroundings.guard, self.site.path
        paths = (f"{root}/files/{entry.name}", f"{root}/info/{entry.name}{INFO_SUFFIX}")
        return next(filter(None, map(guard.protection_of, paths)), None)

    def blocker(self, entry: Trashed) -> str | None:
        user_of = self.site.surroundings.user_of
        return self.protection_of(entry) or user_of(self.site.path, [("files", entry.name)])

    def describe(self, entry: Trashed) -> TrashItem:
        return TrashItem(
            id=self.id_of([entry]),
            name=os.path.basename(entry.info.original_path or "") or entry.name,
            original_path=entry.info.original_path,
            deleted_at=entry.info.deleted_at,
            bytes=entry.tally.bytes if entry.tally else None,
            files=entry.tally.files if entry.tally else None,
            blocked=self.blocker(entry),
        )

    def plan(self, entries: Sequence[Trashed], *, measured: bool) -> Plan:
        going, kept = [], []
        for entry in entries:
            if reason := self.blocker(entry):
                kept.append(Problem(entry.info.original_path or entry.name, reason))
            else:
                going.append(entry)
        item = replace(
            self.site.item(), id=self.id_of(entries), kept=tuple(kept[:NAMED]), kept_count=len(kept)
        )
        if measured:
            item = self._with_sizes(item, entries, going)
        names = tuple(entry.info.original_path or entry.name for entry in going[:NAMED])
        plan = Plan(item, tuple(map(unit_of, going)), names=names)
        return plan if going else plan.blocked_by(kept[0].reason)

    def _with_sizes(
        self, item: CacheItem, entries: Sequence[Trashed], going: Sequence[Trashed]
    ) -> CacheItem:
        total = self.measure(entries)
        freeable = Tally()
        for entry in going:
            freeable.merge(entry.tally or Tally())
        if total.problem:
            where, why = total.problem.path, total.problem.reason
            item = replace(item, uncounted=f"it holds more than is counted: {where}: {why}")
        return replace(
            item, bytes=total.bytes, files=total.files, freeable_bytes=freeable.freeable_bytes
        )

    def _read(self) -> list[Trashed]:
        entries: dict[str, Trashed] = {}
        with self._folder("info") as info:
            for name, status in _statuses(info) if info else ():
                if info and name.endswith(INFO_SUFFIX) and S_ISREG(status.st_mode):
                    stem = name.removesuffix(INFO_SUFFIX)
                    entries[stem] = Trashed(stem, record=status, info=self._info(info, name))
        with self._folder("files") as files:
            for name, status in _statuses(files) if files else ():
                entries.setdefault(name, Trashed(name)).payload = status
        if entries and not self._is_certainly_trash(entries.values()):
            raise Kept("it is linked to as the Trash, but holds no record of a deleted file")
        for entry in entries.values():
            inodes = [status and status.st_ino for status in (entry.payload, entry.record)]
            facts = (entry.name, inodes, entry.info.deleted_at, entry.arrived_ns)
            entry.fingerprint = int(digest(*facts, length=_ID_DIGITS), 16)
        return list(entries.values())

    def _is_certainly_trash(self, entries: Iterable[Trashed]) -> bool:
        is_named_so = os.path.basename(self.site.path) == os.path.basename(self.site.named)
        return is_named_so or any(entry.info.original_path for entry in entries)

    def _info(self, folder: Fence, name: str) -> TrashInfo:
        try:
            text = read_start(name, folder.descriptor)
        except OSError:
            return TrashInfo()
        return parse_trash_info(text, relative_paths_start_at(self.site.named))

    @contextmanager
    def _folder(self, name: str) -> Iterator[Fence | None]:
        with self._fence.copy(unlock=False) as fence:
            try:
                fence.enter(name)
            except FileNotFoundError:
                yield None
            else:
                yield fence

    def _format(self, total: int) -> str:
        return f"{self.site.id}-{total % 16**_ID_DIGITS:0{_ID_DIGITS}x}"


def _statuses(folder: Fence) -> Iterator[tuple[str, os.stat_result]]:
    for name in folder.names():
        try:
            yield name, folder.lstat(name)
        except FileNotFoundError:
            continue


def unit_of(entry: Trashed) -> Unit:
    """The payload goes first: if we are killed, what is left still shows under its own name."""
    steps = []
    if entry.payload:
        is_tree = S_ISDIR(entry.payload.st_mode)
        steps.append(
            Step(("files",), node_of(entry.name, entry.payload, "tree" if is_tree else "file"))
        )
    if entry.record:
        steps.append(Step(("info",), node_of(entry.name + INFO_SUFFIX, entry.record, "file")))
    return tuple(steps)
