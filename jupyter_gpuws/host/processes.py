"""Processes as /proc shows them. psutil takes longer to trace one than a whole GPU sample may."""

import os
import time
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

_LONG_ENTRIES, _LARGEST_ENTRY = ("cmdline", "environ"), 2**21


class Process(NamedTuple):
    pid: int
    name: str
    parent: int
    session: int
    started_at: float


def other_processes() -> list[int]:
    pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    return [pid for pid in pids if pid != os.getpid()]


def read_process(pid: int) -> Process | None:
    """None if it has ended, or is hidden from this user."""
    start, _, rest = read_entry(pid, "stat").rpartition(b") ")
    if not rest:
        return None
    fields = rest.split()
    ticks = int(fields[19]) / os.sysconf("SC_CLK_TCK")
    name = os.fsdecode(start.partition(b" (")[2])
    return Process(pid, name, int(fields[1]), int(fields[3]), round(_boot_time() + ticks, 2))


class Family:
    """Reads each process once, however many descendants ask for it."""

    def __init__(self) -> None:
        self.get = cache(read_process)

    def lineage(self, pid: int) -> Iterator[Process]:
        """The process, then its ancestors."""
        seen = set()
        while pid and pid not in seen and (process := self.get(pid)):
            yield process
            seen.add(pid)
            pid = process.parent


def is_ours(pid: int) -> bool:
    try:
        return os.stat(f"/proc/{pid}").st_uid == os.geteuid()
    except OSError:
        return False


def is_dead(pid: int) -> bool:
    """Gone, or only waiting for its parent to notice."""
    status = read_entry(pid, "status")
    return not status or (b"State:\tZ" in status and b"Threads:\t1\n" in status)


def command_of(pid: int) -> list[str]:
    return _words(pid, "cmdline")


def variables_of(pid: int) -> dict[str, str]:
    """As it started. A variable that it sets later cannot be seen from outside."""
    return dict(word.split("=", 1) for word in _words(pid, "environ") if "=" in word)


def read_entry(pid: int, name: str) -> bytes:
    """With three system calls, where `open` makes seven."""
    try:
        descriptor = os.open(f"/proc/{pid}/{name}", os.O_RDONLY)
    except OSError:
        return b""
    try:
        return os.read(descriptor, _LARGEST_ENTRY if name in _LONG_ENTRIES else 8192)
    except OSError:
        return b""
    finally:
        os.close(descriptor)


def _words(pid: int, name: str) -> list[str]:
    return [os.fsdecode(word) for word in read_entry(pid, name).split(b"\0") if word]


def _boot_time() -> int:
    """Never kept: processes that compare start times must agree after the clock is set."""
    return int(time.time() - time.clock_gettime(time.CLOCK_BOOTTIME))
