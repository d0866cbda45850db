"""The subjects and their flags. It imports nothing, so that --help is instant."""

import argparse
from collections.abc import Sequence
from typing import Any


def add_subjects(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--watch", action="store_true", help="keep showing the GPUs")
    parser.set_defaults(program=parser.prog, yes=False, dry_run=False, needs_consent=False)
    subjects = parser.add_subparsers(dest="subject", metavar="SUBJECT")

    disk = _add(subjects, "disk", "show what fills a folder, hidden entries included")
    disk.add_argument("path", nargs="?", help="default: your home folder")
    disk.add_argument("--depth", type=int, default=1, metavar="N", help="levels (default: 1)")
    disk.add_argument(
        "--top", type=int, metavar="N", help="entries of each folder (default: 20; in JSON, all)"
    )
    disk.add_argument("--quick", action="store_true", help="check only what changed (approximate)")
    disk.add_argument("--largest", action="store_true", help="list the largest files")
    disk.add_argument("--most-files", action="store_true", help="list folders with the most files")
    disk.add_argument("--grown", action="store_true", help="list what grew since an earlier scan")
    disk.add_argument("--since", type=_days, metavar="DAYS", help="grown over so long (default: 1)")

    _add(subjects, "caches", "list everything that cleanup knows, Trash included")

    models = _add(subjects, "models", "list downloaded models and data sets, one by one")
    models.add_argument("--sort", choices=("size", "name", "last-used"), default="size")
    models.add_argument("--unused", type=_days, metavar="DAYS", help="only those unused this long")

    clean = _add(subjects, "clean", "delete caches that their tools make again, or chosen items")
    clean.add_argument("ids", nargs="*", metavar="ID", help="default: every safe cache")
    _add_consent(clean)

    trash = _add(subjects, "trash", "list, restore or empty the Trash of every volume")
    trash.set_defaults(older_than=None)
    actions = trash.add_subparsers(dest="action", metavar="ACTION")
    listing = _add(actions, "list", "list what is in the Trash (the default)")
    restore = _add(actions, "restore", "put items back, never over something that is there")
    restore.add_argument("ids", nargs="+", metavar="ID")
    empty = _add(actions, "empty", "delete what is in the Trash, for good")
    for action in (listing, empty):
        action.add_argument("--older-than", type=_days, metavar="DAYS", help="only those this old")
    _add_consent(empty)

    delete = _add(subjects, "delete", "delete a file or folder of your own, for good")
    delete.add_argument("path")
    _add_consent(delete)

    history = _add(subjects, "history", "show what was deleted and restored, and when")
    history.add_argument("--top", type=int, default=50, metavar="N", help="default: the last 50")

    gpu = _add(subjects, "gpu", "show the GPUs, and whose processes hold them")
    gpu.add_argument("--watch", action="store_true", default=argparse.SUPPRESS, help="keep showing")

    end = _add(subjects, "end", "end a process of your own that holds a GPU and has no notebook")
    end.add_argument("pid", type=int)
    _add_consent(end)

    _add(subjects, "job", "show the Slurm job, its GPUs and its time left")
    _add(subjects, "cost", "estimate what this server and your storage cost")

    versions = _add(subjects, "versions", "show the versions of a Python's GPU stack")
    doctor = _add(subjects, "doctor", "say what is wrong with the GPU stack, and how to mend it")
    doctor.add_argument("--deep", action="store_true", help="also run each framework on the GPU")
    explain = _add(subjects, "explain", "give the likely causes of an error")
    explain.add_argument(
        "file",
        nargs="?",
        help="a log, job script or build file (default: standard input; in a cell, the last error)",
    )
    report = _add(subjects, "report", "write Markdown for a forum post, without your name")
    for subject in (versions, doctor, report):
        target = subject.add_mutually_exclusive_group()
        target.add_argument("--python", metavar="EXE", help="another Python, or its environment")
        target.add_argument("--pid", type=int, help="a running Python, such as a kernel")


def parse(parser: argparse.ArgumentParser, words: Sequence[str] | None) -> argparse.Namespace:
    arguments = parser.parse_args(words)
    if arguments.watch and arguments.subject not in (None, "gpu"):
        parser.error(f"--watch is for the GPUs, not for {arguments.subject}")
    return arguments


def _add(subjects: Any, name: str, summary: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = subjects.add_parser(
        name, help=summary, description=summary[0].upper() + summary[1:] + ".", allow_abbrev=False
    )
    # Suppressed, so that it does not undo a --json that came before the subject.
    parser.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")
    return parser


def _add_consent(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(needs_consent=True)
    parser.add_argument("--dry-run", action="store_true", help="only say what would happen")
    parser.add_argument("--yes", "-y", action="store_true", help="do not ask first")


def _days(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or float(text) >= 100_000:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of days")
    return float(text)
