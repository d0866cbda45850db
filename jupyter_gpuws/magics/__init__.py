"""`%gpuinfo` and `%diskinfo`. They show the facts as this kernel sees them."""

from __future__ import annotations

import threading
from argparse import Namespace
from typing import TYPE_CHECKING

from IPython.core.error import UsageError

from jupyter_gpuws.errors import WorkspaceError
from jupyter_gpuws.magics.arguments import parse_line
from jupyter_gpuws.magics.output import Output
from jupyter_gpuws.render.disk import describe_limit
from jupyter_gpuws.render.document import Heading, Line
from jupyter_gpuws.render.machine import describe_gpus, describe_versions
from jupyter_gpuws.render.words import printable
from jupyter_gpuws.settings import load_settings
from jupyter_gpuws.subjects.answer import Answer, Proposal
from jupyter_gpuws.subjects.dispatch import answer
from jupyter_gpuws.workspace.core import Workspace

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from jupyter_gpuws.magics.buttons import Buttons


def register(ipython: InteractiveShell) -> None:
    for magic in (gpuinfo, diskinfo):
        ipython.register_magic_function(magic, "line")


def gpuinfo(line: str) -> None:
    """Shows GPUs, versions and free disk space, or one subject in full.

    %gpuinfo                 GPUs, versions and a line of disk usage
    %gpuinfo gpu             GPUs and their processes
    %gpuinfo versions        this kernel's GPU stack, and where each part was found
    %gpuinfo disk [PATH]     what fills a folder (default: home); also --depth N, --top N
    %gpuinfo caches          everything that cleanup knows, Trash included
    %gpuinfo models          downloaded models and data sets; also --sort, --unused DAYS
    %gpuinfo clean [ID ...]  a preview with buttons
    %gpuinfo trash           the Trash; also `restore ID ...` and `empty [--older-than DAYS]`
    %gpuinfo delete PATH     a file or folder of your own, for good
    %gpuinfo history         what was deleted, and when

    Running a cell deletes nothing unless it says --yes. Each takes --json.
    """
    arguments = parse_line(line)
    if arguments is None:
        return
    output, stop = Output(as_json=arguments.json), threading.Event()
    try:
        _show(Workspace(load_settings(), on_progress=output.progress, stop=stop), output, arguments)
    except WorkspaceError as error:
        output.clear()
        raise UsageError(printable(str(error))) from None
    if stop.is_set():  # the partial result is shown, and Run All must still stop
        raise KeyboardInterrupt


def diskinfo(line: str) -> None:
    """Shows what fills a folder, hidden entries included: the same as `%gpuinfo disk`.

    %diskinfo [PATH] [--depth N] [--top N] [--json]
    """
    gpuinfo(f"disk {line}")


def _show(workspace: Workspace, output: Output, arguments: Namespace) -> None:
    undecided = arguments.deletes and not (arguments.yes or arguments.dry_run)
    with_buttons = undecided and output.is_live and not workspace.settings.read_only
    if with_buttons and arguments.subject == "clean" and not arguments.ids:
        _buttons(output).offer_quick_wins(workspace)
        return
    first = answer(workspace, arguments) if arguments.subject else _overview(workspace)
    if not isinstance(first, Proposal):
        output.show(first.result, first.document)
    elif with_buttons:
        _buttons(output).offer(first)
    else:
        why = "The read_only setting is on." if workspace.settings.read_only else "It needs --yes."
        nothing = Line(f"Nothing was deleted. {why}", "quiet")
        output.show(first.preview.result, [*first.preview.document, nothing])


def _buttons(output: Output) -> Buttons:
    from jupyter_gpuws.magics.buttons import Buttons  # ipywidgets is slow to import

    return Buttons(output)


def _overview(workspace: Workspace) -> Answer:
    gpus = workspace.gpus()
    versions, limit = workspace.versions(gpus), workspace.limit()
    return Answer(
        {"gpu": gpus, "versions": versions, "limit": limit},
        [
            *describe_gpus(gpus),
            *describe_versions(versions, brief=True),
            Heading("Storage", "%diskinfo shows what fills it"),
            describe_limit(limit),
        ],
    )
