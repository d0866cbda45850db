"""One run of the command, from its parsed line to its exit status."""

import os
import sys
from argparse import Namespace

from jupyter_gpuws.cleanup.types import CleanResult
from jupyter_gpuws.cli.terminal import Terminal
from jupyter_gpuws.errors import BadRequest, BadSettings, WorkspaceError
from jupyter_gpuws.host.launching import allow_forking
from jupyter_gpuws.render.caches import summarise_caches
from jupyter_gpuws.render.disk import describe_disk
from jupyter_gpuws.render.document import Line
from jupyter_gpuws.render.machine import describe_gpus, describe_versions
from jupyter_gpuws.settings import load_settings
from jupyter_gpuws.subjects.answer import Answer, Proposal
from jupyter_gpuws.subjects.dispatch import answer
from jupyter_gpuws.workspace.core import Workspace

FAILED = 1
WRONG_CALL = 2
INTERRUPTED = 130

_OVERVIEW_ENTRIES = 5
_DECLINED = Answer(CleanResult(False, 0, ()), [Line("Nothing was deleted.")])


def run(arguments: Namespace) -> int:
    allow_forking()
    terminal = Terminal(as_json=arguments.json)
    try:
        with terminal:
            final = _converse(terminal, arguments)
            terminal.show(final.result, final.document)
    except WorkspaceError as error:
        terminal.error(str(error))
        return WRONG_CALL if isinstance(error, BadRequest | BadSettings) else FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as after `| head`; Python would complain again while exiting
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    if terminal.stop.is_set():
        return INTERRUPTED
    return 0 if final.succeeded else FAILED


def _converse(terminal: Terminal, arguments: Namespace) -> Answer:
    workspace = Workspace(load_settings(), on_progress=terminal.progress, stop=terminal.stop)
    if arguments.subject is None:
        return _overview(workspace)
    if arguments.deletes and not arguments.dry_run:
        workspace.require_writable()
        if not arguments.yes:
            terminal.require_interactive()
    first = answer(workspace, arguments)
    if not isinstance(first, Proposal):
        return first
    if terminal.stop.is_set() or not terminal.confirm(first.preview.document, f"{first.label}?"):
        return _DECLINED
    return first.accept(workspace)


def _overview(workspace: Workspace) -> Answer:
    usage = workspace.disk(top=_OVERVIEW_ENTRIES)
    caches = workspace.inventory().caches
    gpus = workspace.gpus()
    versions = workspace.versions(gpus)
    return Answer(
        {"disk": usage, "caches": caches, "gpu": gpus, "versions": versions},
        describe_disk(usage)
        + summarise_caches(caches)
        + describe_gpus(gpus)
        + describe_versions(versions, brief=True),
        not usage.problem_count,
    )
