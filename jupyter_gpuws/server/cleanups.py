"""What the server can clean, and the changes that it makes, one at a time."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from jupyter_gpuws.cleanup.inventory import Focus, Inventory
from jupyter_gpuws.cleanup.types import Caches, CleanResult, History, RestoreResult, Trash
from jupyter_gpuws.host.state import state_folder
from jupyter_gpuws.server.events import emit_cleanup
from jupyter_gpuws.server.inventory import SharedInventory
from jupyter_gpuws.server.jobs import Job
from jupyter_gpuws.server.waiting import in_thread
from jupyter_gpuws.workspace.cleaning import Cleaning
from jupyter_gpuws.workspace.core import Work, Workspace

if TYPE_CHECKING:
    from jupyter_gpuws.server.service import Service

_KEPT_INVENTORIES = 8

Change = CleanResult | RestoreResult


class Cleanups:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._inventories: dict[Focus, SharedInventory] = {}

    @property
    def counted_caches(self) -> Caches | None:
        """Without counting."""
        shared = self._inventories.get(Focus())
        return shared.last.caches if shared and shared.last else None

    async def caches(self) -> Caches:
        return (await self._inventory(Focus())).caches

    async def trash(
        self, older_than: float | None, newer_than: float | None, offset: int, limit: int
    ) -> Trash:
        return (await self._inventory(Focus("trash", older_than, newer_than))).trash(offset, limit)

    async def history(self, limit: int) -> History:
        return await in_thread(partial(Cleaning(Workspace(self._service.settings)).history, limit))

    async def cleaning(self) -> Cleaning:
        return Cleaning(await self._service.workspace())

    def start(
        self, cleaning: Cleaning, work: Work[Change], *, changes_files: bool, by: str = "user"
    ) -> Job:
        service = self._service

        async def run(job: Job) -> Change:
            watched = replace(cleaning.workspace, on_progress=job.report, stop=job.stop)
            if not changes_files:
                return await in_thread(partial(watched.run, work))
            async with service.one_change:
                try:
                    result = await in_thread(partial(watched.run, work))
                finally:
                    self.expire(keep_figures=False)
                    service.limits.expire()
            if isinstance(result, CleanResult):
                emit_cleanup(service.server, result, by)
            await service.scans.update([*result.changed_folders, os.path.realpath(state_folder())])
            return result

        return service.jobs.start(run, needs="write" if changes_files else "read")

    def expire(self, *, keep_figures: bool) -> None:
        for shared in self._inventories.values():
            shared.expire(keep_figures=keep_figures)

    async def _inventory(self, focus: Focus) -> Inventory:
        shared = self._inventories.pop(focus, None) or SharedInventory(
            focus, self._service.workspace, self._service.jobs
        )
        self._inventories[focus] = shared
        if len(self._inventories) > _KEPT_INVENTORIES:
            self._inventories.pop(next(iter(self._inventories))).expire(keep_figures=False)
        return await shared.get()
