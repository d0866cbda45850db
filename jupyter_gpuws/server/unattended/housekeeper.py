"""Expires the Trash and cleans caches, where the operator has asked for that."""

from __future__ import annotations

import time
from functools import partial
from typing import TYPE_CHECKING

from jupyter_gpuws.server.waiting import in_thread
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
            await service.cleanups.start(
                cleaning, expiry, changes_files=True, by="housekeeping"
            ).wait()
        is_at_work = any(kernel.busy for kernel in cleaning.workspace.kernels)
        if is_at_work or time.monotonic() < self._caches_due_at:
            return
        if cleanup := await in_thread(partial(cache_cleanup, cleaning, await service.limit())):
            self._caches_due_at = time.monotonic() + _CACHES_REST_SECONDS
            await service.cleanups.start(
                cleaning, cleanup, changes_files=True, by="housekeeping"
            ).wait()
