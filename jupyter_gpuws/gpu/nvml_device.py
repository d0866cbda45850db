"""The figures of one NVIDIA GPU."""

import re
from typing import Any, NamedTuple

import pynvml

from jupyter_gpuws.gpu import reasons
from jupyter_gpuws.gpu.nvml_calls import Figures, if_any, query
from jupyter_gpuws.gpu.types import Gpu, GpuSlice

_THROTTLING = {
    0x04: reasons.AT_POWER_LIMIT,
    0x20: reasons.TOO_HOT,
    0x40: reasons.TOO_HOT,
    0x80: reasons.POWER_BRAKE,
}
_HARDWARE_SLOWDOWN, _ITS_KNOWN_CAUSES = 0x08, 0xC0
_INTEGRATED = re.compile(r"\b(GB10|Jetson|Tegra|Xavier|Orin|Thor|nvgpu)\b")

# Name, compute capability and minor number: they are asked for once.
_Identity = tuple[str | None, str | None, int | None]
_identities: dict[tuple[int, str | None], _Identity] = {}


class Listed(NamedTuple):
    """A process as the driver lists it."""

    pid: int
    memory_bytes: int | None
    computes: bool
    slice_index: int | None


class Device(NamedTuple):
    """`gpu` has no processes yet. `minor` is the N of /dev/nvidiaN, which need not be the index."""

    gpu: Gpu
    minor: int | None
    listed: list[Listed]


def read_device(index: int) -> Device:
    figures = Figures()
    handle = figures.read("details", query("nvmlDeviceGetHandleByIndex", index))
    if handle is None:
        return Device(Gpu(index, problem=figures.problem), None, [])
    uuid = figures.read("UUID", query("nvmlDeviceGetUUID", handle)) or None
    name, capability, minor = _identities.get((index, uuid)) or _identify(handle, figures)
    if figures.problem is None:
        _identities[index, uuid] = name, capability, minor
    mig_mode = if_any(query("nvmlDeviceGetMigMode", handle))
    is_divided = bool(mig_mode and mig_mode[0] == pynvml.NVML_DEVICE_MIG_ENABLE)
    is_integrated = bool(_INTEGRATED.search(name or ""))
    # What such GPUs do not give for the whole device is found in another way below.
    expected = Figures() if is_divided or is_integrated else figures

    used, total = _memory(handle, expected)
    rates = (Figures() if is_divided else figures).read(
        "utilization", query("nvmlDeviceGetUtilizationRates", handle)
    )
    temperature = figures.read(
        "temperature",
        query("nvmlDeviceGetTemperatureV", handle, pynvml.NVML_TEMPERATURE_GPU),
        query("nvmlDeviceGetTemperature", handle, pynvml.NVML_TEMPERATURE_GPU),
    )
    milliwatts = figures.read("power", query("nvmlDeviceGetPowerUsage", handle))
    slices, listed = _slices(handle, figures) if is_divided else ([], _listed(handle, figures))
    if is_divided:
        figures.note("", reasons.DIVIDED if slices else reasons.NO_SLICES)
        if total is None and slices:
            used, total = _sum_of(slices)
            figures.note("", reasons.MEMORY_OF_SLICES)
    elif is_integrated and total is None:
        used, total = _system_memory()
    if any(process.memory_bytes is None for process in listed):
        figures.note("memory per process", reasons.NOT_REPORTED)
    gpu = Gpu(
        index=index,
        uuid=uuid,
        name=name,
        compute_capability=capability,
        memory_used_bytes=used,
        memory_total_bytes=total,
        utilization_percent=None if rates is None else rates.gpu,
        temperature_celsius=temperature,
        power_watts=None if milliwatts is None else milliwatts / 1000,
        problem=figures.problem,
        unified_memory=is_integrated,
        warnings=_warnings(handle, is_idle=rates is not None and rates.gpu == 0),
        slices=tuple(slices),
    )
    return Device(gpu, minor, listed)


def _identify(handle: Any, figures: Figures) -> _Identity:
    name = figures.read("name", query("nvmlDeviceGetName", handle))
    capability = figures.read(
        "compute capability", query("nvmlDeviceGetCudaComputeCapability", handle)
    )
    minor = if_any(query("nvmlDeviceGetMinorNumber", handle))
    return name or None, capability and "{}.{}".format(*capability), minor


