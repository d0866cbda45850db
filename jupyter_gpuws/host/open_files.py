"""Which files the visible processes have open or mapped, and where they are working."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from jupyter_gpuws.host.paths import is_within
from jupyter_gpuws.host.processes import other_processes

DELETED_SUFFIX = " (deleted)"


class OpenFiles:
    """A snapshot. It cannot see other nodes, other containers or, without root, other users."""

    def __init__(self) -> None:
        self._users: dict[str, int] = {}
        for pid in other_processes():
            for path in set(_paths_in_use(pid)):
                if path.startswith("/") and not path.endswith(DELETED_SUFFIX):
                    self._users.setdefault(path, pid)

    def below(self, root: str) -> dict[str, int]:
        """Maps each path in use under `root`, and each folder on the way to it, to a pid."""
        users: dict[str, int] = {}
        for path, pid in self._users.items():
            while path != root and path not in users and is_within(path, root):
                users[path] = pid
                path = os.path.dirname(path)
        return users


def descriptors(pid: int) -> Iterator[tuple[str, str]]:
    """Each descriptor's number and the path behind it."""
    with suppress(OSError):
        for number in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                yield number, os.readlink(f"/proc/{pid}/fd/{number}")


def mappings(pid: int) -> Iterator[tuple[list[bytes], str]]:
    """Each mapped file's columns in `/proc/PID/maps` and its path."""
    with suppress(OSError), open(f"/proc/{pid}/maps", "rb") as maps:
        for line in maps:
            columns = line.rstrip(b"\n").split(None, 5)
            if len(columns) == 6:
                yield columns, os.fsdecode(columns[5].replace(b"\\012", b"\n"))


def _paths_in_use(pid: int) -> Iterator[str]:
    with suppress(OSError):
        yield os.readlink(f"/proc/{pid}/cwd")
    for number, path in descriptors(pid):
        if path.startswith("/") and not _is_listing(pid, number):
            yield path
    for _, path in mappings(pid):
        yield path


def _is_listing(pid: int, number: str) -> bool:
    """A folder that is only being listed, as by our own scan, is not in use."""
    try:
        with open(f"/proc/{pid}/fdinfo/{number}", "rb") as info:
            flags = [int(line.split()[1], 8) for line in info if line.startswith(b"flags:")]
    except OSError as error:
        return isinstance(error, FileNotFoundError)  # so brief that it is over
    return any(each & os.O_DIRECTORY for each in flags)


class DeletedFile(NamedTuple):
    path: str
    bytes: int
    pid: int


def deleted_but_open(folders: Sequence[str]) -> list[DeletedFile]:
    """Files from `folders` that have no name left, and still take space."""
    found: dict[tuple[str, int], DeletedFile] = {}

    def was_here(path: str) -> bool:
        return path.endswith(DELETED_SUFFIX) and any(is_within(path, each) for each in folders)

    for pid in other_processes():
        for number, path in descriptors(pid):
            with suppress(OSError):
                if was_here(path) and (status := os.stat(f"/proc/{pid}/fd/{number}")).st_nlink == 0:
                    found[path, status.st_ino] = _deleted(path, status.st_blocks * 512, pid)
        for (span, _, offset, _, inode, _), path in mappings(pid):
            if was_here(path):
                size = _mapped_bytes(pid, span.decode(), int(offset, 16))
                known = found.get((path, int(inode)))
                if known is None or known.bytes < size:
                    found[path, int(inode)] = _deleted(path, size, pid)
    return [file for file in found.values() if file.bytes]


def _deleted(path: str, size: int, pid: int) -> DeletedFile:
    return DeletedFile(path.removesuffix(DELETED_SUFFIX), size, pid)


def _mapped_bytes(pid: int, span: str, offset: int) -> int:
    start, end = (int(address, 16) for address in span.split("-"))
    try:
        status = os.stat(f"/proc/{pid}/map_files/{start:x}-{end:x}")
    except OSError:  # only root may; for others, how far the mapping reaches is the best guess
        return offset + end - start
    return 0 if status.st_nlink else status.st_blocks * 512
