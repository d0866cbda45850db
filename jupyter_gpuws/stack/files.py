"""Reads a version out of a file. A missing file gives None; a bad one raises `Unreadable`."""

import os
import re
from collections.abc import Callable

# Every version that we read is near the top of its file, and some headers are large.
_MAX_BYTES = 256 * 1024


class Unreadable(Exception):
    def __init__(self, path: str, why: str | None) -> None:
        super().__init__(f"Could not read {path}: {why}.")


def names_in(folder: str) -> list[str]:
    """Sorted. A folder that is absent or closed to this user has nothing that they could use."""
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []


def read_text(path: str) -> str | None:
    if not os.path.exists(path):
        return None
    try:
        with open(path, "rb") as file:
            return file.read(_MAX_BYTES).decode("utf-8-sig", errors="replace")
    except OSError as error:
        raise Unreadable(path, error.strerror) from None


def text_or_nothing(path: str) -> str:
    """For a file that only adds to what is known."""
    try:
        return read_text(path) or ""
    except Unreadable:
        return ""


def parse_file(path: str, parse: Callable[[str], str | None]) -> str | None:
    text = read_text(path)
    if text is None:
        return None
    try:
        version = parse(text)
    except (ValueError, SyntaxError, LookupError, TypeError, RecursionError, MemoryError):
        version = None  # the last two are how Python's parsers refuse deep nesting
    if not version:
        raise Unreadable(path, "it holds no version, and may be damaged")
    return version


def search_file(path: str, pattern: str) -> str | None:
    """The first group of `pattern`, in which `^` and `$` match at each line."""

    def search(text: str) -> str | None:
        match = re.search(pattern, text, re.MULTILINE)
        return match[1] if match else None

    return parse_file(path, search)
