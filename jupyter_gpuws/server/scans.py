"""One scanner for each root, shared by every request and tab."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from jupyter_gpuws.disk.listing import Page
from jupyter_gpuws.disk.scanner import Scanner
from jupyter_gpuws.disk.types import DiskUsage, ScanProgress
from jupyter_gpuws.errors import Unresponsive, WorkspaceError
from jupyter_gpuws.host.paths import is_within, parts_below
from jupyter_gpuws.render.data import fields_of
from jupyter_gpuws.server.jobs import Job, Jobs
from jupyter_gpuws.server.waiting import in_thread
from jupyter_gpuws.workspace.roots import locate

_POLL_SECONDS = 0.1
_BEGIN_SECONDS = 60.0
_UPDATE_SECONDS = 5.0
# Up to this, a whole scan is as quick as an update, and also sees what else has changed.
_QUICK_SCAN_SECONDS = 1.0


class Scans:
    def __init__(self, roots: Sequence[str], jobs: Jobs) -> None:
        self.roots = roots
        self._jobs = jobs
        self._scans = {root: _RootScan(root, jobs) for root in roots}

    async def list(self, path: str, offset: int, limit: int) -> dict[str, object]:
        root, parts = locate(path, self.roots)
        scan = self._scans[root]
        if not scan.has_figures:
            scan.start()
        usage = await scan.list(parts, Page(offset, limit))
        return fields_of(usage) | {"root": root, "scan": scan.job and scan.job.describe()}

    def start(self, path: str | None) -> Job:
        """Scans the root of `path`, or every root."""
        root, _ = locate(path or "", self.roots)
        if path is not None or len(self.roots) == 1:
            return self._scans[root].start()
        return self._jobs.start(partial(_all_of, [scan.start() for scan in self._scans.values()]))

    async def update(self, paths: Iterable[str]) -> None:
        """Makes the figures true again after something below these folders was deleted."""
        changed = set(paths)
        await asyncio.gather(*(scan.update(changed) for scan in self._scans.values()))

    async def close(self) -> None:
        await asyncio.gather(*(scan.close() for scan in self._scans.values()))


class _RootScan:
    def __init__(self, root: str, jobs: Jobs) -> None:
        self._root = root
        self._jobs = jobs
        self._scanner: Scanner | None = None
        self._began = asyncio.Event()
        self._last_seconds = float("inf")
        self.job: Job | None = None

    @property
    def is_running(self) -> bool:
        return self.job is not None and self.job.state == "running"

    @property
    def has_figures(self) -> bool:
        return self._scanner is not None and self._scanner.is_alive()

    def start(self) -> Job:
        if self.job is None or not self.is_running:
            self._began.clear()
            self.job = self._jobs.start(self._scan)
        return self.job

    async def list(self, parts: Sequence[str], page: Page) -> DiskUsage:
        await self._began.wait()
        if self._scanner is None:
            raise WorkspaceError((self.job and self.job.message) or "The scan was abandoned.")
        return await in_thread(partial(self._scanner.list, parts, page))

    async def update(self, paths: Iterable[str]) -> None:
        inside = [parts_below(path, self._root) for path in paths if is_within(path, self._root)]
        if not inside or self._scanner is None or not self.has_figures:
            return
        if not self.is_running and (self._last_seconds < _QUICK_SCAN_SECONDS or () in inside):
            await self.start().wait(_UPDATE_SECONDS)
            return
        with suppress(WorkspaceError):  # the next listing says what is wrong with the scanner
            await in_thread(partial(_update, self._scanner, [parts for parts in inside if parts]))

    async def close(self) -> None:
        scanner, self._scanner = self._scanner, None
        if scanner:
            await in_thread(scanner.close)

    async def _scan(self, job: Job) -> ScanProgress | None:
        try:
            if self._scanner is None or not self.has_figures:
                await self.close()
                self._scanner = await in_thread(partial(Scanner, self._root))
            scanner = self._scanner
            await in_thread(partial(_begin, scanner, job))
        finally:
            self._began.set()
        started = time.monotonic()
        try:
            totals = await in_thread(partial(_follow, scanner, job))
        except Unresponsive:  # it did not even answer a request to stop
            await self.close()
            return None
        if not job.stop.is_set():
            self._last_seconds = time.monotonic() - started
        return totals


def _begin(scanner: Scanner, job: Job) -> None:
    give_up_at = time.monotonic() + _BEGIN_SECONDS
    while not job.stop.is_set():
        try:
            return scanner.start_scan()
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
    for parts in folders:
        scanner.update(parts)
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
