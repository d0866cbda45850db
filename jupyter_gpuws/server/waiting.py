"""Waits for the blocking core without blocking the event loop."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from jupyter_gpuws.errors import Unresponsive

T = TypeVar("T")

_PATIENCE_SECONDS = 20.0
_MOMENT_SECONDS = 0.025


async def in_thread(function: Callable[[], T]) -> T:
    """Not on the loop's shared pool: a dead mount must not starve it, or hold up the exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="gpuws", daemon=True).start()
    return await asyncio.wrap_future(future)


class SharedReading(Generic[T]):
    """Callers that come together, or within `fresh_seconds`, share one reading."""

    def __init__(
        self,
        read: Callable[[], Awaitable[T]],
        fresh_seconds: float,
        patience_seconds: float | None = _PATIENCE_SECONDS,
    ) -> None:
        self._read = read
        self._fresh_seconds, self._patience_seconds = fresh_seconds, patience_seconds
        self._reading: asyncio.Future[T] | None = None
        self._fresh_until = 0.0
        self._last: tuple[T] | None = None

    async def get(self) -> T:
        reading = self._renew()
        await asyncio.wait([reading], timeout=self._patience_seconds)
        if not reading.done():  # it stays, so that threads do not pile up behind a dead mount
            raise Unresponsive("The disk is not answering.")
        return reading.result()

    async def get_or_last(self) -> T:
        """For polls. Whoever asks for the next value waits a moment, and the others not at all."""
        if not self.is_current:
            reading = self._renew()
            await asyncio.wait([reading], timeout=_MOMENT_SECONDS)
            if reading.done():
                return reading.result()
        return self._last[0] if self._last else await self.get()

    @property
    def is_current(self) -> bool:
        is_under_way = self._reading is not None and not self._reading.done()
        return is_under_way or time.monotonic() <= self._fresh_until

    def was_current_within(self, seconds: float) -> bool:
        return self.is_current or time.monotonic() <= self._fresh_until + seconds

    def _renew(self) -> asyncio.Future[T]:
        if self._reading is None or not self.is_current:
            self._reading = asyncio.ensure_future(self._take())
            self._reading.add_done_callback(self._remember)
        return self._reading

    async def _take(self) -> T:
        value = await self._read()
        self._fresh_until = time.monotonic() + self._fresh_seconds
        return value

    def _remember(self, reading: asyncio.Future[T]) -> None:
        has_failed = reading.cancelled() or reading.exception()
        self._last = None if has_failed else (reading.result(),)
