"""From a parsed line to its subject, whose module is loaded only now."""

from argparse import Namespace
from importlib import import_module
from typing import cast

from jupyter_gpuws.subjects.answer import Answer, Proposal
from jupyter_gpuws.workspace.core import Workspace

_SUBJECTS = {
    "disk": "storage.disk",
    "caches": "looking.caches",
    "models": "looking.models",
    "clean": "changing.clean",
    "trash list": "looking.trash",
    "trash restore": "changing.restore",
    "trash empty": "changing.empty_trash",
    "delete": "changing.delete",
    "history": "looking.history",
    "gpu": "gpus.gpu",
    "end": "gpus.end_process",
    "job": "allowance.job",
    "cost": "allowance.cost",
    "versions": "software.versions",
    "doctor": "software.doctor",
    "explain": "software.explain",
    "report": "software.report",
}


def answer(workspace: Workspace, arguments: Namespace) -> Answer | Proposal:
    name = arguments.subject
    if name == "trash":
        name += " " + (arguments.action or "list")
    module, function = _SUBJECTS[name].split(".")
    subject = getattr(import_module(f"{__package__}.{module}"), function)
    return cast(Answer | Proposal, subject(workspace, arguments))
