"""Which GPUs CUDA lets a process use. NVML itself ignores `CUDA_VISIBLE_DEVICES`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from jupyter_gpuws.gpu.types import Gpu


def with_visibility(gpus: Sequence[Gpu], variables: Mapping[str, str]) -> tuple[Gpu, ...]:
    chosen = variables.get("CUDA_VISIBLE_DEVICES")
    # A list stays unknown: it counts in CUDA's order, which need not be NVML's.
    visible = {None: True, "": False}.get(chosen)
    return tuple(replace(gpu, visible=visible) for gpu in gpus)
