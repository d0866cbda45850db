"""Reads a file without following a link, waiting on a pipe or counting as a use."""

import os

_START_BYTES = 64 * 1024


def open_quietly(name: str, folder: int | None = None) -> int:
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        return os.open(name, flags | os.O_NOATIME, dir_fd=folder)
    except PermissionError:  # O_NOATIME is for the owner only
        return os.open(name, flags, dir_fd=folder)


def read_start(name: str, folder: int | None = None) -> bytes:
    descriptor = open_quietly(name, folder)
    try:
        return os.read(descriptor, _START_BYTES)
    finally:
        os.close(descriptor)
