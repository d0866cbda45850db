"""The driver is a kernel module and a library, and the two must be of one version."""

import os
import re
from collections.abc import Iterator

from jupyter_gpuws.doctor.checks.shadowed_libraries import take_off_path
from jupyter_gpuws.doctor.compatibility import numbers
from jupyter_gpuws.doctor.facts import Facts
from jupyter_gpuws.doctor.types import Finding
from jupyter_gpuws.doctor.wording import for_administrator, gpu_name, located
from jupyter_gpuws.stack.loader import LIBRARY_PATH, Link

_CONSUMER_CARD = re.compile(r"GeForce|TITAN", re.IGNORECASE)
_CAPABILITIES = "NVIDIA_DRIVER_CAPABILITIES"
_MISMATCH = "driver-library-mismatch"
_TITLE = "Parts of the GPU driver have different versions"
_RESTART = "restart the machine, so that NVIDIA's kernel module and libraries match again."


def check(facts: Facts) -> Iterator[Finding]:
    link = facts.driver_link
    library = link.found if link else None
    module = f"The kernel module is {facts.driver or 'of another version'}"
    versions = {numbers(facts.driver), numbers(library.version if library else None)}
    differs = len(versions) == 2 and all(versions)
    if facts.status.state == "driver-mismatch" and not (differs and link and _is_chosen(link)):
        other = f", and the library is {located(library)}" if library and differs else ""
        evidence = f"The driver's library will not start, as after an update. {module}{other}."
        yield Finding(_MISMATCH, "error", _TITLE, evidence, for_administrator(facts, _RESTART))
        return
    if link and not library and facts.cuda_gpus and _lacks_compute(facts):
        yield Finding(
            "missing-cuda-library",
            "error",
            "This container can see its GPU, but cannot compute on it",
            f"{_CAPABILITIES} is {facts.variables[_CAPABILITIES]!r}, so {link.name} was left out.",
            for_administrator(facts, f"start this container with compute in {_CAPABILITIES}."),
        )
    if not (link and library and (facts.cuda_gpus or facts.status.state == "driver-mismatch")):
        return
    if os.path.basename(link.folder or "") == "stubs":
        title = "A stub hides the real GPU driver"
        evidence = f"{library.path} serves only for linking, but is found through {link.through}."
        yield Finding("library-shadowed", "error", title, evidence, *_remedy(facts, link))
    elif forward_compatible_driver(facts):
        if cards := [gpu for gpu in facts.cuda_gpus if _CONSUMER_CARD.search(gpu.name or "")]:
            yield Finding(
                "forward-compat-unsupported",
                "error",
                f"The forward-compatible driver does not work on {gpu_name(cards[0])}",
                f"{module}, but CUDA would load {located(library)}, made for data-centre GPUs.",
                *_remedy(facts, link),
            )
    elif differs:
        evidence = f"{module}, but CUDA would load {located(library)}."
        yield Finding(_MISMATCH, "error", _TITLE, evidence, *_remedy(facts, link))


def forward_compatible_driver(facts: Facts) -> str | None:
    """The version of a `cuda-compat` library that stands in for an older driver."""
    library = facts.driver_link and facts.driver_link.found
    if library and "compat" in library.path and numbers(library.version) > numbers(facts.driver):
        return library.version
    return None


def _lacks_compute(facts: Facts) -> bool:
    """nvidia-smi needs only `utility`, so it looks well."""
    given = facts.variables.get(_CAPABILITIES, "")
    return facts.machine.in_container and bool(given) and not re.search("compute|all", given)


def _is_chosen(link: Link) -> bool:
    return link.through == LIBRARY_PATH


def _remedy(facts: Facts, link: Link) -> tuple[str, str | None]:
    if _is_chosen(link):
        return take_off_path(facts, link)
    is_extra = re.search("compat|stubs", link.folder or "")
    request = f"take {link.folder} out of the loader's search." if is_extra else _RESTART
    return for_administrator(facts, request), None
