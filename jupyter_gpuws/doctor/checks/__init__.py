"""The checks. Each is a function from `Facts` to findings, and is listed here once."""

from collections.abc import Callable, Iterable

from jupyter_gpuws.doctor.checks import (
    companions,
    cpu_only,
    cudnn,
    disk_space,
    driver_age,
    driver_parts,
    gpu_support,
    hidden_gpus,
    missing_libraries,
    mixed_paths,
    mixed_wheels,
    no_gpu,
    nvcc,
    shadowed_libraries,
    shared_memory,
    user_site,
    uvm,
)
from jupyter_gpuws.doctor.facts import Facts
from jupyter_gpuws.doctor.types import Diagnosis, Finding

Check = Callable[[Facts], Iterable[Finding]]

# Causes come before their effects. Within a severity, that is the order of the findings.
CHECKS: dict[str, Check] = {
    "the disk": disk_space.check,
    "the driver's parts": driver_parts.check,
    "the GPUs": no_gpu.check,
    "the visible GPUs": hidden_gpus.check,
    "nvidia_uvm": uvm.check,
    "the user's packages": user_site.check,
    "CPU-only builds": cpu_only.check,
    "the driver's age": driver_age.check,
    "the support for these GPUs": gpu_support.check,
    "torchvision and torchaudio": companions.check,
    "missing libraries": missing_libraries.check,
    "the loader's search": shadowed_libraries.check,
    "cuDNN": cudnn.check,
    "NVIDIA's wheels": mixed_wheels.check,
    "modules and paths": mixed_paths.check,
    "nvcc": nvcc.check,
    "shared memory": shared_memory.check,
}
_SEVERITIES = ("error", "warning", "info")


def examine(facts: Facts, more: Iterable[Finding] = ()) -> Diagnosis:
    findings: list[Finding] = []
    problems = list(facts.problems)
    for subject, check in CHECKS.items():
        try:
            findings += check(facts)
        except Exception as error:  # one check must not take the others down
            problems.append(f"Could not check {subject}: {error!r}.")
    ranked = sorted(dict.fromkeys([*findings, *more]), key=lambda f: _SEVERITIES.index(f.severity))
    return Diagnosis(tuple(ranked), tuple(problems))
