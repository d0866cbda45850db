"""The state of the GPUs, read in a child so that a hung driver cannot hold up the caller."""

import os
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from jupyter_gpuws.errors import Unresponsive, WorkspaceError
from jupyter_gpuws.gpu import owners, reasons
from jupyter_gpuws.gpu.types import GpuStatus
from jupyter_gpuws.gpu.visibility import as_seen_with
from jupyter_gpuws.host import child
from jupyter_gpuws.host.kernel import Kernel
from jupyter_gpuws.host.platform import require_linux

# Callers are promised an answer in 5 s, which includes starting and abandoning the child.
DEADLINE_SECONDS = 4.5


def read_gpus(kernels: Sequence[Kernel] = ()) -> GpuStatus:
    """On Linux this never raises: every failure is a state with a reason."""
    require_linux()
    sample = partial(_sample, tuple(kernels), owners.in_initial_pid_namespace())
    try:
        status = child.call(sample, deadline=DEADLINE_SECONDS)
    except Unresponsive:
        return GpuStatus("unresponsive", reasons.UNRESPONSIVE, None, None, (), time.time())
    except (WorkspaceError, OSError) as error:
        return GpuStatus("error", f"Could not read the GPUs. {error}", None, None, (), time.time())
    return as_seen_with(status, os.environ)


def _sample(kernels: Sequence[Kernel], trust_pids: bool) -> GpuStatus:
    """Runs in the child. So does the naming: /proc can block on a process stuck in the driver."""
    from jupyter_gpuws.gpu import nvml

    status = nvml.sample()
    if not trust_pids:
        return status
    return replace(status, gpus=tuple(owners.with_owners(gpu, kernels) for gpu in status.gpus))
