"""What is known about the GPUs at one moment. Unknown is None, never 0."""

from dataclasses import dataclass
from typing import Literal

GpuState = Literal["ok", "no-driver", "no-device", "driver-mismatch", "unresponsive", "error"]


@dataclass(frozen=True)
class GpuProcess:
    """`pid` is the driver's number for it, which inside a container is the host's."""

    pid: int
    name: str | None = None
    memory_bytes: int | None = None
    kernel_id: str | None = None
    notebook: str | None = None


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


@dataclass(frozen=True)
class GpuStatus:
    """`reason` explains every state but "ok". `cuda_version` is the newest the driver supports."""

    state: GpuState
    reason: str | None
    driver_version: str | None
    cuda_version: str | None
    gpus: tuple[Gpu, ...]
    sampled_at: float
