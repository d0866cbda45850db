"""The limit of each root. On threads: a child for each poll would cost more than all the rest."""

from functools import partial

from jupyter_gpuws.disk.types import DiskLimit
from jupyter_gpuws.server.waiting import SharedReading, in_thread
from jupyter_gpuws.settings import Settings
from jupyter_gpuws.workspace.limits import limit_of

# A quota is asked of a file server that a thousand others share.
FRESH_SECONDS = 60


class Limits:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._readings: dict[str, SharedReading[DiskLimit]] = {}

    async def of(self, root: str) -> DiskLimit:
        if root not in self._readings:
            read = partial(in_thread, partial(limit_of, self._settings, root))
            self._readings[root] = SharedReading(read, FRESH_SECONDS)
        return await self._readings[root].get()

    def expire(self) -> None:
        for reading in self._readings.values():
            reading.expire()