def _memory(handle: Any, figures: Figures) -> tuple[int | None, int | None]:
    # v1 counts the driver's own reserve as used, so an idle GPU looks busy.
    memory = figures.read(
        "memory",
        query("nvmlDeviceGetMemoryInfo", handle, pynvml.nvmlMemory_v2),
        query("nvmlDeviceGetMemoryInfo", handle),
    )
    return (None, None) if memory is None else (memory.used, memory.total)


def _system_memory() -> tuple[int, int]:
    import psutil  # slow to import, and few machines come here

    memory = psutil.virtual_memory()
    return memory.total - memory.available, memory.total


def _slices(parent: Any, figures: Figures) -> tuple[list[GpuSlice], list[Listed]]:
    """Asked one by one, because a container may ask its slices but not their parent."""
    slices, listed = [], []
    for index in range(
        figures.read("slices", query("nvmlDeviceGetMaxMigDeviceCount", parent)) or 0
    ):
        handle = if_any(query("nvmlDeviceGetMigDeviceHandleByIndex", parent, index))
        if handle is None:
            continue
        used, total = _memory(handle, figures)
        name = if_any(query("nvmlDeviceGetName", handle)) or ""
        part = GpuSlice(
            index=index,
            uuid=if_any(query("nvmlDeviceGetUUID", handle)) or None,
            name=name.partition(" MIG ")[2] or None,
            memory_used_bytes=used,
            memory_total_bytes=total,
            gpu_instance=if_any(query("nvmlDeviceGetGpuInstanceId", handle)),
            compute_instance=if_any(query("nvmlDeviceGetComputeInstanceId", handle)),
        )
        slices.append(part)
        listed += _listed(handle, figures, index)
    return slices, listed


def _sum_of(slices: list[GpuSlice]) -> tuple[int | None, int | None]:
    # The slices of one GPU instance share its memory.
    apart = {(part.gpu_instance, part.gpu_instance is None and part.index): part for part in slices}
    if any(part.memory_total_bytes is None for part in apart.values()):
        return None, None
    return (
        sum(part.memory_used_bytes or 0 for part in apart.values()),
        sum(part.memory_total_bytes or 0 for part in apart.values()),
    )


def _listed(handle: Any, figures: Figures, slice_index: int | None = None) -> list[Listed]:
    found: dict[int, Listed] = {}
    for kind, noting in (("Compute", figures), ("Graphics", Figures())):
        # The binding's plain call is v3, which drivers before 510 lack.
        calls = (f"nvmlDeviceGet{kind}RunningProcesses_v{version}" for version in (3, 2))
        for each in noting.read("processes", *(query(call, handle) for call in calls)) or ():
            # One that both computes and draws is in both lists, with its whole memory in each.
            process = Listed(each.pid, each.usedGpuMemory, kind == "Compute", slice_index)
            found.setdefault(each.pid, process)
    return list(found.values())


def _warnings(handle: Any, is_idle: bool) -> tuple[str, ...]:
    errors = if_any(
        query(
            "nvmlDeviceGetTotalEccErrors",
            handle,
            pynvml.NVML_MEMORY_ERROR_TYPE_UNCORRECTED,
            pynvml.NVML_VOLATILE_ECC,
        )
    )
    causes = if_any(
        query("nvmlDeviceGetCurrentClocksEventReasons", handle),
        query("nvmlDeviceGetCurrentClocksThrottleReasons", handle),
    )
    causes = causes or 0
    warnings = [reasons.memory_errors(errors)] if errors else []
    warnings += [words for bit, words in _THROTTLING.items() if causes & bit]
    if causes & _HARDWARE_SLOWDOWN and not causes & _ITS_KNOWN_CAUSES:
        warnings.append(reasons.SLOWED_BY_HARDWARE)
    if is_idle and reasons.AT_POWER_LIMIT in warnings:  # there is no work for it to slow
        warnings.remove(reasons.AT_POWER_LIMIT)
    return tuple(dict.fromkeys(warnings))
