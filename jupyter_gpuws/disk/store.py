"""The files in which scans are kept: private, replaced whole, checked, and never in the way.

Each is a line of JSON, the binary parts whose lengths it gives as `sizes`, and a CRC-32 of all
that. The line also has the format's `version`, and the `path` of the root. Names are fixed, so the
folder cannot grow and nothing in it is ever deleted.
"""

import json
import os
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fcntl import LOCK_EX, LOCK_NB, flock
from io import BufferedReader
from typing import Any

from jupyter_gpuws.host.state import state_folder

Header = dict[str, Any]

SLOTS = 8
LARGEST_BYTES = 128 * 1024 * 1024
_LONGEST_HEADER = 64 * 1024
# We never take the last of a disk: Jupyter needs it more.
_LEFT_FREE = 64 * 1024 * 1024
_FILES_LEFT_FREE = 1000
_TURN_SECONDS = 2.0
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK


class Store:
    """One kind of file, for up to `SLOTS` roots."""

    def __init__(self, kind: str, version: int) -> None:
        self._kind, self._version = kind, version

    def headers(self) -> Iterator[tuple[str, Header]]:
        for file in self._files():
            with suppress(OSError, ValueError, RecursionError), self._open(file) as (_, header, _):
                yield file, header

    def header(self, path: str) -> Header | None:
        return next((header for _, header in self.headers() if header["path"] == path), None)

    def read(self, path: str) -> tuple[Header, list[bytearray]] | None:
        """None if there is none, or it is damaged or of another version."""
        for file in self._files():
            with suppress(OSError, ValueError, RecursionError), self._open(file) as opened:
                line, header, stream = opened
                if header["path"] == path:
                    return header, _parts(stream, line, header["sizes"])
        return None

    def write(self, path: str, fields: Header, parts: Sequence[bytes | bytearray]) -> None:
        sizes = list(map(len, parts))
        header = fields | {"version": self._version, "path": path, "sizes": sizes}
        with suppress(OSError):
            if sum(sizes) > LARGEST_BYTES:  # the last one must not pass for current for ever
                if self.header(path):
                    self._put(path, [])
            elif _has_room(sum(sizes)):
                line = json.dumps(header).encode() + b"\n"
                self._put(path, [line, *parts, _checksum([line, *parts])])

    def _put(self, path: str, contents: Sequence[bytes | bytearray]) -> None:
        os.makedirs(state_folder(), mode=0o700, exist_ok=True)
        os.makedirs(_folder(), mode=0o700, exist_ok=True)
        if os.stat(_folder()).st_uid == os.geteuid():  # which it is not under sudo
            with _turn_to_write(self._kind):
                _replace(self._file_for(path), self._kind, contents)

    def _files(self) -> list[str]:
        folder = _folder()
        return [f"{folder}/{self._kind}-{slot}" for slot in range(SLOTS)]

    def _file_for(self, path: str) -> str:
        """Its own; else one that is free or useless; else the one written longest ago."""
        taken = {file: header["path"] for file, header in self.headers()}
        own = [file for file in taken if taken[file] == path]
        free = [file for file in self._files() if file not in taken]
        return next(iter(own + free), None) or min(taken, key=os.path.getmtime)

    @contextmanager
    def _open(self, file: str) -> Iterator[tuple[bytes, Header, BufferedReader]]:
        with open(file, "rb", opener=_open_plainly) as stream:
            line = stream.readline(_LONGEST_HEADER)
            header = json.loads(line or b"null")
            if not (
                os.fstat(stream.fileno()).st_uid == os.geteuid()
                and isinstance(header, dict)
                and header.get("version") == self._version
                and isinstance(header.get("path"), str)
                and isinstance(sizes := header.get("sizes"), list)
                and all(type(size) is int and size >= 0 for size in sizes)
                and sum(sizes) <= LARGEST_BYTES
            ):
                raise ValueError("not one of ours")
            yield line, header, stream


def _folder() -> str:
    return os.path.join(state_folder(), "scans")


def _has_room(size: int) -> bool:
    folder = _folder()
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder) or "."
    volume = os.statvfs(folder)
    lacks_bytes = volume.f_blocks and volume.f_bavail * volume.f_frsize < size + _LEFT_FREE
    return not (lacks_bytes or (volume.f_files and volume.f_favail < _FILES_LEFT_FREE))


def _open_plainly(file: str, flags: int) -> int:
    return os.open(file, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


def _parts(stream: BufferedReader, line: bytes, sizes: list[int]) -> list[bytearray]:
    parts = [bytearray(size) for size in sizes]
    for part in parts:
        stream.readinto(part)
    if stream.read(5) != _checksum([line, *parts]):
        raise ValueError("damaged")
    return parts


def _checksum(parts: Sequence[bytes | bytearray]) -> bytes:
    checksum = 0
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    return checksum.to_bytes(4, "little")


@contextmanager
def _turn_to_write(kind: str) -> Iterator[None]:
    """Raises if another writer takes long. Where nothing locks, the checksum catches a mix."""
    lock = os.open(f"{_folder()}/{kind}.lock", _WRITING, 0o600)
    give_up_at = time.monotonic() + _TURN_SECONDS
    try:
        while _is_taken(lock):
            if time.monotonic() > give_up_at:
                raise TimeoutError
            time.sleep(0.01)
        yield
    finally:
        os.close(lock)


def _is_taken(lock: int) -> bool:
    try:
        flock(lock, LOCK_EX | LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _replace(file: str, kind: str, contents: Sequence[bytes | bytearray]) -> None:
    draft = f"{_folder()}/{kind}.draft"
    try:
        with open(os.open(draft, _WRITING | os.O_TRUNC, 0o600), "wb") as stream:
            stream.writelines(contents)
        os.replace(draft, file)
    except OSError:  # as over quota, where half a file would take what room there was
        os.close(os.open(draft, _WRITING | os.O_TRUNC, 0o600))
        raise
