"""What runs in a scan's child process: it walks, keeps the tree, and answers questions about it."""

import os
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from multiprocessing.connection import Connection
from stat import S_ISDIR

from jupyter_gpuws.disk.listing import Page, list_path, usage_of_file
from jupyter_gpuws.disk.tree import Tree
from jupyter_gpuws.disk.types import DiskUsage, ScanProgress
from jupyter_gpuws.disk.walker import walk, walk_again
from jupyter_gpuws.errors import NotFound, WorkspaceError
from jupyter_gpuws.host.child import Task
from jupyter_gpuws.host.paths import reason_of

_SLICE_SECONDS = 0.02


def scan_once(path: str, page: Page, task: Task) -> DiskUsage:
    """Scans and forgets. When stopped, gives what it has counted so far."""
    path = os.path.realpath(path)
    try:
        if not S_ISDIR(os.stat(path).st_mode):
            return usage_of_file(path, time.time())
    except OSError as error:
        raise NotFound(f"Cannot scan {path}: {reason_of(error)}.") from None
    tree = Tree(path, time.time())
    for _ in walk(tree):
        task.report(lambda: _progress_of(tree))
        if task.stopping:
            break
    return list_path(tree, (), page)


class Index:
    """During a rescan the last whole tree is shown, so figures do not drop to zero and climb."""

    def __init__(self, path: str) -> None:
        self._shown = self._newest = Tree(path, time.time())
        self._scan: Iterator[None] | None = None
        self._updates: deque[Iterator[None]] = deque()

    def start_scan(self) -> None:
        self._newest = Tree(self._shown.path, time.time())
        if not self._shown.complete:
            self._shown = self._newest
        self._scan = walk(self._newest)

    def stop_scan(self) -> None:
        self._scan = None
        self._newest = self._shown

    def update(self, parts: Sequence[str]) -> None:
        """Counts one subfolder again, after something in it was deleted."""
        if self._shown.complete:
            self._updates.append(walk_again(self._shown, parts))
        if self._scan or not self._shown.complete:  # it may already have counted what is now gone
            self.start_scan()

    def is_busy(self) -> bool:
        return bool(self._scan or self._updates)

    def progress(self) -> tuple[bool, ScanProgress]:
        return self.is_busy(), _progress_of(self._newest)

    def is_updating(self) -> bool:
        return bool(self._updates)

    def list(self, parts: Sequence[str], page: Page) -> DiskUsage:
        usage = list_path(self._shown, parts, page)
        return replace(usage, complete=usage.complete and not self.is_busy())

    def work(self) -> None:
        until = time.monotonic() + _SLICE_SECONDS
        for _ in self._updates[0] if self._updates else self._scan or ():
            if time.monotonic() > until:
                return
        if self._updates:
            self._updates.popleft()
        else:
            self._scan, self._shown = None, self._newest


def serve_index(path: str, connection: Connection) -> None:
    index = Index(path)
    while True:
        if index.is_busy() and not connection.poll():
            index.work()
            continue
        question = connection.recv()
        try:
            connection.send(question(index))
        except WorkspaceError as error:
            connection.send(error)


def _progress_of(tree: Tree) -> ScanProgress:
    return ScanProgress(tree.root.bytes, tree.root.files)
