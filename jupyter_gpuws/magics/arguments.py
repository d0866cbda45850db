"""Reads the line after the magic's name."""

import argparse
import shlex
from typing import NoReturn

from IPython.core.error import UsageError

from jupyter_gpuws.subjects.arguments import add_subjects, parse


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See %gpuinfo --help.")


def parse_line(line: str) -> argparse.Namespace | None:
    """`None` if the line only asked for help, which has been printed."""
    parser = _Parser(prog="%gpuinfo", allow_abbrev=False)
    add_subjects(parser)
    try:
        return parse(parser, _words(line))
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
