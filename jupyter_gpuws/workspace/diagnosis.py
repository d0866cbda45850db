"""The versions, the findings and the report for one Python. Each call uses one child to read.

They raise `BadRequest`, `NotFound` or `Refused` for a target that cannot be inspected. The checks
are imported on first use, so that other commands do not wait for them.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from jupyter_gpuws.disk.types import DiskLimit
from jupyter_gpuws.doctor.types import Diagnosis, Finding
from jupyter_gpuws.gpu.types import GpuStatus
from jupyter_gpuws.host import child
from jupyter_gpuws.stack.target import THIS_PROCESS, Target, locator
from jupyter_gpuws.stack.types import DRIVER, Component, Versions
from jupyter_gpuws.stack.versions import read_versions

if TYPE_CHECKING:
    from jupyter_gpuws.doctor.facts import Facts
    from jupyter_gpuws.doctor.report import Report

__all__ = ["THIS_PROCESS", "Target", "diagnose", "report", "versions", "versions_and_diagnosis"]


def versions(target: Target, gpus: GpuStatus) -> Versions:
    return _with_driver(read_versions(target), gpus)


def diagnose(
    target: Target,
    gpus: GpuStatus,
    limit: DiskLimit,
    *,
    deep: bool = False,
    on_progress: Callable[[str], None] | None = None,
    stop: threading.Event | None = None,
) -> Diagnosis:
    """Only `deep` runs the target's Python. The arguments after it serve only the deep check."""
    from jupyter_gpuws.doctor.checks import examine

    facts = _facts(target, gpus, limit)
    if not deep:
        return examine(facts)
    from jupyter_gpuws.doctor.deep import deep_check
    from jupyter_gpuws.doctor.explain import Live, explain

    live = Live(gpus, None, limit, examine(facts).findings)

    def causes(text: str) -> Sequence[Finding]:
        return explain(text, live).findings

    diagnosis = examine(facts, deep_check(facts, causes, on_progress=on_progress, stop=stop))
    stopped = ["The deep check was stopped before its end."] if stop and stop.is_set() else []
    return replace(diagnosis, problems=(*diagnosis.problems, *stopped))


def versions_and_diagnosis(
    target: Target, gpus: GpuStatus, limit: DiskLimit
) -> tuple[Versions, Diagnosis]:
    """For a summary: both from one reading."""
    from jupyter_gpuws.doctor.checks import examine

    facts = _facts(target, gpus, limit)
    return _with_driver(facts.stack.versions, gpus), examine(facts)


def report(target: Target, gpus: GpuStatus, limit: DiskLimit) -> Report:
    from jupyter_gpuws.doctor.checks import examine
    from jupyter_gpuws.doctor.gathering import DEADLINE_SECONDS
    from jupyter_gpuws.doctor.report import gather_for_report, make_report

    work = partial(gather_for_report, locator(target), gpus, limit)
    facts, names, system = child.call(work, deadline=DEADLINE_SECONDS)
    found = _with_driver(facts.stack.versions, gpus)
    return make_report(facts, found, examine(facts), names, system)


def _facts(target: Target, gpus: GpuStatus, limit: DiskLimit) -> Facts:
    from jupyter_gpuws.doctor.gathering import DEADLINE_SECONDS, gather

    return child.call(partial(gather, locator(target), gpus, limit), deadline=DEADLINE_SECONDS)


def _with_driver(found: Versions, gpus: GpuStatus) -> Versions:
    """Containers and WSL have a driver, but not the kernel module's files."""
    driver, *others = found.components
    if driver.version or not gpus.driver_version:
        return found
    is_amd = bool(gpus.gpus) and all(gpu.vendor == "amd" for gpu in gpus.gpus)
    source = "kernel module" if is_amd else "system library"
    driver = Component(DRIVER, gpus.driver_version, None, source)
    return replace(found, components=(driver, *others))
