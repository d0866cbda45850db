"""Reads the start of a file without following a link, waiting on a pipe or counting as a use."""

import os

_START_BYTES = 64 * 1024


def read_start(name: str, folder: int | None = None) -> bytes:
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        descriptor = os.open(name, flags | os.O_NOATIME, dir_fd=folder)
    except PermissionError:  # O_NOATIME is for the owner only
        descriptor = os.open(name, flags, dir_fd=folder)
    try:
        return os.read(descriptor, _START_BYTES)
    finally:
        os.close(descriptor)
