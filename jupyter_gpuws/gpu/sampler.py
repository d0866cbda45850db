"""Samples the GPUs in a child, so that a hung driver cannot hold up the caller."""

from __future__ import annotations

import os
import re
import signal
import time
from collections.abc import Callable
from typing import cast

from jupyter_gpuws.errors import Unresponsive, WorkspaceError
from jupyter_gpuws.gpu import reasons
from jupyter_gpuws.gpu.holders import SAMPLER_NAME
from jupyter_gpuws.gpu.types import GpuStatus
from jupyter_gpuws.gpu.visibility import as_seen_with
from jupyter_gpuws.host.child import Child
from jupyter_gpuws.host.connection import Connection
from jupyter_gpuws.host.kernel import Server
from jupyter_gpuws.host.platform import require_linux
from jupyter_gpuws.host.processes import is_dead, is_ours, other_processes, read_entry

# Callers are promised an answer in 5 s, which includes starting and abandoning the child.
DEADLINE_SECONDS = 4.5
# A child keeps the library that it loaded and the devices that it found. Only a new one notices an
# upgraded driver, or a GPU that has come back.
LIFE_SECONDS = 300.0
TROUBLED_LIFE_SECONDS = 30.0

# Two, so that one which is stuck for good does not keep us from seeing the driver recover.
_MOST_STUCK = 2
_NO_SERVER = Server()


def read_gpus(server: Server = _NO_SERVER) -> GpuStatus:
    """One sample, as this process sees the GPUs."""
    with Sampler() as sampler:
        return as_seen_with(sampler.sample(server), os.environ)


class Sampler:
    """For one thread at a time. It starts a child when it needs one, also after `close`."""

    def __init__(self) -> None:
        require_linux()
        self._child: Child | None = None
        self._born_at = 0.0

    def __enter__(self) -> Sampler:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def sample(self, server: Server = _NO_SERVER) -> GpuStatus:
        """Never raises: every failure is a state with a reason."""
        try:
            if self._child is None or not self._child.is_alive():
                self.close()
                self._child, self._born_at = start_child(_serve), time.monotonic()
            self._child.send(server)
            status = cast(GpuStatus, answer_of(self._child))
        except (WorkspaceError, OSError) as error:
            status = failure(error)
        is_troubled = any(gpu.vendor == "nvidia" and gpu.uuid is None for gpu in status.gpus)
        life = TROUBLED_LIFE_SECONDS if is_troubled else LIFE_SECONDS
        if status.state != "ok" or time.monotonic() - self._born_at > life:
            self.close()
        return status

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.close()


def start_child(main: Callable[[Connection], None]) -> Child:
    if sum(map(_is_stuck_sampler, other_processes())) >= _MOST_STUCK:
        raise Unresponsive("Earlier children are still stuck in the driver.")
    return Child(main)


def answer_of(child: Child) -> object:
    if not child.poll(DEADLINE_SECONDS):
        raise Unresponsive(reasons.UNRESPONSIVE)
    return child.receive()


def failure(error: Exception) -> GpuStatus:
    if isinstance(error, Unresponsive):
        return GpuStatus("unresponsive", reasons.UNRESPONSIVE, None, None, (), time.time())
    return GpuStatus("error", f"Could not read the GPUs. {error}", None, None, (), time.time())


def _is_stuck_sampler(pid: int) -> bool:
    """Killed, and still there. Asking /proc finds those of earlier commands and kernels too."""
    if read_entry(pid, "comm").strip() != SAMPLER_NAME.encode() or not is_ours(pid):
        return False
    pending = re.search(rb"^ShdPnd:\s*(\w+)", read_entry(pid, "status"), re.MULTILINE)
    return bool(pending and int(pending[1], 16) >> (signal.SIGKILL - 1) & 1) and not is_dead(pid)


def _serve(connection: Connection) -> None:
    from jupyter_gpuws.gpu.probe import Probe

    probe = Probe()
    while True:
        connection.send(probe.sample(connection.recv()))
