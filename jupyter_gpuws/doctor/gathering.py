"""Collects the facts about one Python, all in one child."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from jupyter_gpuws.disk.types import DiskLimit
from jupyter_gpuws.doctor import toolkits
from jupyter_gpuws.doctor.facts import Facts
from jupyter_gpuws.doctor.installing import Installer, read_installer
from jupyter_gpuws.doctor.machine import Machine, read_machine
from jupyter_gpuws.gpu.types import GpuStatus
from jupyter_gpuws.gpu.visibility import as_seen_with
from jupyter_gpuws.stack.attempts import Attempt, finish
from jupyter_gpuws.stack.environment import Environment
from jupyter_gpuws.stack.loader import Loader
from jupyter_gpuws.stack.survey import survey
from jupyter_gpuws.stack.versions import SEARCH_SECONDS

_SECONDS = 4.0
DEADLINE_SECONDS = 14.0


def gather(locate: Callable[[], Environment], gpus: GpuStatus, limit: DiskLimit) -> Facts:
    """For a child, as `survey` is."""
    environment = locate()
    stack = survey(environment, SEARCH_SECONDS)
    loader = Loader(environment, stack.packages)
    links = {
        build.name: Attempt(f"the libraries of {build.name}", partial(loader.links, build))
        for build in stack.builds
        if build.files
    }
    driver = Attempt("the folders of the driver's library", loader.driver)
    machine = Attempt(
        "/dev and /sys", lambda: read_machine(environment.root, environment.variables)
    )
    installer = Attempt(environment.prefixes[0], partial(read_installer, stack))
    compiler = Attempt("the folder of nvcc", partial(toolkits.compilers, stack))
    selections = Attempt("the search paths", partial(toolkits.selections, environment))
    problems = finish([*links.values(), driver, machine, installer, compiler, selections], _SECONDS)
    return Facts(
        stack,
        as_seen_with(replace(gpus, notes=()), environment.variables),
        limit,
        machine.result or Machine(),
        installer.result or Installer(environment.executable, environment.prefixes[0]),
        driver.result,
        {name: attempt.result or () for name, attempt in links.items()},
        compiler.result or (),
        selections.result or (),
        (*stack.versions.problems, *problems),
    )
