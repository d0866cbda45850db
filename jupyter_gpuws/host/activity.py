"""Signs that the user, or a job of theirs, is at work on this machine."""

import os
import re
import time
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from jupyter_gpuws.host.processes import Family, is_ours, other_processes, read_entry

# An idle kernel takes under 1% of a core. A download takes little more, but moves data.
_WORKING_CORES = 0.1
_WORKING_BYTES_A_SECOND = 100_000


class _Spent(NamedTuple):
    cpu_seconds: float
    bytes: int


class Workload:
    """Of the user's processes other than this one."""

    def __init__(self) -> None:
        self._before: dict[tuple[int, bytes], _Spent] | None = None
        self._read_at = 0.0

    def has_worked(self) -> bool:
        """Since the last call. The first cannot tell, and says that they have."""
        before, since = self._before, self._read_at
        now = dict(filter(None, map(_spent_by, _users_processes())))
        self._before, self._read_at = now, time.monotonic()
        if before is None:
            return True
        pairs = [(spent, before.get(process, _Spent(0, 0))) for process, spent in now.items()]
        seconds = self._read_at - since
        return (
            sum(new.cpu_seconds - old.cpu_seconds for new, old in pairs) > _WORKING_CORES * seconds
            or sum(new.bytes - old.bytes for new, old in pairs) > _WORKING_BYTES_A_SECOND * seconds
        )


def last_keystroke() -> float:
    """In any of the user's terminals, over SSH too: as `w` finds it."""
    times = [0.0]
    with suppress(OSError):
        for name in filter(str.isdigit, os.listdir("/dev/pts")):
            with suppress(OSError):
                status = os.stat(f"/dev/pts/{name}")
                times += [status.st_atime] if status.st_uid == os.geteuid() else []
    return max(times)


def _users_processes() -> list[int]:
    """Also those that they started under another name, as with sudo."""
    family, is_theirs = Family(), cache(is_ours)
    return [
        pid
        for pid in other_processes()
        if is_theirs(pid) or any(is_theirs(above.pid) for above in family.lineage(pid))
    ]


def _spent_by(pid: int) -> tuple[tuple[int, bytes], _Spent] | None:
    fields = read_entry(pid, "stat").rpartition(b") ")[2].split()
    if not fields or read_entry(pid, "comm").startswith(b"gpuws-"):
        return None
    # With its children that have ended, so that a loop of short commands is seen.
    ticks = sum(map(int, fields[11:15]))
    moved = sum(map(int, re.findall(rb"[rw]char: (\d+)", read_entry(pid, "io"))))
    return (pid, fields[19]), _Spent(ticks / os.sysconf("SC_CLK_TCK"), moved)
