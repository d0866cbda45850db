"""Finds out whether a folder takes new data by writing some: `statvfs` does not show a quota."""

import errno
import os
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Literal

# Enough for what Jupyter and IPython create in a new home. With less, they fail half way.
NEEDED_BYTES = 128 * 1024
_NEEDED_FILES = 32


@dataclass(frozen=True)
class DiskFull:
    path: str
    reason: Literal["bytes", "inodes", "quota"]


def is_out_of_room(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


def nearest_folder(path: str) -> str:
    """Where `path` would be created."""
    path = os.path.realpath(path)
    while not os.path.isdir(path):
        path = os.path.dirname(path)
    return path


def probe(path: str, size: int = NEEDED_BYTES, files: int = _NEEDED_FILES) -> DiskFull | None:
    """A folder that refuses for another reason, such as its permissions, is not full."""
    folder = nearest_folder(path)
    few_inodes = _has_fewer_inodes(folder, files)
    created = False
    try:
        # The files have no name. NFS reports its errors as they close, so that is in the `try`.
        with ExitStack() as opened:
            for _ in range(files if few_inodes else 1):
                file = opened.enter_context(tempfile.TemporaryFile(dir=folder, prefix=".gpuws-"))
            created = True
            file.write(os.urandom(size))  # zeros would take no room where data is compressed
    except OSError as error:
        if error.errno == errno.EDQUOT:
            return DiskFull(folder, "quota")
        if error.errno == errno.ENOSPC:
            return DiskFull(folder, "inodes" if few_inodes and not created else "bytes")
    return None


def first_full(*paths: str) -> DiskFull | None:
    """Probes each volume once."""
    volumes: dict[int, str] = {}
    for path in paths:
        with suppress(OSError):
            volumes.setdefault(os.stat(nearest_folder(path)).st_dev, path)
    return next(filter(None, map(probe, volumes.values())), None)


def _has_fewer_inodes(folder: str, files: int) -> bool:
    try:
        volume = os.statvfs(folder)
    except OSError:
        return False
    return volume.f_files > 0 and volume.f_favail < files
