"""The `gpuws` command."""

import argparse
import gc
from collections.abc import Sequence

from jupyter_gpuws import __version__
from jupyter_gpuws.subjects.arguments import add_subjects, parse


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="gpuws",
        description="Disk usage, safe cleanup, GPUs and versions. Alone, it shows a summary.",
        epilog="Exit status: 0 done, 1 part of it failed, 2 wrong call.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=__version__)
    add_subjects(parser)
    arguments = parse(parser, argv)

    # Collecting among modules, as they load and again at the exit, is a tenth of a short command.
    gc.set_threshold(50_000)
    from jupyter_gpuws.cli.session import run  # only now, so that --help waits for no import

    status = run(arguments)
    gc.freeze()
    return status
