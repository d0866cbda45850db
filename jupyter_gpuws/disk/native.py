"""The C walker, in the shape of the Python one. Importing this fails where it was not built."""

import os
from array import array
from collections.abc import Collection, Sequence

import jupyter_gpuws.disk._native as _native
from jupyter_gpuws.disk.ground import Ground
from jupyter_gpuws.disk.tree import Tables, Tree

# Beyond this, threads wait for each other's locks in the kernel, and take cores from training.
_MOST_CORES = 8


class NativeWalker:
    def __init__(
        self, ground: Ground, tree: Tree, starts: Sequence[int], known: Collection[int]
    ) -> None:
        self._ground = ground  # which keeps the descriptor open
        self._walk = _native.start(
            ground.descriptor,
            ground.status.st_dev,
            bytearray(b"\0".join([b"", *map(os.fsencode, ground.mounts), b""])),
            tree.tables.rows,
            tree.tables.names,
            tree.tables.links,
            bytearray(array("q", starts)),
            bytearray(array("q", known)),
            tree.tables.floor,
            ground.settled_before,
            -1 if ground.may_loop else 0,
        )

    def work(self, steps: int) -> bool:
        return _native.work(self._walk, steps)

    def stop(self) -> None:
        _native.stop(self._walk)

    def progress(self) -> tuple[int, int, int]:
        return _native.progress(self._walk)

    def tables(self) -> Tables:
        return Tables(*_native.tables(self._walk))


def busy_cores() -> int:
    return min(len(os.sched_getaffinity(0)), _MOST_CORES)


def changed_rows(ground: Ground, tree: Tree, rows: Sequence[int]) -> Sequence[int]:
    indexes = array("q", rows).tobytes()
    return array(
        "q", _native.changed(ground.descriptor, tree.tables.rows, tree.tables.names, indexes)
    )
