"""What several signatures share."""

from jupyter_gpuws.doctor.explain.types import Strength

HINT, LIKELY, SURE, ROOT = Strength

ON_A_GPU = ("cuda", "gpu", "cudnn", "cublas", "cupy", "nccl", "nvidia", "nvml")

# After any of these a framework goes on to say that it found no GPU.
FAILED_STARTS = (
    "no-gpu",
    "uvm-module",
    "driver-too-old",
    "driver-library-mismatch",
    "forward-compat-unsupported",
    "container-lost-gpu-access",
    "fabric-manager-not-running",
    "cuda-visible-devices",
    "cpu-only-build",
    "gpu-unsupported-by-build",
    "cudnn-version-mismatch",
    "missing-cuda-library",
    "library-shadowed",
    "fork-after-cuda-init",
    "gpu-fault",
)
# After any of these the next library call fails in general terms, and so do the other ranks.
FAILURES = (
    *FAILED_STARTS,
    "out-of-memory",
    "device-side-assert",
    "illegal-memory-access",
    "ptx-newer-than-driver",
    "cudnn-arch-mismatch",
    "shared-memory",
    "nccl-duplicate-gpu",
    "disk-full",
    "gpu-busy",
)

_GAVE = "(returned|failed|failed with|err)( error| unknown error| status|)( code|)"


def cuda_error(numbers: str) -> tuple[str, ...]:
    """The ways in which programs print a bare error number, as in `cuda_error("100|38")`."""
    return (
        f"cuda (runtime |driver |)(error|failure)( code| number| status|) ({numbers})",
        f"cuda(Get|Set|Runtime|Driver|Malloc|Mem|Stream|Device) .. {_GAVE} ({numbers})",
        f"cuInit (0 |){_GAVE} ({numbers})",
        f"CUDA error at ... code=({numbers})",
        f"cudaSuccess ({numbers}) vs. 0",
    )
