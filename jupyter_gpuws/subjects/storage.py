"""What fills the disk."""

from argparse import Namespace

from jupyter_gpuws.render.disk import describe_disk
from jupyter_gpuws.subjects.answer import Answer
from jupyter_gpuws.workspace.core import Workspace
from jupyter_gpuws.workspace.storage import scan

_ENTRIES = 20


def disk(workspace: Workspace, arguments: Namespace) -> Answer:
    top = _ENTRIES if arguments.top is None and not arguments.json else arguments.top
    usage = scan(workspace, arguments.path, arguments.depth, top)
    return Answer(usage, describe_disk(usage), not usage.problem_count)
