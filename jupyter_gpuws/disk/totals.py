"""The totals of each root's last scan, apart from its tree, so that a limit costs one small read.

Version 1 is a file of store.py with no parts. Its header has `bytes` and `files`.
"""

from jupyter_gpuws.disk.store import Store

VERSION = 1
_STORE = Store("totals", VERSION)

Totals = tuple[int, int]


def keep_totals(path: str, size: int, files: int) -> None:
    _STORE.write(path, {"bytes": size, "files": files}, [])


def kept_totals(path: str) -> Totals | None:
    found = _STORE.read(path)
    return (found[0]["bytes"], found[0]["files"]) if found else None
