"""`%gpuinfo` and `%diskinfo`. They show the facts as this kernel sees them."""

from __future__ import annotations

import threading
from argparse import Namespace
from typing import TYPE_CHECKING

from IPython.core.error import UsageError

from jupyter_gpuws.errors import WorkspaceError
from jupyter_gpuws.magics.arguments import parse_line
from jupyter_gpuws.magics.cleaning import show_clean
from jupyter_gpuws.magics.output import Output
from jupyter_gpuws.render.cleanup import describe_caches
from jupyter_gpuws.render.disk import describe_disk, describe_limit
from jupyter_gpuws.render.document import Heading
from jupyter_gpuws.render.machine import describe_gpus, describe_versions
from jupyter_gpuws.render.words import printable
from jupyter_gpuws.settings import load_settings
from jupyter_gpuws.workspace.core import Workspace

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

_DISK_ENTRIES = 15
_WHOSE = "of this kernel"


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
    %gpuinfo clean [ID ...]  a preview with buttons; deletes by itself only with --yes

    Each takes --json.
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
    if arguments.subject == "disk":
        top = _DISK_ENTRIES if arguments.top is None and not arguments.json else arguments.top
        usage = workspace.disk(arguments.path, arguments.depth, top)
        output.show(usage, describe_disk(usage))
    elif arguments.subject == "caches":
        caches = workspace.inventory().caches
        output.show(caches, describe_caches(caches))
    elif arguments.subject == "clean":
        show_clean(workspace, output, arguments)
    elif arguments.subject == "gpu":
        gpus = workspace.gpus()
        output.show(gpus, describe_gpus(gpus))
    elif arguments.subject == "versions":
        versions = workspace.versions()
        output.show(versions, describe_versions(versions, _WHOSE))
    else:
        _show_overview(workspace, output)


def _show_overview(workspace: Workspace, output: Output) -> None:
    gpus = workspace.gpus()
    versions, limit = workspace.versions(gpus), workspace.limit()
    output.show(
        {"gpu": gpus, "versions": versions, "limit": limit},
        [
            *describe_gpus(gpus),
            *describe_versions(versions, _WHOSE, brief=True),
            Heading("Storage", "%diskinfo shows what fills it"),
            describe_limit(limit),
        ],
    )
