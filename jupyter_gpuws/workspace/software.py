"""The versions of this Python's GPU stack."""

from dataclasses import replace

from jupyter_gpuws.gpu.sampler import read_gpus
from jupyter_gpuws.gpu.types import GpuStatus
from jupyter_gpuws.stack.types import DRIVER, Component, Versions
from jupyter_gpuws.stack.versions import read_versions


def find_versions(gpus: GpuStatus | None = None) -> Versions:
    found = read_versions()
    driver, *others = found.components
    # Containers and WSL have a driver, but not the kernel module's files.
    if driver.version is None and (version := (gpus or read_gpus()).driver_version):
        return replace(found, components=(Component(DRIVER, version, None, "NVML"), *others))
    return found
