"""The system's libraries as `ldconfig -p` lists them, read from the file that it reads."""

import os
import struct

_MAGIC = b"glibc-ld.so.cache1.1"
_HEADER = struct.Struct("=20sI24x")
_ENTRY = struct.Struct("=4xII12x")


def cached_libraries(root: str) -> dict[str, list[str]]:
    """The paths for each name, in the order in which the loader tries them."""
    found: dict[str, list[str]] = {}
    try:
        with open(os.path.join(root, "etc/ld.so.cache"), "rb") as file:
            data = file.read()
        data = data[data.index(_MAGIC) :]  # an older table may come first
        _, count = _HEADER.unpack_from(data)
        for offsets in _ENTRY.iter_unpack(data[_HEADER.size :][: count * _ENTRY.size]):
            name, path = (os.fsdecode(data[at : data.index(b"\0", at)]) for at in offsets)
            found.setdefault(name, []).append(path)
    except (OSError, ValueError, struct.error):
        return {}
    return found
