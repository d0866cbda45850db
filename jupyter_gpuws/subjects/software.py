"""The GPU stack."""

from argparse import Namespace

from jupyter_gpuws.render.versions import describe_versions
from jupyter_gpuws.subjects.answer import Answer
from jupyter_gpuws.workspace.core import Workspace
from jupyter_gpuws.workspace.software import find_versions


def versions(workspace: Workspace, arguments: Namespace) -> Answer:
    stack = find_versions()
    return Answer(stack, describe_versions(stack), not stack.problems)
