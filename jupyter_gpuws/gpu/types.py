"""What is known about the GPUs at one moment. Unknown is None, never 0."""

from dataclasses import dataclass
from typing import Literal

from jupyter_gpuws.host.ownership import OwnerKind

GpuState = Literal["ok", "no-driver", "no-device", "driver-mismatch", "unresponsive", "error"]
STATES_WITHOUT_GPU = ("no-driver", "no-device")

# No process can compute on a GPU with less memory than this.
LESS_THAN_A_CONTEXT = 64 * 2**20


@dataclass(frozen=True)
class GpuProcess:
    """The `pid` of an unattributed process is the driver's number for it, and means nothing here.

    `only_open` is for a process in a container that has the device open: its memory, if it holds
    any, is among the unattributed. An `orphaned` one is the user's own, and can be ended.
    `idle_seconds` is its kernel's, and 0 while that is busy.
    """

    pid: int
    name: str | None = None
    memory_bytes: int | None = None
    kernel_id: str | None = None
    notebook: str | None = None
    owner: OwnerKind = "unattributed"
    terminal: str | None = None
    idle_seconds: float | None = None
    command: str | None = None
    started_at: float | None = None
    orphaned: bool = False
    only_open: bool = False
    slice_index: int | None = None


@dataclass(frozen=True)
class GpuSlice:
    """A MIG instance."""

    index: int
    uuid: str | None = None
    name: str | None = None
    visible: bool | None = None
    memory_used_bytes: int | None = None
    memory_total_bytes: int | None = None
    gpu_instance: int | None = None
    compute_instance: int | None = None


@dataclass(frozen=True)
class Gpu:
    """`problem` says why figures are missing. `processes` has the largest first."""

    index: int
    uuid: str | None = None
    name: str | None = None
    visible: bool | None = None
    compute_capability: str | None = None
    memory_used_bytes: int | None = None
    memory_total_bytes: int | None = None
    utilization_percent: int | None = None
    temperature_celsius: int | None = None
    power_watts: float | None = None
    problem: str | None = None
    processes: tuple[GpuProcess, ...] = ()
    vendor: Literal["nvidia", "amd"] = "nvidia"
    cuda_index: int | None = None
    unified_memory: bool = False
    warnings: tuple[str, ...] = ()
    slices: tuple[GpuSlice, ...] = ()


@dataclass(frozen=True)
class GpuStatus:
    """`reason` explains every state but "ok". `cuda_version` is the newest the driver supports."""

    state: GpuState
    reason: str | None
    driver_version: str | None
    cuda_version: str | None
    gpus: tuple[Gpu, ...]
    sampled_at: float
    notes: tuple[str, ...] = ()
