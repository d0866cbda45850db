"""Explains a text with the help of what is known about this machine."""

import os
from contextlib import suppress

from jupyter_gpuws.doctor.explain import Live, clues_of, ranked
from jupyter_gpuws.doctor.types import Diagnosis
from jupyter_gpuws.errors import WorkspaceError
from jupyter_gpuws.gpu.sampler import read_gpus
from jupyter_gpuws.host.ownership import launch_of
from jupyter_gpuws.host.processes import read_process
from jupyter_gpuws.settings import Settings
from jupyter_gpuws.workspace.diagnosis import THIS_PROCESS, diagnose
from jupyter_gpuws.workspace.limits import home_limit


def explain_here(settings: Settings, text: str | bytes) -> Diagnosis:
    """For this process. The text alone still gives an answer where the machine gives none."""
    clues, live = clues_of(text), Live()
    if clues:
        with suppress(WorkspaceError):
            process = read_process(os.getpid())
            kernel_id = launch_of(process).kernel_id if process else None
            gpus, limit = read_gpus(), home_limit(settings)
            live = Live(gpus, kernel_id, limit)
            live = Live(gpus, kernel_id, limit, diagnose(THIS_PROCESS, gpus, limit).findings)
    return ranked(clues, live)
