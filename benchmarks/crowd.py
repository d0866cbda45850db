"""Fifty panels poll one server while it scans a large home, over and over."""

import asyncio
import json
import os
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import aiohttp
import psutil

from benchmarks import homes
from benchmarks.comparison import Figure
from benchmarks.gpus import eight_gpus
from tests.fence import write_settings
from tests.jupyter import Server, jupyter

_CLIENTS = 50
_WARM_UP_SECONDS = 15
_SECONDS = 90
_PROGRESS_SECONDS = 0.4
# What an open panel asks for besides the scan's progress, and how many seconds it waits between.
_POLLS = {"gpu?kernel=": 2, "history?limit=20": 5, "workspace": 15, "limit": 30, "allowance": 30}
_ON_OPENING = ("workspace", "caches", "trash?limit=0", "gpu-history", "versions", "findings")
_MIB = 2**20


def during_a_scan(scratch: Path) -> Iterator[Figure]:
    tree = homes.home(scratch)
    write_settings(scratch, roots=[tree])
    with eight_gpus(scratch), jupyter(scratch / "log", app="jupyter_server") as server:
        crowd = _Crowd(server, tree)
        asyncio.run(crowd.run())
    times = [each for route in crowd.times.values() for each in route]
    slowest = max(crowd.times, key=lambda route: _p99(crowd.times[route]))
    title = f"{_CLIENTS} clients, {len(times)} requests, {crowd.scans} scans"
    yield Figure(", ".join([title, *sorted(set(crowd.errors))]), len(crowd.errors), "errors", 0)
    yield Figure("Median", statistics.median(times) * 1000, "ms")
    yield Figure("p99", _p99(times) * 1000, "ms", most=100)
    yield Figure(f"p99 of the slowest route, {slowest}", _p99(crowd.times[slowest]) * 1000, "ms")
    for who, samples in crowd.memory.items():
        # A scan's tables grow and go, so a leak shows in the peaks.
        third = len(samples) // 3
        peaks = [max(samples[at * third : (at + 1) * third]) for at in range(3)]
        course = ", ".join(f"{peak / _MIB:.0f}" for peak in peaks)
        title = f"Growth of the peak memory of {who} ({course} MiB by thirds)"
        yield Figure(title, (peaks[-1] / peaks[0] - 1) * 100, "%", most=5)


class _Crowd:
    def __init__(self, server: Server, tree: Path) -> None:
        self._server = server
        self._progress = f"disk?path={quote(os.fspath(tree))}&offset=0&limit=6"
        self._is_warm = False
        self.times: dict[str, list[float]] = defaultdict(list)
        self.memory: dict[str, list[int]] = defaultdict(list)
        self.errors: list[str] = []
        self.scans = 0

    async def run(self) -> None:
        """Errors count from the start; times and memory once all panels have opened."""
        clients = [self._panel(random.Random(seed)) for seed in range(_CLIENTS)]
        work = asyncio.gather(self._keep_scanning(), _every(1, self._weigh), *clients)
        await asyncio.wait([work], timeout=_WARM_UP_SECONDS)
        self._is_warm = True
        await asyncio.wait([work], timeout=_SECONDS)
        work.cancel()
        with suppress(asyncio.CancelledError):
            await work

    async def _panel(self, chance: random.Random) -> None:
        async with self._connect() as client:

            async def poll(route: str, seconds: float) -> None:
                await asyncio.sleep(chance.uniform(0, seconds))
                await _every(seconds, lambda: self._ask(client, route))

            await asyncio.sleep(chance.uniform(0, _WARM_UP_SECONDS / 3))
            await asyncio.gather(*(self._ask(client, route) for route in _ON_OPENING))
            polls = _POLLS | {self._progress: _PROGRESS_SECONDS}
            await asyncio.gather(*(poll(*each) for each in polls.items()))

    async def _keep_scanning(self) -> None:
        async with self._connect() as client:
            while True:
                job = await self._ask(client, "scans", "POST")
                while job and job["state"] == "running":
                    await asyncio.sleep(0.1)
                    job = await self._ask(client, f"jobs/{job['id']}")
                if job and job["state"] != "done":
                    self.errors.append(f"scan: {job['state']}")
                self.scans += self._is_warm

    def _connect(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            headers={"Authorization": f"token {self._server.token}"},
            cookie_jar=aiohttp.CookieJar(unsafe=True),  # else it drops those of an IP address
            timeout=aiohttp.ClientTimeout(total=30),
            raise_for_status=True,
        )

    async def _ask(self, client: aiohttp.ClientSession, route: str, method="GET") -> dict | None:
        name = route.partition("?")[0].partition("/")[0]
        counts, started = self._is_warm, time.perf_counter()
        try:
            async with client.request(method, self._server.url(f"gpuws/v1/{route}")) as reply:
                answer = json.loads(await reply.read())
        except (aiohttp.ClientError, asyncio.TimeoutError, ValueError) as error:
            self.errors.append(f"{name}: {getattr(error, 'status', type(error).__name__)}")
            return None
        if counts:
            self.times[name].append(time.perf_counter() - started)
        return answer

    async def _weigh(self) -> None:
        if self._is_warm:
            server = psutil.Process(self._server.process.pid)
            children = await asyncio.to_thread(server.children, recursive=True)
            self.memory["the server"].append(_resident_bytes(server))
            self.memory["its children"].append(sum(map(_resident_bytes, children)))


async def _every(seconds: float, step: Callable[[], Awaitable[object]]) -> None:
    """As Lumino's Poll does, it waits from the end of each step."""
    while True:
        await step()
        await asyncio.sleep(seconds)


def _resident_bytes(process: psutil.Process) -> int:
    with suppress(psutil.NoSuchProcess):
        return process.memory_info().rss
    return 0


def _p99(times: list[float]) -> float:
    return sorted(times)[int(len(times) * 0.99)]
