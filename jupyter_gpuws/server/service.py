"""The state behind the routes."""

import asyncio
import os
import time
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from jupyter_server.serverapp import ServerApp

from jupyter_gpuws import __version__
from jupyter_gpuws.cleanup.inventory import Focus, Inventory
from jupyter_gpuws.cleanup.types import Caches, CleanResult, History, RestoreResult, Trash
from jupyter_gpuws.disk.totals import kept_totals
from jupyter_gpuws.disk.types import DiskLimit
from jupyter_gpuws.host.paths import home_folder
from jupyter_gpuws.host.slurm import read_job
from jupyter_gpuws.host.state import state_folder
from jupyter_gpuws.server.events import emit_cleanup
from jupyter_gpuws.server.gpus import GpuMonitor
from jupyter_gpuws.server.inventory import SharedInventory
from jupyter_gpuws.server.jobs import Job, Jobs
from jupyter_gpuws.server.kernels import list_kernels
from jupyter_gpuws.server.limits import FRESH_SECONDS, Limits
from jupyter_gpuws.server.rescue.watch import Rescue
from jupyter_gpuws.server.scans import Scans
from jupyter_gpuws.server.unattended.housekeeper import Housekeeper
from jupyter_gpuws.server.unattended.idle import IdleWatch
from jupyter_gpuws.server.waiting import SharedReading, in_thread
from jupyter_gpuws.settings import Settings, load_settings
from jupyter_gpuws.workspace.cleaning import Cleaning
from jupyter_gpuws.workspace.core import Work, Workspace
from jupyter_gpuws.workspace.cost import estimate
from jupyter_gpuws.workspace.roots import find_roots, locate

if TYPE_CHECKING:
    from jupyter_gpuws.server.doctor import Doctor

_KEPT_INVENTORIES = 8
# Each question goes to the one controller of a whole cluster.
_SLURM_SECONDS = 300

Change = CleanResult | RestoreResult


class Service:
    def __init__(self, settings: Settings, server: ServerApp, rescue: Rescue) -> None:
        self.rescue = rescue
        self._settings = settings
        self._server = server
        self._one_change = asyncio.Lock()
        self.jobs = Jobs(server.log)
        self.scans = Scans(find_roots(settings, server.root_dir), self.jobs, settings.scan_threads)
        self._inventories: dict[Focus, SharedInventory] = {}
        self.gpus = GpuMonitor(server)
        self.limits = Limits(settings, partial(self.scans.totals, home_folder()))
        self.idle = IdleWatch(settings, server, self.gpus, self._one_change.locked)
        self.housekeeper = Housekeeper(self)
        self._slurm = SharedReading(partial(in_thread, read_job), _SLURM_SECONDS)
        kept = partial(kept_totals, home_folder())
        self._kept_totals = SharedReading(partial(in_thread, kept), FRESH_SECONDS)

    async def describe(self, *, may_write: bool) -> dict[str, object]:
        settings = await in_thread(partial(load_settings, self._server.config))
        return {
            "version": __version__,
            "home": home_folder(),
            "roots": self.scans.roots,
            "read_only": settings.read_only or not may_write,
            "problems": settings.problems,
            "server_root": os.path.realpath(self._server.root_dir),
            "shows_hidden": bool(self._server.contents_manager.allow_hidden),
        }

    async def allowance(self) -> dict[str, object]:
        running = time.time() - self._server.web_app.settings["started"].timestamp()
        stored = await self.home_bytes() if self._settings.storage_monthly_price else None
        return {
            "now": time.time(),
            "cost": estimate(self._settings, running, self.idle.total_seconds, stored),
            "idle": self.idle.describe(),
            "job": await self._slurm.get(),
        }

    async def home_bytes(self) -> int | None:
        """Without a scan."""
        totals = await self.scans.totals(home_folder()) or await self._kept_totals.get()
        return totals[0] if totals else None

    @property
    def counted_caches(self) -> Caches | None:
        """Without counting."""
        shared = self._inventories.get(Focus())
        return shared.last.caches if shared and shared.last else None

    @cached_property
    def doctor(self) -> "Doctor":
        from jupyter_gpuws.server.doctor import Doctor  # the status bar does not wait for it

        return Doctor(self._server, self.gpus, self.limit, self.jobs)

    async def disk(self, path: str, offset: int, limit: int) -> dict[str, object]:
        root, _ = locate(path, self.scans.roots)
        page, room = await asyncio.gather(
            self.scans.list(path, offset, limit), self.limits.recent(root)
        )
        return page | {"limit": room}

    async def limit(self) -> DiskLimit:
        return await self.limits.of(next(iter(self.scans.roots), home_folder()))

    async def caches(self) -> Caches:
        return (await self._inventory(Focus())).caches

    async def trash(
        self, older_than: float | None, newer_than: float | None, offset: int, limit: int
    ) -> Trash:
        return (await self._inventory(Focus("trash", older_than, newer_than))).trash(offset, limit)

    async def history(self, limit: int) -> History:
        return await in_thread(partial(Cleaning(Workspace(self._settings)).history, limit))

    async def _inventory(self, focus: Focus) -> Inventory:
        shared = self._inventories.pop(focus, None) or SharedInventory(
            focus, self.workspace, self.jobs
        )
        self._inventories[focus] = shared
        if len(self._inventories) > _KEPT_INVENTORIES:
            self._inventories.pop(next(iter(self._inventories))).expire(keep_figures=False)
        return await shared.get()

    async def rescan(self, path: str | None, quick: bool = False) -> Job:
        job = self.scans.start(path, quick)
        self._expire_inventories(keep_figures=True)
        self.limits.expire()
        return job

    def start(
        self, cleaning: Cleaning, work: Work[Change], *, changes_files: bool, by: str = "user"
    ) -> Job:
        async def run(job: Job) -> Change:
            watched = replace(cleaning.workspace, on_progress=job.report, stop=job.stop)
            if not changes_files:
                return await in_thread(partial(watched.run, work))
            async with self._one_change:
                try:
                    result = await in_thread(partial(watched.run, work))
                finally:
                    self._expire_inventories(keep_figures=False)
                    self.limits.expire()
            if isinstance(result, CleanResult):
                emit_cleanup(self._server, result, by)
            await self.scans.update([*result.changed_folders, os.path.realpath(state_folder())])
            return result

        return self.jobs.start(run, needs="write" if changes_files else "read")

    async def close(self) -> None:
        await self.jobs.cancel_all()
        await self.scans.close()
        await self.gpus.close()

    async def cleaning(self) -> Cleaning:
        return Cleaning(await self.workspace())

    async def workspace(self) -> Workspace:
        """With the settings as they are now: a protection must not wait for a restart."""
        settings = await in_thread(partial(load_settings, self._server.config))
        return Workspace(
            settings,
            await list_kernels(self._server),
            tuple(self.scans.roots),
            self._server.root_dir,
        )

    def _expire_inventories(self, *, keep_figures: bool) -> None:
        for shared in self._inventories.values():
            shared.expire(keep_figures=keep_figures)
