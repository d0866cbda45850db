"""From a parsed line to its subject."""

from argparse import Namespace
from collections.abc import Callable

from jupyter_gpuws.subjects import changing, looking
from jupyter_gpuws.subjects.answer import Answer, Proposal
from jupyter_gpuws.workspace.core import Workspace

_SUBJECTS: dict[str, Callable[[Workspace, Namespace], Answer | Proposal]] = {
    "disk": looking.disk,
    "caches": looking.caches,
    "models": looking.models,
    "clean": changing.clean,
    "trash list": looking.trash,
    "trash restore": changing.restore,
    "trash empty": changing.empty_trash,
    "delete": changing.delete,
    "history": looking.history,
    "gpu": looking.gpu,
    "versions": looking.versions,
}


def answer(workspace: Workspace, arguments: Namespace) -> Answer | Proposal:
    name = arguments.subject
    if name == "trash":
        name += " " + (arguments.action or "list")
    return _SUBJECTS[name](workspace, arguments)
