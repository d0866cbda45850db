"""Wheels for different CUDA versions that cannot live in one environment."""

import re
from collections.abc import Iterator

from jupyter_gpuws.doctor.compatibility import major, numbers
from jupyter_gpuws.doctor.facts import Facts
from jupyter_gpuws.doctor.remedies import SAME_FILES, suitable_build
from jupyter_gpuws.doctor.types import Finding
from jupyter_gpuws.doctor.wording import titled, together
from jupyter_gpuws.stack.packages import matching, normalised
from jupyter_gpuws.stack.types import CUPY, JAX, PYTORCH, Build, Package
from jupyter_gpuws.stack.wheels import KNOWN

_ONLY_ONE = {CUPY: KNOWN[CUPY].packages, JAX: r"jax-cuda\d+-plugin"}
_PIN = re.compile(r"(nvidia[\w-]+) ?\(?==([\d.]+)")
_CODE = "mixed-cuda-versions"


def check(facts: Facts) -> Iterator[Finding]:
    if facts.has_only_amd:
        return
    yield from _overwritten(facts)
    for name, pattern in _ONLY_ONE.items():
        found, build = matching(pattern, facts.stack.packages), facts.build(name)
        if build and _has_several_names(found):
            remedy = suitable_build(facts, build)
            title = f"{name} is installed for several CUDA versions"
            evidence = f"{_listed(found)} are in conflict."
            yield Finding(_CODE, "warning", title, evidence, remedy.fix, remedy.command)
    if torch := facts.build(PYTORCH):
        yield from _older_than_pinned(facts, torch)


def _overwritten(facts: Facts) -> Iterator[Finding]:
    groups = [
        matching(rf"{name}-cu\d+", _in(site, facts))
        for site in dict.fromkeys(package.site for package in facts.stack.packages)
        for name in SAME_FILES
    ]
    clashing = [each for group in groups if _has_several_names(group) for each in group]
    if not clashing:
        return
    majors = [major(build.cuda) for build in facts.cuda_builds if build.cuda]
    kept = [each for each in clashing if majors and each.name.endswith(f"-cu{majors[0]}")]
    fix = "Remove them all, and install again those for the CUDA version that you use."
    if len(set(majors)) > 1:
        fix += " Frameworks for different CUDA versions each need their own environment."
    command = None
    if kept and facts.installer.into == "environment":
        pins = [f"{package.name}=={package.version}" for package in kept]
        command = facts.installer.replace([package.name for package in clashing], *pins)
    title = "Wheels for different CUDA versions have overwritten each other"
    evidence = f"{_listed(clashing)} install the same files, and the last one won."
    yield Finding(_CODE, "warning", title, evidence, fix, command)


def _older_than_pinned(facts: Facts, torch: Build) -> Iterator[Finding]:
    """cuDNN has a check of its own."""
    matches = filter(None, map(_PIN.match, torch.requires))
    pins = {normalised(match[1]): match[2] for match in matches if "cudnn" not in match[1]}
    first = {package.name: package for package in reversed(facts.stack.packages)}
    older = [
        first[name]
        for name, pin in pins.items()
        if name in first and numbers(first[name].version)[:2] < numbers(pin)[:2]
    ]
    if older:
        wanted = [f"{package.name}=={pins[package.name]}" for package in older]
        yield Finding(
            _CODE,
            "warning",
            "PyTorch has older CUDA libraries than it was built with",
            f"{titled(torch)} asks for {together(wanted)}, but has {_listed(older)}.",
            "Put back the versions that it asks for, then restart the kernel.",
            facts.installer.install(*wanted) if facts.installer.into != "new" else None,
        )


def _has_several_names(packages: list[Package]) -> bool:
    return len({package.name for package in packages}) > 1


def _in(site: str, facts: Facts) -> list[Package]:
    return [package for package in facts.stack.packages if package.site == site]


def _listed(packages: list[Package]) -> str:
    return together(f"{package.name} {package.version}" for package in packages)
