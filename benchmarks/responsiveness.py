"""How much later the server answers other requests while it works for us."""

import http.client
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.comparison import Comparison
from tests.files import write
from tests.jupyter import BASE_URL, Server, jupyter

_ROUNDS = 3
_PANEL_POLL_SECONDS = 0.4


def during_a_scan(scratch: Path) -> Iterator[Comparison]:
    for number in range(300_000):
        folder = scratch / "home" / str(number // 10_000) / str(number // 15)
        if number % 15 == 0 or number % 10_000 == 0:
            folder.mkdir(parents=True, exist_ok=True)
        (folder / str(number)).touch()

    def scan(server: Server) -> None:
        server.ask("gpuws/v1/scans", "POST")
        while not server.ask("gpuws/v1/disk")["complete"]:
            time.sleep(_PANEL_POLL_SECONDS)

    yield _compare("p99 of other requests during a scan, against idle", scratch, scan)


def with_a_large_trash(scratch: Path) -> Iterator[Comparison]:
    can = scratch / "home/.local/share/Trash"
    for number in range(100_000):
        write(can / f"files/{number}.jpg", b"")
        record = f"[Trash Info]\nPath=/data/{number}.jpg\nDeletionDate=2026-01-02T03:04:05\n"
        write(can / f"info/{number}.jpg.trashinfo", record)

    def list_the_trash(server: Server) -> None:
        server.ask("gpuws/v1/scans", "POST")  # as the refresh button does: nothing is reused
        for route in ("gpuws/v1/trash", "gpuws/v1/caches"):
            while not server.ask(route)["complete"]:
                time.sleep(_PANEL_POLL_SECONDS)
        assert server.ask("gpuws/v1/trash?offset=50000")["item_count"] == 100_000

    title = "p99 of other requests while 100,000 Trash items are listed, against idle"
    yield _compare(title, scratch, list_the_trash)


def _compare(title: str, scratch: Path, work: Callable[[Server], None]) -> Comparison:
    idle, busy = [], []
    with jupyter(scratch / "log", app="jupyter_server") as server, ThreadPoolExecutor() as pool:
        for _ in range(_ROUNDS):
            idle += _latencies(server, pool.submit(time.sleep, 2).done)
            working = pool.submit(work, server)
            busy += _latencies(server, working.done)
            working.result()
    p99 = [statistics.quantiles(times, n=100)[98] for times in (idle, busy)]
    return Comparison(f"{title} (slowest {max(busy) * 1000:.0f} ms)", *p99, most_added=0.005)


def _latencies(server: Server, is_over: Callable[[], bool]) -> list[float]:
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    headers = {"Authorization": f"token {server.token}"}
    times = []
    while not is_over():
        started = time.perf_counter()
        connection.request("GET", f"{BASE_URL}api/status", headers=headers)
        connection.getresponse().read()
        times.append(time.perf_counter() - started)
        time.sleep(0.002)
    connection.close()
    return times
