"""Traces a process to the notebook, console or terminal that its user knows it by."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from jupyter_gpuws.host.kernel import Kernel, Server
from jupyter_gpuws.host.processes import (
    Family,
    Process,
    command_of,
    is_ours,
    read_entry,
    variables_of,
)

OwnerKind = Literal[
    "notebook", "console", "kernel", "terminal", "server", "user", "other-user", "unattributed"
]

CONNECTION_FILE = re.compile(r"kernel-([\w.-]+)\.json$")
_SERVER_PROGRAM = re.compile(
    r"(^|/)(jupyter[-_]?(lab|notebook|server|nbclassic|labhub|hub(-singleuser)?)?|notebook)$"
)


@dataclass(frozen=True)
class Owner:
    """Of kind "user", `notebook` is the one that left the process behind."""

    kind: OwnerKind
    kernel: Kernel | None = None
    notebook: str | None = None
    terminal: str | None = None


class Tracer:
    """For one moment. Its pids must be of our own pid namespace."""

    def __init__(self, server: Server) -> None:
        self.family = Family()
        self._server_pid = server.pid
        self._leaders = {
            each.pid: Owner("terminal", terminal=each.name) for each in server.terminals
        }
        for kernel in server.kernels:
            if kernel.pid:
                self._leaders[kernel.pid] = Owner(kernel.kind, kernel, kernel.notebook)

    def owner_of(self, pid: int) -> Owner:
        lineage = list(self.family.lineage(pid))
        if not lineage:
            return Owner("unattributed")
        for process in lineage:
            # A job in the background loses its parent, but keeps the session that it started in.
            if owner := self._leaders.get(process.pid) or self._leaders.get(process.session):
                return owner
        if not is_ours(pid):
            return Owner("other-user")
        if self._is_server(pid):
            return Owner("server")
        variables = variables_of(pid)
        notebook = variables.get("JPY_SESSION_NAME", "")
        hint = os.path.basename(notebook) if notebook.endswith(".ipynb") else None
        if kernel_id := self._unlisted_kernel(lineage):
            return Owner(
                "notebook" if hint else "kernel", Kernel(kernel_id, None, hint, None), hint
            )
        return Owner("user", notebook=hint)

    def _is_server(self, pid: int) -> bool:
        """Or anything else whose end would take us or Jupyter with it."""
        if pid in (each.pid for each in self.family.lineage(self._server_pid or 1)):
            return True
        return any(map(_SERVER_PROGRAM.search, command_of(pid)[:3]))

    def _unlisted_kernel(self, lineage: Sequence[Process]) -> str | None:
        """The id of a living kernel above the process, which no server has told us of."""
        ancestors = {process.pid for process in lineage}
        for process in lineage:
            found = next(filter(None, map(CONNECTION_FILE.search, command_of(process.pid))), None)
            # A worker that a dead kernel forked has its command line, but no session leader.
            if found and process.session in ancestors:
                launcher = variables_of(process.pid).get("JPY_PARENT_PID", "")
                if launcher != str(self._server_pid) and launcher in map(str, ancestors):
                    return found[1]
        return None


def behind_wrappers(pid: int) -> int:
    """The kernel itself, where its kernelspec starts it through a script or `conda run`."""
    command = command_of(pid)
    files = set(filter(CONNECTION_FILE.search, command))
    for child in map(int, read_entry(pid, f"task/{pid}/children").split()):
        # A worker that the kernel forked has the very same command line.
        if (theirs := command_of(child)) != command and not files.isdisjoint(theirs):
            return behind_wrappers(child)
    return pid


def describe_holder(pid: int, kernels: Sequence[Kernel]) -> str:
    tracer = Tracer(Server(kernels=tuple(kernels)))
    owner, process = tracer.owner_of(pid), tracer.family.get(pid)
    if owner.kernel and owner.notebook:
        return owner.notebook
    return f"{process.name if process else 'a process'} (pid {pid})"
