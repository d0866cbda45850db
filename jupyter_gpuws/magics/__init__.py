"""`%gpuinfo` and `%diskinfo`. They show the facts as this kernel sees them."""

from __future__ import annotations

import sys
import threading
import traceback
from argparse import Namespace
from typing import TYPE_CHECKING, cast

from IPython.core.error import UsageError
from IPython.core.getipython import get_ipython

from jupyter_gpuws.errors import BadRequest, WorkspaceError
from jupyter_gpuws.host.platform import require_linux
from jupyter_gpuws.magics.arguments import parse_line
from jupyter_gpuws.magics.output import Output
from jupyter_gpuws.render.document import Line
from jupyter_gpuws.render.words import printable
from jupyter_gpuws.settings import load_settings
from jupyter_gpuws.subjects.answer import Answer, Proposal
from jupyter_gpuws.subjects.dispatch import answer
from jupyter_gpuws.workspace.core import Workspace

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from jupyter_gpuws.magics.buttons import Buttons


def register(ipython: InteractiveShell) -> None:
    ipython.register_magic_function(gpuinfo, "line_cell")
    ipython.register_magic_function(diskinfo, "line")


def gpuinfo(line: str, cell: str | None = None) -> object:
    """Shows GPUs, versions, findings and free disk space, or one subject in full.

    %gpuinfo                 GPUs, versions, findings and a line of disk usage
    %gpuinfo gpu             GPUs, and whose processes hold them
    %gpuinfo --watch         the same, kept up to date while other cells run
    %gpuinfo end PID         ends a process of yours that holds a GPU and has no notebook
    %gpuinfo job             the Slurm job, its GPUs and its time left
    %gpuinfo cost            what this server and your storage cost
    %gpuinfo versions        this kernel's GPU stack, and where each part was found
    %gpuinfo doctor          what is wrong with it, and how to mend it; also --deep
    %gpuinfo explain [FILE]  the likely causes of the last error
    %gpuinfo report          Markdown for a forum post, without your name
    %gpuinfo disk [PATH]     what fills a folder (default: home); also --depth N, --top N
    %gpuinfo caches          everything that cleanup knows, Trash included
    %gpuinfo models          downloaded models and data sets; also --sort, --unused DAYS
    %gpuinfo clean [ID ...]  a preview with buttons
    %gpuinfo trash           the Trash; also `restore ID ...` and `empty [--older-than DAYS]`
    %gpuinfo delete PATH     a file or folder of your own, for good
    %gpuinfo history         what was deleted, and when
    %%gpuinfo                runs the cell, then gives its time, peak GPU memory and utilization

    Running a cell deletes nothing unless it says --yes. All but report take --json.
    """
    __tracebackhide__ = cell is not None
    arguments = parse_line(line)
    if arguments is None:
        return None
    output, stop = Output(as_json=arguments.json), threading.Event()
    if cell is not None:
        return _measure(cell, output, arguments)
    try:
        require_linux()
        if arguments.watch:
            _watch(output)
        else:
            workspace = Workspace(load_settings(), on_progress=output.progress, stop=stop)
            sys.stderr.writelines(f"{printable(each)}\n" for each in workspace.settings.problems)
            _show(workspace, output, arguments)
    except WorkspaceError as error:
        output.clear()
        raise UsageError(printable(str(error))) from None
    if stop.is_set():  # the partial result is shown, and Run All must still stop
        raise KeyboardInterrupt
    return None


def diskinfo(line: str) -> None:
    """Shows what fills a folder, hidden entries included: the same as `%gpuinfo disk`.

    %diskinfo [PATH] [--depth N] [--top N] [--quick] [--json]
    %diskinfo [PATH] [--largest] [--most-files] [--grown] [--since DAYS]
    """
    gpuinfo(f"disk {line}")


def _measure(cell: str, output: Output, arguments: Namespace) -> object:
    __tracebackhide__ = True
    from jupyter_gpuws.magics.measuring import measure

    if arguments.subject or arguments.watch:
        raise UsageError("%%gpuinfo takes only --json. For a subject, use %gpuinfo with one %.")
    return measure(cast("InteractiveShell", get_ipython()), cell, output)


def _watch(output: Output) -> None:
    if not output.is_live:
        raise UsageError("--watch needs a notebook, and no --json. Here, run !gpuws gpu --watch")
    from jupyter_gpuws.magics.watching import Watcher  # ipywidgets is slow to import

    Watcher(cast("InteractiveShell", get_ipython())).show()


def _show(workspace: Workspace, output: Output, arguments: Namespace) -> None:
    undecided = arguments.needs_consent and not (arguments.yes or arguments.dry_run)
    with_buttons = undecided and output.is_live and not workspace.settings.read_only
    if with_buttons and arguments.subject == "clean" and not arguments.ids:
        _buttons(output).offer_quick_wins(workspace)
        return
    arguments.default_text = _last_exception
    first = answer(workspace, arguments) if arguments.subject else _overview(workspace)
    if not isinstance(first, Proposal):
        output.show(first.result, first.document)
    elif with_buttons:
        _buttons(output).offer(first)
    else:
        why = workspace.why_read_only if workspace.settings.read_only else "It needs --yes."
        document = [*first.preview.document, *first.declined.document, Line(why, "quiet")]
        output.show(first.preview.result, document)


def _overview(workspace: Workspace) -> Answer:
    from jupyter_gpuws.subjects.overview import without_scan  # it loads only on Linux

    return without_scan(workspace)


def _last_exception(most: int) -> str:
    error = getattr(sys, "last_value", None)
    if error is None:
        raise BadRequest("No cell has failed yet. To explain a log, name its file.")
    return "".join(traceback.format_exception(error))[-most // 8 :]


def _buttons(output: Output) -> Buttons:
    from jupyter_gpuws.magics.buttons import Buttons  # ipywidgets is slow to import

    return Buttons(output)
