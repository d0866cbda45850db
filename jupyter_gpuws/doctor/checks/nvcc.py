"""PyTorch refuses to build an extension with an nvcc of another major version."""

import shlex
from collections.abc import Iterator

from jupyter_gpuws.doctor.compatibility import major
from jupyter_gpuws.doctor.facts import Facts
from jupyter_gpuws.doctor.types import Finding
from jupyter_gpuws.doctor.wording import titled
from jupyter_gpuws.stack.types import PYTORCH


def check(facts: Facts) -> Iterator[Finding]:
    torch = facts.build(PYTORCH)
    if not (torch and torch.cuda and facts.compilers) or facts.has_only_amd:
        return
    compiler, *others = facts.compilers
    if major(torch.cuda) == major(compiler.release):
        return
    matching = [each for each in others if major(each.release) == major(torch.cuda)]
    fix = "This matters only when a package compiles CUDA code, as flash-attn and DeepSpeed do. "
    command: str | None
    if matching:
        fix += "Point CUDA_HOME at the matching toolkit first."
        command = f"export CUDA_HOME={shlex.quote(matching[0].name)}"
    else:
        fix += f"For that, load a module for CUDA {torch.cuda} or install conda's cuda-nvcc, "
        fix += "and point CUDA_HOME at it."
        command = facts.installer.with_conda("cuda-nvcc", f"cuda-version={torch.cuda}")
    found = "by default" if compiler.by == "default" else f"through {compiler.by}"
    yield Finding(
        "nvcc-mismatch",
        "warning",
        "nvcc does not match PyTorch, so CUDA extensions will not build",
        f"{titled(torch)} is built for CUDA {torch.cuda}, but the nvcc in {compiler.name}, "
        f"found {found}, is {compiler.release}.",
        fix,
        command,
    )
