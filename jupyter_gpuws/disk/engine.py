"""Chooses the C walker where it was built, and the Python one elsewhere."""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

from jupyter_gpuws.disk.ground import Ground
from jupyter_gpuws.disk.tree import Tables, Tree

WALKER_VARIABLE = "JUPYTER_GPUWS_WALKER"


class Walker(Protocol):
    def work(self, steps: int) -> bool: ...
    def stop(self) -> None: ...
    def progress(self) -> tuple[int, int, int]: ...
    def tables(self) -> Tables: ...


class Engine(NamedTuple):
    """`cores` is how many threads it can keep busy when no call blocks."""

    name: str
    cores: int
    walker: Callable[[Ground, Tree, Sequence[int], Collection[int]], Walker]
    changed_rows: Callable[[Ground, Tree, Sequence[int]], Sequence[int]]


def best_engine() -> Engine:
    if os.environ.get(WALKER_VARIABLE) != "python":
        with suppress(ImportError):
            from jupyter_gpuws.disk import native

            return Engine("native", native.busy_cores(), native.NativeWalker, native.changed_rows)

    from jupyter_gpuws.disk import stamps, walker

    return Engine("python", 1, walker.PythonWalker, stamps.changed_rows)
