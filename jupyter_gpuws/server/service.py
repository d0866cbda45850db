"""The state behind the routes."""

import asyncio
from dataclasses import replace

from jupyter_server.serverapp import ServerApp

from jupyter_gpuws import __version__
from jupyter_gpuws.cleanup.types import CleanResult
from jupyter_gpuws.gpu.types import GpuStatus
from jupyter_gpuws.host.paths import home_folder
from jupyter_gpuws.server.inventory import SharedInventory
from jupyter_gpuws.server.jobs import Job, Jobs
from jupyter_gpuws.server.kernels import list_kernels
from jupyter_gpuws.server.scans import Scans
from jupyter_gpuws.server.waiting import SharedReading, in_thread
from jupyter_gpuws.settings import Settings
from jupyter_gpuws.stack.types import Versions
from jupyter_gpuws.workspace.core import Workspace
from jupyter_gpuws.workspace.roots import find_roots


class Service:
    def __init__(self, settings: Settings, server: ServerApp) -> None:
        self._settings = settings
        self._server = server
        self._one_cleanup = asyncio.Lock()
        self.jobs = Jobs(server.log)
        self.scans = Scans(find_roots(settings, server.root_dir), self.jobs)
        self.inventory = SharedInventory(self._workspace, self.jobs)
        self.gpus = SharedReading(self._read_gpus, fresh_seconds=1)
        self.versions = SharedReading(self._read_versions, fresh_seconds=1)

    def describe(self, *, may_write: bool) -> dict[str, object]:
        return {
            "version": __version__,
            "home": home_folder(),
            "roots": self.scans.roots,
            "read_only": self._settings.read_only or not may_write,
        }

    async def rescan(self, path: str | None) -> Job:
        job = self.scans.start(path)
        self.inventory.expire(keep_figures=True)
        return job

    async def clean(self, ids: list[object], confirm: bool = False, dry_run: bool = False) -> Job:
        workspace = await self._workspace()
        order = workspace.order(ids, confirm=confirm, dry_run=dry_run)

        async def work(job: Job) -> CleanResult:
            watched = replace(workspace, on_progress=job.report, stop=job.stop)
            async with self._one_cleanup:
                try:
                    result = await in_thread(lambda: watched.carry_out(order))
                finally:
                    self.inventory.expire(keep_figures=dry_run)
            touched = (item for item in result.items if item.status in ("cleaned", "partial"))
            await self.scans.update(item.path for item in touched if item.path)
            return result

        return self.jobs.start(work, changes_files=True)

    async def close(self) -> None:
        await self.jobs.cancel_all()
        await self.scans.close()

    async def _workspace(self) -> Workspace:
        return Workspace(self._settings, await list_kernels(self._server))

    async def _read_gpus(self) -> GpuStatus:
        return await in_thread((await self._workspace()).gpus)

    async def _read_versions(self) -> Versions:
        gpus = await self.gpus.get()
        return await in_thread(lambda: Workspace(self._settings).versions(gpus))
