"""The state behind the routes."""

import asyncio
import os
import time
from functools import cached_property, partial
from typing import TYPE_CHECKING

from jupyter_server.serverapp import ServerApp

from jupyter_gpuws import __version__
from jupyter_gpuws.disk.listing import Page
from jupyter_gpuws.disk.totals import kept_totals
from jupyter_gpuws.disk.types import DiskLimit
from jupyter_gpuws.host.paths import home_folder
from jupyter_gpuws.host.slurm import read_job
from jupyter_gpuws.server.gpus import GpuMonitor
from jupyter_gpuws.server.jobs import Job, Jobs
from jupyter_gpuws.server.kernels import list_kernels
from jupyter_gpuws.server.limits import FRESH_SECONDS, Limits
from jupyter_gpuws.server.rescue.watch import Rescue
from jupyter_gpuws.server.scans import Scans
from jupyter_gpuws.server.unattended.idle import IdleWatch
from jupyter_gpuws.server.waiting import SharedReading, in_thread
from jupyter_gpuws.settings import Settings, load_settings
from jupyter_gpuws.workspace.core import Workspace
from jupyter_gpuws.workspace.cost import estimate
from jupyter_gpuws.workspace.roots import find_roots, locate

if TYPE_CHECKING:
    from jupyter_gpuws.server.cleanups import Cleanups
    from jupyter_gpuws.server.doctor import Doctor
    from jupyter_gpuws.server.unattended.housekeeper import Housekeeper

# Each question goes to the one controller of a whole cluster.
_SLURM_SECONDS = 300


class Service:
    """Its larger parts load on first use, so that the first figures do not wait for them."""

    def __init__(self, settings: Settings, server: ServerApp, rescue: Rescue) -> None:
        self.rescue = rescue
        self.settings = settings
        self.server = server
        self.one_change = asyncio.Lock()
        self.jobs = Jobs(server.log)
        self.scans = Scans(find_roots(settings, server.root_dir), self.jobs, settings.scan_threads)
        self.gpus = GpuMonitor(server)
        self.limits = Limits(settings, partial(self.scans.totals, home_folder()))
        self.idle = IdleWatch(settings, server, self.gpus, self.one_change.locked)
        self._slurm = SharedReading(partial(in_thread, read_job), _SLURM_SECONDS)
        kept = partial(kept_totals, home_folder())
        self._kept_totals = SharedReading(partial(in_thread, kept), FRESH_SECONDS)

    async def describe(self, *, may_write: bool) -> dict[str, object]:
        settings = await in_thread(partial(load_settings, self.server.config))
        return {
            "version": __version__,
            "home": home_folder(),
            "roots": self.scans.roots,
            "read_only": settings.read_only or not may_write,
            "problems": settings.problems,
            "server_root": os.path.realpath(self.server.root_dir),
            "shows_hidden": bool(self.server.contents_manager.allow_hidden),
        }

    async def allowance(self) -> dict[str, object]:
        running = time.time() - self.server.web_app.settings["started"].timestamp()
        stored = await self.home_bytes() if self.settings.storage_monthly_price else None
        return {
            "now": time.time(),
            "cost": estimate(self.settings, running, self.idle.total_seconds, stored),
            "idle": self.idle.describe(),
            "job": await self._slurm.get(),
        }

    async def home_bytes(self) -> int | None:
        """Without a scan."""
        totals = await self.scans.totals(home_folder()) or await self._kept_totals.get()
        return totals[0] if totals else None

    @cached_property
    def cleanups(self) -> "Cleanups":
        from jupyter_gpuws.server.cleanups import Cleanups

        return Cleanups(self)

    @cached_property
    def housekeeper(self) -> "Housekeeper":
        from jupyter_gpuws.server.unattended.housekeeper import Housekeeper

        return Housekeeper(self)

    @cached_property
    def doctor(self) -> "Doctor":
        from jupyter_gpuws.server.doctor import Doctor

        return Doctor(self.server, self.gpus, self.limit, self.jobs)

    async def disk(self, path: str, offset: int, limit: int, or_outline: bool) -> dict[str, object]:
        root, _ = locate(path, self.scans.roots)
        page, room = await asyncio.gather(
            self.scans.list(path, Page(offset, limit), or_outline), self.limits.recent(root)
        )
        return page | {"limit": room}

    async def limit(self) -> DiskLimit:
        return await self.limits.of(next(iter(self.scans.roots), home_folder()))

    async def rescan(self, path: str | None, quick: bool = False) -> Job:
        job = self.scans.start(path, quick)
        self.cleanups.expire(keep_figures=True)
        self.limits.expire()
        return job

    async def close(self) -> None:
        await self.jobs.cancel_all()
        await self.scans.close()
        await self.gpus.close()

    async def workspace(self) -> Workspace:
        """With the settings as they are now: a protection must not wait for a restart."""
        settings = await in_thread(partial(load_settings, self.server.config))
        return Workspace(
            settings,
            await list_kernels(self.server),
            tuple(self.scans.roots),
            self.server.root_dir,
        )
