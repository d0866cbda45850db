"""Mending the parts of a build that has to go would bring it back, or damage its successor."""

from jupyter_gpuws.doctor.checks import cpu_only, driver_age, gpu_support
from jupyter_gpuws.doctor.facts import Facts
from jupyter_gpuws.doctor.remedies import Remedy, suitable_build
from jupyter_gpuws.stack.types import Build


def replacement(facts: Facts, build: Build) -> Remedy | None:
    """The remedy of another finding, if that one replaces this build."""
    remedy = suitable_build(facts, build)
    others = (found for each in (cpu_only, driver_age, gpu_support) for found in each.check(facts))
    return remedy if remedy.command and remedy.command in (e.command for e in others) else None
