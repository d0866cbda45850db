"""There is a GPU, but the framework was built without support for it."""

from collections.abc import Iterator

from jupyter_gpuws.doctor.compatibility import numbers
from jupyter_gpuws.doctor.facts import Facts
from jupyter_gpuws.doctor.remedies import Remedy, suitable_build
from jupyter_gpuws.doctor.types import Finding
from jupyter_gpuws.doctor.wording import gpu_name, titled, together
from jupyter_gpuws.stack.builds import JAX_PLUGIN
from jupyter_gpuws.stack.packages import matching
from jupyter_gpuws.stack.types import JAX, PYTORCH, Build

_ACCELERATORS = {"nvidia": "cuda", "amd": "rocm"}
_BUILT_FOR = {"cpu": "the CPU only", "cuda": "CUDA", "rocm": "ROCm"}


def check(facts: Facts) -> Iterator[Finding]:
    gpus = facts.usable_gpus
    wanted = {_ACCELERATORS[gpu.vendor] for gpu in gpus}
    for build in facts.frameworks if gpus else ():
        if (why := _why_not(facts, build, wanted)) is None:
            continue
        remedy = Remedy(f"On the install page of {build.name}, choose the build for ROCm.")
        remedy = suitable_build(facts, build) if "cuda" in wanted else remedy
        is_served = any(each.accelerator in wanted for each in facts.frameworks if each != build)
        yield Finding(
            "cpu-only-build",
            # Beside a framework that does use the GPU, it probably came as a dependency.
            ("warning" if build.name == PYTORCH else "info") if is_served else "error",
            f"{build.name} will not use the GPU",
            f"{why}, so it leaves {together(map(gpu_name, gpus))} idle.",
            remedy.fix,
            remedy.command,
        )


def _why_not(facts: Facts, build: Build, wanted: set[str]) -> str | None:
    if build.accelerator in _BUILT_FOR and build.accelerator not in wanted:
        return f"{titled(build)} in {build.folder} is built for {_BUILT_FOR[build.accelerator]}"
    plugins = matching(JAX_PLUGIN, facts.stack.packages) if build.name == JAX else []
    for jaxlib in matching("jaxlib", facts.stack.packages)[:1] if plugins else ():
        if all(numbers(plugin.version) != numbers(jaxlib.version) for plugin in plugins):
            return f"jaxlib {jaxlib.version} ignores {plugins[0].name} {plugins[0].version}"
    return None
