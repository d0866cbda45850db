"""One scanner for each root, shared by every request and tab."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from jupyter_gpuws.disk.index import Listing
from jupyter_gpuws.disk.listing import Page
from jupyter_gpuws.disk.scanner import Scanner
from jupyter_gpuws.disk.totals import Totals
from jupyter_gpuws.disk.types import DiskLists, MapNode, ScanProgress
from jupyter_gpuws.errors import Unresponsive, WorkspaceError
from jupyter_gpuws.host.paths import is_within, parts_below
from jupyter_gpuws.render.data import fields_of
from jupyter_gpuws.server.jobs import Job, Jobs
from jupyter_gpuws.server.waiting import SharedReading, in_thread
from jupyter_gpuws.workspace.roots import locate

T = TypeVar("T")

_POLL_SECONDS = 0.05
_SHARED_SECONDS = 0.25
_STALE_SECONDS = 1.0
_BEGIN_SECONDS = 60.0
_UPDATE_SECONDS = 5.0
# Up to this, a whole scan is as quick as an update, and also sees what else has changed.
_QUICK_SCAN_SECONDS = 1.0


class Scans:
    def __init__(self, roots: Sequence[str], jobs: Jobs, threads: int | None = None) -> None:
        self.roots = roots
        self._jobs = jobs
        self._scans = {root: _RootScan(root, jobs, threads) for root in roots}

    async def list(self, path: str, page: Page, or_outline: bool) -> dict[str, object]:
        root, parts = locate(path, self.roots)
        scan = self._scans[root]
        running = scan.job.describe() if scan.job and scan.is_running else None
        listing = await scan.list(parts, page, or_outline)
        # Figures from before a scan's end must not come with the word that it has ended.
        job = running or (scan.job and scan.job.describe())
        # Nor are they complete before that word, or a rescan would join the scan that has ended.
        is_counting = listing.is_counting or bool(running) or scan.is_running
        return fields_of(listing.usage) | {
            "complete": listing.usage.complete and not is_counting,
            "counting": is_counting,
            "outline": listing.is_outline,
            "root": root,
            "scan": job,
        }

    async def lists(self, path: str, top: int, days: float) -> DiskLists:
        root, parts = locate(path, self.roots)
        return await self._scans[root].ask(lambda scanner: scanner.lists(parts, top, days))

    async def map(self, path: str) -> MapNode:
        root, parts = locate(path, self.roots)
        return await self._scans[root].ask(lambda scanner: scanner.map(parts))

    async def totals(self, path: str) -> Totals | None:
        """Only if they are at hand: this starts nothing."""
        with suppress(WorkspaceError):
            root, parts = locate(path, self.roots)
            return await self._scans[root].totals(parts)
        return None

    def start(self, path: str | None, quick: bool = False) -> Job:
        """Scans the root of `path`, or every root."""
        root, _ = locate(path or "", self.roots)
        if path is not None or len(self.roots) == 1:
            return self._scans[root].start(quick)
        jobs = [scan.start(quick) for scan in self._scans.values()]
        return self._jobs.start(partial(_all_of, jobs))

    async def update(self, paths: Iterable[str]) -> None:
        """Makes the figures true again after something below these folders was deleted."""
        changed = set(paths)
        await asyncio.gather(*(scan.update(changed) for scan in self._scans.values()))

    async def close(self) -> None:
        await asyncio.gather(*(scan.finish() for scan in self._scans.values()))


class _RootScan:
    def __init__(self, root: str, jobs: Jobs, threads: int | None) -> None:
        self._root = root
        self._threads = threads
        self._jobs = jobs
        self._scanner: Scanner | None = None
        self._opening = asyncio.Lock()
        self._began = asyncio.Event()
        self._began.set()
        self._last_seconds = float("inf")
        self._listings: dict[object, SharedReading[Listing]] = {}
        self.job: Job | None = None

    @property
    def is_running(self) -> bool:
        return self.job is not None and self.job.state == "running"

    @property
    def has_figures(self) -> bool:
        return self._scanner is not None and self._scanner.is_alive()

    def start(self, quick: bool = False) -> Job:
        if self.job is None or not self.is_running:
            self._began.clear()
            self._listings = {}
            self.job = self._jobs.start(partial(self._scan, quick))
        return self.job

    async def list(self, parts: tuple[str, ...], page: Page, or_outline: bool) -> Listing:
        """Every tab polls a running scan, and on a busy machine the child is slow to answer."""
        ask = partial(self.ask, lambda scanner: scanner.list(parts, page, or_outline))
        self._listings = {
            key: each
            for key, each in self._listings.items()
            if each.was_current_within(_STALE_SECONDS)
        }
        # A huge folder may take long, and the scanner has a deadline of its own.
        new = SharedReading(ask, _SHARED_SECONDS if self.is_running else 0, patience_seconds=None)
        shared = self._listings.setdefault((parts, page, or_outline, self.is_running), new)
        return await (shared.get_or_last() if self.is_running else shared.get())

    async def ask(self, question: Callable[[Scanner], T]) -> T:
        """Of the kept scan, if there is one. Otherwise this starts the first."""
        async with self._opening:
            if not (self.has_figures or self.is_running):
                try:
                    if not await in_thread((await self._open()).has_scan):
                        self.start()
                except WorkspaceError:
                    await self.close()
                    raise
        await self._began.wait()
        if self._scanner is None:
            raise WorkspaceError((self.job and self.job.message) or "The scan was abandoned.")
        return await in_thread(partial(question, self._scanner))

    async def totals(self, parts: Sequence[str]) -> Totals | None:
        if self._scanner is None or not self.has_figures:
            return None
        return await in_thread(partial(self._scanner.totals, parts))

    async def update(self, paths: Iterable[str]) -> None:
        inside = [parts_below(path, self._root) for path in paths if is_within(path, self._root)]
        if not inside or self._scanner is None or not self.has_figures:
            return
        if not self.is_running and self._last_seconds < _QUICK_SCAN_SECONDS:
            await self.start().wait(_UPDATE_SECONDS)
            return
        with suppress(WorkspaceError):  # the next listing says what is wrong with the scanner
            await in_thread(partial(_update, self._scanner, inside))
        self._listings = {}

    async def finish(self) -> None:
        if self._scanner:
            with suppress(WorkspaceError):
                await in_thread(self._scanner.finish_keeping)
        await self.close()

    async def close(self) -> None:
        scanner, self._scanner = self._scanner, None
        if scanner:
            await in_thread(scanner.close)

    async def _open(self) -> Scanner:
        if self._scanner is None or not self.has_figures:
            await self.close()
            self._scanner = await in_thread(partial(Scanner, self._root, self._threads))
        return self._scanner

    async def _scan(self, quick: bool, job: Job) -> ScanProgress | None:
        try:
            async with self._opening:
                scanner = await self._open()
            await in_thread(partial(_begin, scanner, quick, job))
        finally:
            self._began.set()
        started = time.monotonic()
        try:
            totals = await in_thread(partial(_follow, scanner, job))
        except Unresponsive:  # it did not even answer a request to stop
            await self.close()
            return None
        if not (quick or job.stop.is_set()):
            self._last_seconds = time.monotonic() - started
        return totals


def _begin(scanner: Scanner, quick: bool, job: Job) -> None:
    give_up_at = time.monotonic() + _BEGIN_SECONDS
    while not job.stop.is_set():
        try:
            return scanner.start_scan(quick)
        except Unresponsive:
            if time.monotonic() > give_up_at:
                raise
    return None


def _follow(scanner: Scanner, job: Job) -> ScanProgress | None:
    while not job.stop.is_set():
        with suppress(Unresponsive):  # a slow disk, or a long listing: the user may wait or cancel
            busy, progress = scanner.progress()
            job.report(progress)
            if not busy:
                return progress
        job.stop.wait(_POLL_SECONDS)
    scanner.stop_scan()
    return None


def _update(scanner: Scanner, folders: Sequence[Sequence[str]]) -> None:
    scanner.update(folders)
    give_up_at = time.monotonic() + _UPDATE_SECONDS
    while scanner.is_updating() and time.monotonic() < give_up_at:
        time.sleep(_POLL_SECONDS / 5)


async def _all_of(parts: Sequence[Job], whole: Job) -> ScanProgress:
    while True:
        running = [job for job in parts if job.state == "running"]
        counts = [job.progress for job in parts if isinstance(job.progress, ScanProgress)]
        total = ScanProgress(sum(c.bytes for c in counts), sum(c.files for c in counts))
        whole.report(total)
        if not running:
            break
        if whole.stop.is_set():
            await asyncio.gather(*(job.cancel() for job in running))
        await running[0].wait(_POLL_SECONDS)
    for job in parts:
        if job.state == "failed":
            raise WorkspaceError(job.message)
        if job.state == "cancelled":
            whole.stop.set()
    return total
