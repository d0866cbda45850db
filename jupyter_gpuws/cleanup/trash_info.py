"""Reads a `.trashinfo` file. Whatever is missing or damaged is `None`."""

import os
import re
from datetime import datetime
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

_FIELD = re.compile(rb"^[ \t]*(Path|DeletionDate)[ \t]*=[ \t]*(.*?)\r?$", re.MULTILINE)


class TrashInfo(NamedTuple):
    original_path: str | None = None
    deleted_at: float | None = None


def parse_trash_info(text: bytes, base: str) -> TrashInfo:
    """`base` is the folder that a relative path starts from."""
    fields = dict(reversed(_FIELD.findall(text)))  # the first of a repeated field counts
    return TrashInfo(_path(fields.get(b"Path"), base), _date(fields.get(b"DeletionDate")))


def _path(text: bytes | None, base: str) -> str | None:
    path = os.fsdecode(unquote_to_bytes(text or b""))
    if os.path.normpath(path) in (".", "/") or "\0" in path or ".." in path.split("/"):
        return None
    return os.path.normpath(os.path.join(base, path))


def _date(text: bytes | None) -> float | None:
    try:  # it has no zone, and is in local time
        return datetime.fromisoformat((text or b"").decode().strip()).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
