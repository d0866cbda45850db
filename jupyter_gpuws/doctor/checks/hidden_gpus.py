"""A variable hides GPUs that the user probably means to use."""

from collections.abc import Iterator

from jupyter_gpuws.doctor.checks.no_gpu import ASK_SLURM, SLURM_REQUEST
from jupyter_gpuws.doctor.facts import Facts
from jupyter_gpuws.doctor.types import Finding

_CUDA = "CUDA_VISIBLE_DEVICES"
_AMD = ("ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", _CUDA)
_CODE = "cuda-visible-devices"


def check(facts: Facts) -> Iterator[Finding]:
    gpus = facts.nvidia_gpus or facts.status.gpus
    names = [name for name in (_AMD if facts.has_only_amd else [_CUDA]) if name in facts.variables]
    if not gpus or not names:
        return
    setting = " and ".join(f"{name} is {facts.variables[name]!r}" for name in names)
    numbering = "The only GPU is number 0" if len(gpus) == 1 else f"They are 0 to {len(gpus) - 1}"
    visible = [gpu for gpu in gpus if gpu.visible is not False]
    if not visible:
        title = f"{names[0]} hides every GPU"
        evidence = f"{setting}. {numbering}."
        is_off = facts.variables[names[0]] in ("", "-1", "NoDevFiles")
        if "SLURM_JOB_ID" in facts.variables and is_off:
            # The GPUs of this node may belong to other jobs.
            fix = f"Slurm sets it so in a job without a GPU. {ASK_SLURM}"
            yield Finding(_CODE, "warning", title, evidence, fix, SLURM_REQUEST)
            return
        fix = (
            "Unless you mean to use the CPU, remove it where it is set: in a cell, the kernel's "
            "kernel.json or your shell's start-up file. Then restart the kernel, or Jupyter."
        )
        yield Finding(_CODE, "warning", title, evidence, fix, f"unset {' '.join(names)}")
        return
    entries = [entry.strip() for entry in facts.variables[names[-1]].split(",")]
    entries = [entry for entry in entries[: (*entries, "-1").index("-1")] if entry]
    is_certain = all(gpu.visible is not None and not gpu.slices for gpu in gpus)
    if is_certain and len(visible) < min(len(entries), len(gpus)):
        yield Finding(
            _CODE,
            "warning",
            f"Only a part of {names[-1]} counts",
            f"{setting}, but {entries[len(visible)]!r} names no GPU, so the list ends there. "
            f"{numbering}.",
            "Correct the list, then restart the kernel.",
        )
