"""The GPU stack: its versions, what is wrong with it, and what an error means."""

import os
from argparse import Namespace

from jupyter_gpuws.errors import BadRequest
from jupyter_gpuws.gpu.sampler import read_gpus
from jupyter_gpuws.host.paths import reason_of
from jupyter_gpuws.render.doctor import describe_causes, describe_findings
from jupyter_gpuws.render.document import Verbatim
from jupyter_gpuws.render.versions import describe_versions
from jupyter_gpuws.subjects.answer import Answer
from jupyter_gpuws.workspace import diagnosis
from jupyter_gpuws.workspace.core import Workspace
from jupyter_gpuws.workspace.limits import home_limit

_UNRELATED = "Nothing in this text is a GPU or disk error that is known here."
_EMPTY = "The text is empty. Errors go to standard error, so pipe them with 2>&1."
_NOT_A_NAME = " To explain the text itself, save it in a file, or pipe it to gpuws explain."


def versions(workspace: Workspace, arguments: Namespace) -> Answer:
    stack = diagnosis.versions(_target(arguments), read_gpus())
    return Answer(stack, describe_versions(stack), not stack.problems)


def doctor(workspace: Workspace, arguments: Namespace) -> Answer:
    found = diagnosis.diagnose(
        _target(arguments),
        read_gpus(),
        home_limit(workspace.settings),
        deep=arguments.deep,
        on_progress=workspace.on_progress,
        stop=workspace.stop,
    )
    is_well = not found.problems and all(each.severity != "error" for each in found.findings)
    return Answer(found, describe_findings(found), is_well)


def explain(workspace: Workspace, arguments: Namespace) -> Answer:
    """Without a file, the front end's `default_text` gives the text."""
    from jupyter_gpuws.doctor.explain import MAX_TEXT_BYTES
    from jupyter_gpuws.workspace.explaining import explain_here

    enough = MAX_TEXT_BYTES + 1  # to be refused, without reading all of a huge log
    if arguments.file in (None, "-"):
        text = arguments.default_text(enough)
    else:
        try:
            with open(os.path.expanduser(arguments.file), "rb") as file:
                text = file.read(enough)
        except (OSError, ValueError) as error:
            why = reason_of(error) if isinstance(error, OSError) else "it is not a path"
            message = f"Cannot read the file {arguments.file[:200]!r}: {why}."
            is_text = " " in arguments.file and not os.path.lexists(arguments.file)
            raise BadRequest(message + _NOT_A_NAME * is_text) from None
    found = explain_here(workspace.settings, text)
    return Answer(found, describe_causes(found, _UNRELATED if text.strip() else _EMPTY))


def report(workspace: Workspace, arguments: Namespace) -> Answer:
    from jupyter_gpuws.render.report import to_markdown

    if arguments.json:
        raise BadRequest("The report is Markdown. For JSON, ask for versions, gpu and doctor.")
    facts = diagnosis.report(_target(arguments), read_gpus(), home_limit(workspace.settings))
    return Answer(facts, [Verbatim(to_markdown(facts))])


def _target(arguments: Namespace) -> diagnosis.Target:
    return diagnosis.Target(arguments.python, arguments.pid)
