"""The limit of each root. On threads: a child for each poll would cost more than all the rest."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from jupyter_gpuws.disk.totals import Totals
from jupyter_gpuws.disk.types import DiskLimit
from jupyter_gpuws.errors import Unresponsive
from jupyter_gpuws.server.waiting import SharedReading, in_thread
from jupyter_gpuws.settings import Settings
from jupyter_gpuws.workspace.limits import NO_ANSWER, limit_of

# A quota is asked of a file server that a thousand others share.
FRESH_SECONDS = 60
_USABLE_SECONDS = 600


class Limits:
    """`home_totals` gives those of this server's own scan, which a full disk cannot keep."""

    def __init__(
        self, settings: Settings, home_totals: Callable[[], Awaitable[Totals | None]]
    ) -> None:
        self._settings, self._home_totals = settings, home_totals
        self._totals: Totals | None = None
        self._roots: dict[str, _RootLimit] = {}

    async def of(self, root: str) -> DiskLimit:
        return await (await self._for(root)).current()

    async def recent(self, root: str) -> DiskLimit:
        """A listing does not wait for a quota that is merely due to be asked again."""
        return await (await self._for(root)).recent()

    def expire(self) -> None:
        """A reading that is under way goes too: it may be from before the change."""
        self._roots.clear()

    async def _for(self, root: str) -> "_RootLimit":
        if self._settings.disk_limit and (totals := await self._home_totals()) != self._totals:
            self._totals = totals
            self.expire()
        if root not in self._roots:
            self._roots[root] = _RootLimit(partial(limit_of, self._settings, root, self._totals))
        return self._roots[root]


class _RootLimit:
    def __init__(self, read: Callable[[], DiskLimit]) -> None:
        self._reading = SharedReading(partial(in_thread, read), FRESH_SECONDS)
        self._last, self._usable_until = NO_ANSWER, 0.0
        self._renewal: asyncio.Future[DiskLimit] | None = None

    async def current(self) -> DiskLimit:
        try:
            self._last = await self._reading.get()
        except Unresponsive:
            self._last = NO_ANSWER
        self._usable_until = time.monotonic() + _USABLE_SECONDS
        return self._last

    async def recent(self) -> DiskLimit:
        if time.monotonic() > self._usable_until:
            return await self.current()
        if not self._reading.is_current:
            self._renewal = asyncio.ensure_future(self.current())
        return self._last
