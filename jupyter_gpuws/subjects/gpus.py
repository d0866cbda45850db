"""The GPUs: once, again and again, and getting one back from a process that was left behind."""

import os
import threading
from argparse import Namespace
from collections.abc import Generator

from jupyter_gpuws.gpu.ending import Release, end, find_orphan
from jupyter_gpuws.gpu.history import GpuHistory
from jupyter_gpuws.gpu.sampler import Sampler, read_gpus
from jupyter_gpuws.gpu.visibility import as_seen_with
from jupyter_gpuws.render import next_steps
from jupyter_gpuws.render.document import Line
from jupyter_gpuws.render.gpus import describe_gpus, warn_of_ending
from jupyter_gpuws.subjects.answer import Answer, Proposal
from jupyter_gpuws.workspace.core import Workspace

_WATCH_SECONDS = 1.0
_WATCH_WITHOUT_GPUS_SECONDS = 10.0


def gpu(workspace: Workspace, arguments: Namespace) -> Answer:
    status = read_gpus()
    document = describe_gpus(status)
    if any(process.orphaned for each in status.gpus for process in each.processes):
        document += next_steps.after_orphans(arguments.program)
    return Answer(status, document, status.state not in ("unresponsive", "error"))


def watch(stop: threading.Event) -> Generator[Answer, None, None]:
    history = GpuHistory()
    with Sampler() as sampler:
        while True:
            status = as_seen_with(sampler.sample(), os.environ)
            history.add(status)
            yield Answer(status, describe_gpus(status, history.series()))
            if stop.wait(_WATCH_SECONDS if status.state == "ok" else _WATCH_WITHOUT_GPUS_SECONDS):
                return


def end_process(workspace: Workspace, arguments: Namespace) -> Answer | Proposal:
    shown = find_orphan(read_gpus(), arguments.pid)

    def accept(workspace: Workspace) -> Answer:
        workspace.require_writable()
        ended = end(find_orphan(read_gpus(), shown.pid, shown.started_at))
        return Answer(ended, [Line(f"Ended process {shown.pid}.", "good")])

    if arguments.yes and not arguments.dry_run:
        return accept(workspace)
    not_ended = Release("end", done=False, pid=shown.pid)
    preview = Answer(not_ended, warn_of_ending(shown))
    declined = Answer(not_ended, [Line("Nothing was ended.")])
    label = f"End process {shown.pid}"
    return preview if arguments.dry_run else Proposal(preview, label, accept, declined)
