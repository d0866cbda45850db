"""Names a process the way its user knows it: by its notebook, where it has one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

from jupyter_gpuws.host.kernel import Kernel


@dataclass(frozen=True)
class Owner:
    pid: int
    name: str | None = None
    kernel_id: str | None = None
    notebook: str | None = None

    def __str__(self) -> str:
        return self.notebook or f"{self.name or 'a process'} (pid {self.pid})"


def owner_of(pid: int, kernels: Sequence[Kernel]) -> Owner:
    """`pid` must be of our own pid namespace. Children count towards the kernel above them."""
    name = None
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        name = process.name()
        lineage = {pid, *(parent.pid for parent in process.parents())}
        for kernel in kernels:
            if kernel.pid in lineage:
                return Owner(pid, name, kernel.id, kernel.notebook)
    return Owner(pid, name)
