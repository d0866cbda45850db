"""The doctor, for the server's own Python or for one of its kernels."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from jupyter_server.serverapp import ServerApp

from jupyter_gpuws.disk.types import DiskLimit
from jupyter_gpuws.doctor.explain import Live, clues_of, ranked
from jupyter_gpuws.doctor.types import Diagnosis
from jupyter_gpuws.errors import NotFound, Unsupported, WorkspaceError
from jupyter_gpuws.host import child
from jupyter_gpuws.render.report import to_markdown
from jupyter_gpuws.server.gpus import GpuMonitor
from jupyter_gpuws.server.jobs import Job, Jobs
from jupyter_gpuws.server.kernels import list_kernels
from jupyter_gpuws.server.waiting import SharedReading, in_thread
from jupyter_gpuws.stack.types import Versions
from jupyter_gpuws.workspace import diagnosis
from jupyter_gpuws.workspace.diagnosis import Target

# A longer text would hold the interpreter for longer than a request may wait, even on a thread.
_SHORT_TEXT = 20_000
_TEXT_SECONDS = 60.0
_REMOTE = "This kernel runs on another machine, so it cannot be inspected. Run %gpuinfo in it."


class Doctor:
    def __init__(
        self,
        server: ServerApp,
        gpus: GpuMonitor,
        limit: Callable[[], Awaitable[DiskLimit]],
        jobs: Jobs,
    ) -> None:
        self._server = server
        self._gpus = gpus
        self._limit = limit
        self._jobs = jobs
        self._readings: dict[Target, SharedReading[tuple[Versions, Diagnosis]]] = {}
        self._deep_checks: dict[Target, Job] = {}

    async def examine(self, kernel_id: str | None) -> tuple[Versions, Diagnosis]:
        """The panel asks for both halves at once, and they share one reading."""
        target = await self._target(kernel_id)

        async def read() -> tuple[Versions, Diagnosis]:
            facts = (target, await self._gpus.get(), await self._limit())
            versions, found = await in_thread(partial(diagnosis.versions_and_diagnosis, *facts))
            return replace(versions, whose="the kernel" if kernel_id else "the server"), found

        self._readings = {key: each for key, each in self._readings.items() if each.is_current}
        return await self._readings.setdefault(target, SharedReading(read, fresh_seconds=1)).get()

    async def explain(self, text: str, kernel_id: str | None) -> Diagnosis:
        find = partial(clues_of, text)
        in_child = partial(child.call, find, deadline=_TEXT_SECONDS)
        clues = await in_thread(find if len(text) < _SHORT_TEXT else in_child)
        live = Live()
        if clues:
            # The text alone still gives an answer, for a kernel that is remote or has died.
            with suppress(WorkspaceError):
                await self._target(kernel_id)
                live = Live(await self._gpus.get(kernel_id), kernel_id, await self._limit())
                live = replace(live, findings=(await self.examine(kernel_id))[1].findings)
        return ranked(clues, live)

    async def report(self, kernel_id: str | None) -> str:
        facts = (await self._target(kernel_id), await self._gpus.get(), await self._limit())
        return await in_thread(lambda: to_markdown(diagnosis.report(*facts)))

    async def check_deeply(self, kernel_id: str | None) -> Job:
        """Joins the one that is running for this kernel: each takes some of the GPU."""
        target = await self._target(kernel_id)

        async def run(job: Job) -> Diagnosis:
            facts = (target, await self._gpus.get(), await self._limit())
            watched = partial(diagnosis.diagnose, deep=True, on_progress=job.report, stop=job.stop)
            return await in_thread(partial(watched, *facts))

        running = {key: job for key, job in self._deep_checks.items() if job.state == "running"}
        if target not in running:
            running[target] = self._jobs.start(run, needs="execute")
        self._deep_checks = running
        return running[target]

    async def _target(self, kernel_id: str | None) -> Target:
        if not kernel_id:
            return diagnosis.THIS_PROCESS
        if self._server.gateway_config.gateway_enabled:
            raise Unsupported(_REMOTE)
        for kernel in await list_kernels(self._server):
            if kernel.id == kernel_id:
                if kernel.pid is None:
                    raise Unsupported(_REMOTE)
                return Target(pid=kernel.pid)
        raise NotFound("There is no such kernel. It may have stopped.")
