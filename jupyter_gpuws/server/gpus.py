"""The one sampler that serves every tab. It samples when asked, and rests when nobody asks."""

import asyncio
import os
import time
from dataclasses import replace
from functools import partial
from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.serverapp import ServerApp

from jupyter_gpuws.errors import NotFound
from jupyter_gpuws.gpu.ending import Release, end, find_orphan
from jupyter_gpuws.gpu.history import GpuHistory
from jupyter_gpuws.gpu.sampler import Sampler
from jupyter_gpuws.gpu.types import STATES_WITHOUT_GPU, GpuStatus
from jupyter_gpuws.gpu.visibility import as_seen_with
from jupyter_gpuws.host.kernel import Server
from jupyter_gpuws.host.ownership import behind_wrappers
from jupyter_gpuws.host.processes import variables_of
from jupyter_gpuws.server.kernels import describe_server
from jupyter_gpuws.server.waiting import in_thread

FRESH_SECONDS = 1.0
# Each try at a driver that is absent or at fault costs a new process.
FAULT_FRESH_SECONDS = 5.0
# While our child has the driver open, nobody can unload it or reset a GPU.
REST_AFTER_SECONDS = 30.0

_ABSENT_SECONDS = 600
_VARIABLES_SECONDS = 0.3
_NOT_HERE = "That kernel is not running on this machine, so which GPUs it can see is unknown."


class GpuMonitor:
    def __init__(self, server: ServerApp) -> None:
        self.history = GpuHistory()
        self._server = server
        self._sampler = Sampler()
        self._turn = asyncio.Lock()
        self._latest: GpuStatus | None = None
        self._recorded: GpuStatus | None = None
        self._latest_owners: object = None
        self._fresh_until = 0.0
        self._rest: asyncio.TimerHandle | None = None
        self._resting: asyncio.Future[None] | None = None
        self._variables: dict[int, asyncio.Future[dict[str, str]]] = {}

    async def get(self, kernel_id: str | None = None) -> GpuStatus:
        """As that kernel sees the GPUs, or else as the server does."""
        server = await describe_server(self._server)
        status = await self._sample(server)
        if status is not self._recorded:
            self.history.add(status)
            self._recorded = status
        if not kernel_id or not status.gpus:
            return as_seen_with(status, os.environ)
        pid = next((kernel.pid for kernel in server.kernels if kernel.id == kernel_id), None)
        variables = await self._variables_of(pid) if pid else None
        if not variables:
            return replace(status, notes=(*status.notes, _NOT_HERE))
        return as_seen_with(status, variables)

    async def glance(self) -> GpuStatus:
        """For unattended work, whose samples are too far apart to chart."""
        status = self._latest
        if not (
            status
            and status.state in STATES_WITHOUT_GPU
            and time.time() - status.sampled_at < _ABSENT_SECONDS
        ):
            status = await self._sample(await describe_server(self._server))
        return as_seen_with(status, os.environ)

    async def release_kernel(self, kernel_id: str, *, restart: bool) -> Release:
        manager: Any = self._server.kernel_manager
        if kernel_id not in manager:
            raise NotFound("There is no such kernel. It may have stopped already.")
        act = manager.restart_kernel if restart else manager.shutdown_kernel
        await ensure_async(act(kernel_id))
        return Release("restart" if restart else "stop", done=True, kernel_id=kernel_id)

    async def end_process(self, pid: int, started_at: float) -> Release:
        self._fresh_until = 0.0
        orphan = find_orphan(await self.get(), pid, started_at)
        try:
            return await in_thread(partial(end, orphan))
        finally:
            self._fresh_until = 0.0

    async def close(self) -> None:
        if self._rest:
            self._rest.cancel()
        async with self._turn:
            await in_thread(self._sampler.close)

    async def _sample(self, server: Server) -> GpuStatus:
        # A restart or a rename must show at once.
        owners = [(kernel.id, kernel.pid, kernel.notebook) for kernel in server.kernels]
        async with self._turn:
            status = self._latest
            has_moved = status and status.state == "ok" and owners != self._latest_owners
            if status is None or has_moved or time.monotonic() > self._fresh_until:
                status = await in_thread(partial(self._sampler.sample, server))
                fresh = FRESH_SECONDS if status.state == "ok" else FAULT_FRESH_SECONDS
                self._latest, self._latest_owners = status, owners
                self._fresh_until = time.monotonic() + fresh
            if self._rest:
                self._rest.cancel()
            self._rest = asyncio.get_running_loop().call_later(REST_AFTER_SECONDS, self._begin_rest)
            return status

    def _begin_rest(self) -> None:
        self._resting = asyncio.ensure_future(self.close())

    async def _variables_of(self, pid: int) -> dict[str, str] | None:
        """Reading them blocks while the kernel is stuck in the driver: one thread waits for it."""
        self._variables = {key: each for key, each in self._variables.items() if not each.done()}
        if pid not in self._variables:
            reading = in_thread(lambda: variables_of(behind_wrappers(pid)))
            self._variables[pid] = asyncio.ensure_future(reading)
        done, _ = await asyncio.wait([self._variables[pid]], timeout=_VARIABLES_SECONDS)
        return done.pop().result() if done else None
