"""The command's subjects and flags."""

import argparse
from collections.abc import Sequence
from typing import Any

from jupyter_gpuws import __version__


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="gpuws",
        description="Disk usage, safe cleanup, GPUs and versions. Alone, it shows a summary.",
        epilog="Exit status: 0 done, 1 part of it failed, 2 wrong call.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("--json", action="store_true", help="print JSON")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    disk = _add(commands, "disk", "show what fills a folder, hidden entries included")
    disk.add_argument("path", nargs="?", help="default: your home folder")
    disk.add_argument(
        "--depth", type=int, default=1, metavar="N", help="levels to show (default: 1)"
    )
    disk.add_argument(
        "--top", type=int, metavar="N", help="entries of each folder (default: 20; in JSON, all)"
    )

    _add(commands, "caches", "list everything that cleanup knows, Trash included")

    clean = _add(commands, "clean", "delete caches that their tools make again, or chosen items")
    clean.add_argument(
        "ids", nargs="*", metavar="ID", help="from `gpuws caches` (default: all safe)"
    )
    _add_consent(clean)

    trash = _add(commands, "trash", "list or empty the Trash")
    actions = trash.add_subparsers(dest="action", metavar="ACTION")
    _add(actions, "list", "list what is in the Trash (the default)")
    _add_consent(_add(actions, "empty", "delete what is in the Trash, for good"))

    _add(commands, "gpu", "show the GPUs and their processes")
    _add(commands, "versions", "show the versions of this Python's GPU stack")
    return parser.parse_args(argv)


def _add(commands: Any, name: str, summary: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        name, help=summary, description=summary[0].upper() + summary[1:] + ".", allow_abbrev=False
    )
    # Suppressed, so that it does not undo a --json that came before the command.
    parser.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")
    return parser


def _add_consent(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="only say what would be deleted")
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask first")
