"""CUDA needs the nvidia_uvm module. nvidia-smi does not, so it looks well without it."""

from collections.abc import Iterator

from jupyter_gpuws.doctor.facts import Facts
from jupyter_gpuws.doctor.types import Finding
from jupyter_gpuws.doctor.wording import for_administrator

_LOAD = "nvidia-modprobe -u -c=0"


def check(facts: Facts) -> Iterator[Finding]:
    machine = facts.machine
    # WSL and Jetson reach the GPU by other files.
    if not facts.cuda_gpus or "nvidiactl" not in machine.devices or machine.uvm_is_open:
        return
    if any(gpu.unified_memory for gpu in facts.cuda_gpus):
        return
    command = None
    if "nvidia-uvm" in machine.devices:
        evidence = "You are not allowed to open /dev/nvidia-uvm."
        request = "let me read and write /dev/nvidia-uvm."
    elif machine.uvm_is_built is False:
        evidence = "/dev/nvidia-uvm is missing, and the module is not built for the running Linux."
        request = "reinstall NVIDIA's driver, so that it includes the nvidia_uvm module."
    elif machine.can_load_uvm:
        return  # it is loaded on first use
    else:
        evidence = "/dev/nvidia-uvm is missing, and CUDA cannot make it from here."
        restart = " on the host, then restart this container" if machine.in_container else ""
        request = f"load the nvidia_uvm module with {_LOAD}{restart}."
        command = _LOAD if machine.is_administrator else None
    title = "CUDA cannot start without the nvidia_uvm module"
    yield Finding(
        "uvm-module", "error", title, evidence, for_administrator(facts, request), command
    )
