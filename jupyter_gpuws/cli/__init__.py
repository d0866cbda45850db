"""The `gpuws` command."""

import os
import sys
from collections.abc import Sequence

from jupyter_gpuws.cli.arguments import parse_arguments

FAILED = 1
WRONG_CALL = 2
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse_arguments(argv)  # first, so that --help waits for no import

    from jupyter_gpuws.cli.commands import COMMANDS
    from jupyter_gpuws.cli.terminal import Terminal
    from jupyter_gpuws.errors import BadRequest, BadSettings, WorkspaceError
    from jupyter_gpuws.settings import load_settings
    from jupyter_gpuws.workspace.core import Workspace

    terminal = Terminal(as_json=arguments.json)
    try:
        with terminal:
            workspace = Workspace(
                load_settings(), on_progress=terminal.progress, stop=terminal.stop
            )
            succeeded = COMMANDS[arguments.command](workspace, terminal, arguments)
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
    return 0 if succeeded else FAILED
