"""Keeps the list of caches and Trash as fresh as its cost allows."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from jupyter_gpuws.cleanup.inventory import Focus, Inventory
from jupyter_gpuws.errors import WorkspaceError
from jupyter_gpuws.server.jobs import Job, Jobs
from jupyter_gpuws.server.waiting import in_thread
from jupyter_gpuws.workspace.cleaning import Cleaning
from jupyter_gpuws.workspace.core import Workspace

_PATIENCE_SECONDS = 1.5
_SHORTEST_REUSE_SECONDS = 10.0


class SharedInventory:
    """A quick count is taken afresh for each request. A slow one is polled, then reused."""

    def __init__(
        self, focus: Focus, get_workspace: Callable[[], Awaitable[Workspace]], jobs: Jobs
    ) -> None:
        self._focus = focus
        self._get_workspace = get_workspace
        self._jobs = jobs
        self._job: Job | None = None
        self.last: Inventory | None = None
        self._polled = False
        self._reuse_until = 0.0

    async def get(self) -> Inventory:
        job = self._job
        if job is None or (job.state != "running" and time.monotonic() > self._reuse_until):
            self._polled, self._reuse_until = False, 0.0
            job = self._job = self._jobs.start(self._count)
        await job.wait(_PATIENCE_SECONDS)
        if job is not self._job:
            return await self.get()
        if job.state == "failed":
            raise WorkspaceError(job.message)
        if job.state == "done" and self.last:
            return self.last
        self._polled = True
        if self.last:
            return self.last.outdated()
        return job.progress if isinstance(job.progress, Inventory) else Inventory.empty()

    def expire(self, *, keep_figures: bool) -> None:
        if self._job:
            self._job.stop.set()
        self._job = None
        if not keep_figures:
            self.last = None

    async def _count(self, job: Job) -> None:
        started = time.monotonic()
        workspace = replace(await self._get_workspace(), on_progress=job.report, stop=job.stop)
        try:
            inventory = await in_thread(lambda: Cleaning(workspace).inventory(self._focus))
        finally:
            job.progress = None
            if job is self._job and self._polled:
                took = time.monotonic() - started
                self._reuse_until = time.monotonic() + max(_SHORTEST_REUSE_SECONDS, 2 * took)
        if job is self._job:
            self.last = inventory
