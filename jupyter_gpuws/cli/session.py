"""One run of the command, from its parsed line to its exit status."""

import os
import sys
from argparse import Namespace
from functools import partial
from importlib import import_module

from jupyter_gpuws.cli.terminal import Terminal
from jupyter_gpuws.errors import BadRequest, WorkspaceError
from jupyter_gpuws.host.child import while_waiting
from jupyter_gpuws.host.launching import allow_forking
from jupyter_gpuws.host.platform import require_linux
from jupyter_gpuws.settings import Settings, load_settings
from jupyter_gpuws.subjects.answer import Answer, Proposal
from jupyter_gpuws.subjects.dispatch import answer
from jupyter_gpuws.workspace.core import Workspace

FAILED = 1
WRONG_CALL = 2
INTERRUPTED = 130


def run(arguments: Namespace) -> int:
    allow_forking()
    if not arguments.json:
        while_waiting(partial(import_module, "jupyter_gpuws.render.text"))
    terminal = Terminal(as_json=arguments.json)
    try:
        require_linux()
        if arguments.watch:
            from jupyter_gpuws.cli.watching import keep_showing

            keep_showing(terminal)
            return 0
        with terminal:
            final = _converse(terminal, arguments)
            terminal.show(final.result, final.document)
    except WorkspaceError as error:
        terminal.error(str(error))
        return WRONG_CALL if isinstance(error, BadRequest) else FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as after `| head`; Python would complain again while exiting
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    if terminal.stop.is_set():
        return INTERRUPTED
    return 0 if final.succeeded else FAILED


def _converse(terminal: Terminal, arguments: Namespace) -> Answer:
    # No setting bears on the GPUs, and reading the settings takes as long as reading those.
    settings = Settings() if arguments.subject == "gpu" else load_settings()
    for problem in settings.problems:
        terminal.error(problem)
    workspace = Workspace(settings, on_progress=terminal.progress, stop=terminal.stop)
    if arguments.subject is None:
        from jupyter_gpuws.subjects.overview import with_scan

        return with_scan(workspace)
    if arguments.needs_consent and not arguments.dry_run:
        workspace.require_writable()
        if not arguments.yes:
            terminal.require_interactive()
    arguments.default_text = terminal.read_text
    first = answer(workspace, arguments)
    if not isinstance(first, Proposal):
        return first
    if terminal.stop.is_set() or not terminal.confirm(first.preview.document, f"{first.label}?"):
        return first.declined
    return first.accept(workspace)
