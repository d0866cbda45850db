"""A build holds no code that this GPU can run."""

from collections.abc import Iterator

from jupyter_gpuws.doctor.checks.driver_parts import forward_compatible_driver
from jupyter_gpuws.doctor.compatibility import code_for, major, numbers, release_of, table
from jupyter_gpuws.doctor.facts import Facts
from jupyter_gpuws.doctor.remedies import suitable_build
from jupyter_gpuws.doctor.types import Finding, Severity
from jupyter_gpuws.doctor.wording import for_administrator, gpu_name, titled, together
from jupyter_gpuws.stack.types import Build


def check(facts: Facts) -> Iterator[Finding]:
    for capability, names, severity in kinds_of_gpu(facts):
        for build in facts.cuda_builds:
            yield from _against(facts, build, capability, names, severity)


def kinds_of_gpu(facts: Facts) -> Iterator[tuple[str, str, Severity]]:
    """Each compute capability, its GPUs' names, and how bad it is if they alone cannot be used."""
    gpus = facts.cuda_gpus
    for capability in dict.fromkeys(gpu.compute_capability for gpu in gpus):
        names = [gpu_name(gpu) for gpu in gpus if gpu.compute_capability == capability]
        if capability:
            yield capability, together(names), "error" if len(names) == len(gpus) else "warning"


def _against(
    facts: Facts, build: Build, capability: str, names: str, severity: Severity
) -> Iterator[Finding]:
    has = f"{names} has compute capability {capability}."
    holds = f"{titled(build)} holds code for {' '.join(build.architectures)}."
    code = code_for(capability, build.architectures, build.cuda)
    release = release_of("cuda", build.cuda)
    offered = facts.status.cuda_version
    if code == "PTX":
        is_newer = offered and numbers(build.cuda)[:2] > numbers(offered)
        if (
            is_newer
            and major(build.cuda) == major(offered)
            and not forward_compatible_driver(facts)
        ):
            request = f"update NVIDIA's driver to one made for CUDA {build.cuda} or newer."
            yield Finding(
                "ptx-newer-than-driver",
                severity,
                f"The driver cannot compile this {build.name} for {names}",
                f"{has} {holds} Only its PTX fits, which is of CUDA {build.cuda}, "
                f"and the driver compiles up to {offered}.",
                f"Use a build for CUDA {offered} or older, or a newer driver. "
                + for_administrator(facts, request),
            )
        return
    if code is None and build.architectures:
        if (major(capability) or 0) > table("cuda")["newest_gpu"]:
            title = f"{names} is newer than these checks"
            fix = "Run the deep check to see whether it works."
            yield Finding("unknown-version", "info", title, f"{has} {holds}", fix)
            return
        evidence = f"{has} {holds}"
    elif code is None and release and numbers(capability) < numbers(release["oldest_gpu"]):
        built = f"{titled(build)} is built for CUDA {build.cuda}"
        evidence = f"{has} {built}, which needs {release['oldest_gpu']} or higher."
    else:
        return
    remedy = suitable_build(facts, build)
    title = f"This {build.name} cannot run on {names}"
    yield Finding("gpu-unsupported-by-build", severity, title, evidence, remedy.fix, remedy.command)
