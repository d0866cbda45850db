"""What was deleted and restored, and when. Best effort: it never stands in a cleanup's way.

The format, version 1, is one JSON object a line: `version` and the fields of `HistoryItem`.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from itertools import islice
from typing import Any

from jupyter_gpuws.cleanup.types import CleanedItem, History, HistoryItem
from jupyter_gpuws.host.state import state_folder

VERSION = 1
_LARGEST_BYTES = 512 * 1024
_FIELDS: dict[str, Any] = {
    "at": (int, float),
    "action": str,
    "title": str,
    "path": str,
    "status": str,
    "freed_bytes": int,
    "names": list,
}


def record_deletion(action: str, outcome: CleanedItem, names: tuple[str, ...]) -> None:
    title, path = outcome.title or "", outcome.path or ""
    _append(
        HistoryItem(time.time(), action, title, path, outcome.status, outcome.freed_bytes, names)
    )


def record_restoration(name: str, path: str) -> None:
    _append(HistoryItem(time.time(), "restore", name, path, "restored", 0, ()))


def read_history(limit: int) -> History:
    """The newest first. A line that is damaged, or of a later version, is passed over."""
    return History(tuple(islice((item for path in _files() for item in _read(path)), limit)))


def _files() -> tuple[str, str]:
    folder = state_folder()
    return f"{folder}/journal.jsonl", f"{folder}/journal.1.jsonl"


def _append(item: HistoryItem) -> None:
    current, older = _files()
    line = json.dumps({"version": VERSION} | asdict(item)).encode() + b"\n"
    with suppress(OSError):
        os.makedirs(state_folder(), mode=0o700, exist_ok=True)
        with suppress(FileNotFoundError):
            if os.lstat(current).st_size > _LARGEST_BYTES:
                os.replace(current, older)
        descriptor = os.open(current, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        try:
            size = os.fstat(descriptor).st_size
            torn = size and os.pread(descriptor, 1, size - 1) != b"\n"  # as a full disk leaves it
            os.write(descriptor, b"\n" + line if torn else line)
        finally:
            os.close(descriptor)


def _read(path: str) -> Iterator[HistoryItem]:
    try:
        with open(path, "rb") as file:
            lines = file.read(4 * _LARGEST_BYTES).splitlines()
    except OSError:
        return
    for line in reversed(lines):
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            record = json.loads(line)
            fields = {name: record[name] for name in _FIELDS}
            is_sound = all(isinstance(fields[name], kind) for name, kind in _FIELDS.items())
            if record["version"] == VERSION and is_sound and 0 <= fields["at"] < 2**36:
                fields["names"] = tuple(map(str, fields["names"]))
                yield HistoryItem(**fields)
