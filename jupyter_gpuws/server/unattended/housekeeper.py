"""Expires the Trash and cleans caches, where the operator has asked for that."""

from __future__ import annotations

import time
from functools import partial
from typing import TYPE_CHECKING

from jupyter_gpuws.cleanup.types import CleanResult
from jupyter_gpuws.gpu.work import may_be_working
from jupyter_gpuws.server.waiting import in_thread
from jupyter_gpuws.workspace.cleaning import Cleaning
from jupyter_gpuws.workspace.core import Work
from jupyter_gpuws.workspace.housekeeping import cache_cleanup, trash_expiry

if TYPE_CHECKING:
    from jupyter_gpuws.server.service import Service

# On a shared volume that stays full, caches would otherwise be rebuilt and deleted every hour.
_CACHES_REST_SECONDS = 86_400


class Housekeeper:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._caches_due_at = 0.0

    async def make_round(self) -> None:
        service = self._service
        cleaning = await service.cleanups.cleaning()
        cleaning.workspace.require_writable()
        if expiry := await in_thread(partial(trash_expiry, cleaning)):
            await self._carry_out(cleaning, expiry)
        if time.monotonic() < self._caches_due_at:
            return
        cleaning = await service.cleanups.cleaning()  # the Trash may have taken long
        if any(kernel.busy for kernel in cleaning.workspace.kernels):
            return
        cleanup = await in_thread(partial(cache_cleanup, cleaning, await service.limit()))
        # A run in a terminal may yet read its compiled kernels, though it holds none of them open.
        if cleanup and not may_be_working(await service.gpus.glance()):
            self._caches_due_at = time.monotonic() + _CACHES_REST_SECONDS
            await self._carry_out(cleaning, cleanup)

    async def _carry_out(self, cleaning: Cleaning, work: Work[CleanResult]) -> None:
        job = self._service.cleanups.start(cleaning, work, changes_files=True, by="housekeeping")
        await job.wait()
