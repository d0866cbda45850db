"""The magic's subjects and flags."""

import argparse
import shlex
from typing import NoReturn

from IPython.core.error import UsageError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See %gpuinfo --help.")


def parse_line(line: str) -> argparse.Namespace | None:
    """`None` if the line only asked for help, which has been printed."""
    parser = _Parser(prog="%gpuinfo", allow_abbrev=False)
    parser.add_argument("--json", action="store_true", help="print JSON")
    subjects = parser.add_subparsers(dest="subject", metavar="SUBJECT")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        subject = subjects.add_parser(name, help=summary, allow_abbrev=False)
        subject.add_argument("--json", action="store_true", default=argparse.SUPPRESS)
        return subject

    add("gpu", "GPUs and their processes")
    add("versions", "this kernel's GPU stack")
    disk = add("disk", "what fills a folder")
    disk.add_argument("path", nargs="?", help="default: your home folder")
    disk.add_argument("--depth", type=int, default=1, metavar="N", help="levels to show")
    disk.add_argument("--top", type=int, metavar="N", help="entries of each folder")
    add("caches", "everything that cleanup knows")
    clean = add("clean", "a preview of what can be freed, with buttons")
    clean.add_argument("ids", nargs="*", metavar="ID", help="default: every safe cache")
    clean.add_argument("--dry-run", action="store_true", help="no buttons")
    clean.add_argument("--yes", "-y", action="store_true", help="delete without asking")
    try:
        return parser.parse_args(_words(line))
    except SystemExit:
        return None


def _words(line: str) -> list[str]:
    """A word that starts with # begins a comment: `clean # --yes` must not delete."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    words = []
    try:
        while not line[lexer.instream.tell() :].lstrip().startswith("#"):  # type: ignore[attr-defined]
            if (word := lexer.get_token()) is None:
                break
            words.append(word)
    except ValueError as error:
        raise UsageError(f"Cannot read the line: {str(error).lower()}.") from None
    return words
