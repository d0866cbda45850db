"""Says whose each GPU process is, where the driver's pids can be trusted."""

import os
from collections.abc import Sequence
from dataclasses import replace

from jupyter_gpuws.gpu.types import Gpu, GpuProcess
from jupyter_gpuws.host.kernel import Kernel

# The kernel gives the first pid namespace a fixed inode number, PROC_PID_INIT_INO.
_INITIAL_PID_NAMESPACE = "pid:[4026531836]"


def in_initial_pid_namespace() -> bool:
    """NVML gives the host's pids. In a container, the same number is some other process."""
    try:
        return os.readlink("/proc/self/ns/pid") == _INITIAL_PID_NAMESPACE
    except OSError:
        return False


def with_owners(gpu: Gpu, kernels: Sequence[Kernel]) -> Gpu:
    return replace(gpu, processes=tuple(_named(process, kernels) for process in gpu.processes))


def _named(process: GpuProcess, kernels: Sequence[Kernel]) -> GpuProcess:
    # Here, so that a machine without GPU processes does not load psutil for every sample.
    from jupyter_gpuws.host.processes import owner_of

    owner = owner_of(process.pid, kernels)
    return replace(process, name=owner.name, kernel_id=owner.kernel_id, notebook=owner.notebook)
