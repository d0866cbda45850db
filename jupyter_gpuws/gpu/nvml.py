"""The one door to NVML. Import it only in a child: any of these calls can hang in the driver."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import pynvml

from jupyter_gpuws.gpu import reasons
from jupyter_gpuws.gpu.types import Gpu, GpuProcess, GpuState, GpuStatus

_STATES: dict[int | None, tuple[GpuState, str]] = {
    pynvml.NVML_ERROR_LIBRARY_NOT_FOUND: ("no-driver", reasons.NO_DRIVER),
    pynvml.NVML_ERROR_DRIVER_NOT_LOADED: ("no-driver", reasons.NO_DRIVER),
    pynvml.NVML_ERROR_NOT_FOUND: ("no-device", reasons.NO_DEVICE),
    28: ("no-device", reasons.NO_DEVICE),  # GPU_NOT_FOUND, which older bindings do not name
    pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH: ("driver-mismatch", reasons.DRIVER_MISMATCH),
    pynvml.NVML_ERROR_TIMEOUT: ("unresponsive", reasons.UNRESPONSIVE),
    pynvml.NVML_ERROR_NO_PERMISSION: ("error", reasons.NO_ACCESS),
    pynvml.NVML_ERROR_OPERATING_SYSTEM: ("error", reasons.NO_ACCESS),
}
_CAUSES: dict[int | None, str] = {
    pynvml.NVML_ERROR_NOT_SUPPORTED: reasons.NOT_REPORTED,
    pynvml.NVML_ERROR_NO_PERMISSION: reasons.NOT_ALLOWED,
    pynvml.NVML_ERROR_FUNCTION_NOT_FOUND: reasons.TOO_OLD,
    pynvml.NVML_ERROR_GPU_IS_LOST: reasons.GPU_LOST,
    pynvml.NVML_ERROR_RESET_REQUIRED: reasons.GPU_NEEDS_RESET,
}
# The binding decodes names itself, and some WSL drivers return bytes that are not text.
_FAILURES = (pynvml.NVMLError, UnicodeDecodeError)

_Query = Callable[[], Any]


def sample() -> GpuStatus:
    """There is no nvmlShutdown: it is one more call that can block, and the child ends anyway."""
    try:
        pynvml.nvmlInit()
        count = pynvml.nvmlDeviceGetCount()
    except pynvml.NVMLError as error:
        state, reason = _STATES.get(error.value) or ("error", reasons.driver_failed(str(error)))
        return GpuStatus(state, reason, None, None, (), time.time())
    system = _Figures()
    driver = system.read("version", _query("nvmlSystemGetDriverVersion"))
    cuda = system.read(
        "CUDA version",
        _query("nvmlSystemGetCudaDriverVersion_v2"),
        _query("nvmlSystemGetCudaDriverVersion"),
    )
    return GpuStatus(
        state="ok" if count else "no-device",
        reason=None if count else reasons.NO_DEVICE,
        driver_version=driver or None,
        cuda_version=f"{cuda // 1000}.{cuda % 1000 // 10}" if cuda else None,
        gpus=tuple(_gpu(index) for index in range(count)),
        sampled_at=time.time(),
    )


class _Figures:
    """Reads figures one by one, and remembers why each missing one is missing."""

    def __init__(self) -> None:
        self.missing: dict[str, list[str]] = {}

    def read(self, label: str, *queries: _Query, optional: bool = False) -> Any:
        """The first answer, or None. An `optional` figure may be unsupported without comment."""
        causes = []
        for query in queries:
            try:
                return query()
            except _FAILURES as error:
                causes.append(_cause(error))
        # That one variant of a call is absent says less than how another one failed.
        cause = next((c for c in causes if c != reasons.TOO_OLD), reasons.TOO_OLD)
        if not (optional and cause == reasons.NOT_REPORTED):
            self.note(label, cause)
        return None

    def note(self, label: str, cause: str) -> None:
        self.missing.setdefault(cause, []).append(label)


def _gpu(index: int) -> Gpu:
    figures = _Figures()
    handle = figures.read("details", _query("nvmlDeviceGetHandleByIndex", index))
    if handle is None:
        return Gpu(index, problem=reasons.problem_text(figures.missing))
    name = figures.read("name", _query("nvmlDeviceGetName", handle))
    uuid = figures.read("UUID", _query("nvmlDeviceGetUUID", handle))
    capability = figures.read(
        "compute capability", _query("nvmlDeviceGetCudaComputeCapability", handle)
    )
    # v1 counts the driver's own reserve as used, so an idle GPU looks busy.
    memory = figures.read(
        "memory",
        _query("nvmlDeviceGetMemoryInfo", handle, pynvml.nvmlMemory_v2),
        _query("nvmlDeviceGetMemoryInfo", handle),
    )
    rates = figures.read("utilization", _query("nvmlDeviceGetUtilizationRates", handle))
    temperature = figures.read(
        "temperature",
        _query("nvmlDeviceGetTemperatureV", handle, pynvml.NVML_TEMPERATURE_GPU),
        _query("nvmlDeviceGetTemperature", handle, pynvml.NVML_TEMPERATURE_GPU),
    )
    milliwatts = figures.read("power", _query("nvmlDeviceGetPowerUsage", handle))
    processes = _processes(handle, figures)
    return Gpu(
        index=index,
        uuid=uuid or None,
        name=name or None,
        compute_capability=None if capability is None else "{}.{}".format(*capability),
        memory_used_bytes=None if memory is None else memory.used,
        memory_total_bytes=None if memory is None else memory.total,
        utilization_percent=None if rates is None else rates.gpu,
        temperature_celsius=temperature,
        power_watts=None if milliwatts is None else milliwatts / 1000,
        problem=reasons.problem_text(figures.missing),
        processes=processes,
    )


def _processes(handle: object, figures: _Figures) -> tuple[GpuProcess, ...]:
    memory: dict[int, int | None] = {}
    for kind in ("Compute", "Graphics"):
        # The binding's plain call is v3, which drivers before 510 lack.
        calls = (f"nvmlDeviceGet{kind}RunningProcesses_v{version}" for version in (3, 2))
        listed = figures.read(
            "processes", *(_query(call, handle) for call in calls), optional=kind == "Graphics"
        )
        for process in listed or ():
            # One that both computes and draws is in both lists, with its whole memory in each.
            if memory.get(process.pid) is None:
                memory[process.pid] = process.usedGpuMemory
    if None in memory.values():
        figures.note("memory per process", reasons.NOT_REPORTED)
    largest_first = sorted(memory, key=lambda pid: (-(memory[pid] or 0), pid))
    return tuple(GpuProcess(pid, memory_bytes=memory[pid]) for pid in largest_first)


def _query(function: str, *arguments: object) -> _Query:
    """By name, because older bindings lack some calls, just as older drivers do."""

    def ask() -> Any:
        if not hasattr(pynvml, function):
            raise pynvml.NVMLError(pynvml.NVML_ERROR_FUNCTION_NOT_FOUND)
        return getattr(pynvml, function)(*arguments)

    return ask


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return reasons.GARBLED
    return _CAUSES.get(getattr(error, "value", None)) or reasons.read_failed(str(error))
