"""The one routine that deletes. No other module of this package unlinks anything."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Iterable, Iterator
from stat import S_ISDIR

from jupyter_gpuws.cleanup.guard import Fence, Kept, require_owned
from jupyter_gpuws.cleanup.plan import Node, Parts, Step, Unit
from jupyter_gpuws.disk.tree import BLOCK_BYTES
from jupyter_gpuws.host.paths import Problem, reason_of

_CHECK_EVERY = 128
_OPEN_FOLDERS = 4
_NAMED_FAILURES = 100


class _Stopped(Exception):
    pass


class Remover:
    """Deletes planned units below `root`, checking each entry again just before it goes.

    It needs no free space, and does not rename: a run that is killed leaves only a prefix of the
    plan done, and plans are ordered so that any prefix is harmless.
    """

    def __init__(self, root: Fence, should_stop: Callable[[int], bool]) -> None:
        self._root = root
        self._should_stop = should_stop
        self._open: dict[Parts, Fence] = {}
        self._visited = 0
        self.freed_bytes = 0
        self.removed_entries = 0
        self.failure_count = 0
        self.failures: list[Problem] = []
        self.stopped = False

    def remove(self, units: Iterable[Unit]) -> None:
        try:
            for unit in units:
                all(self._step(step) for step in unit)  # stops at the first step that fails
        except _Stopped:
            self.stopped = True
        finally:
            while self._open:
                self._open.popitem()[1].close()

    def _step(self, step: Step) -> bool:
        try:
            fence = self._at(step.folder)
        except FileNotFoundError:
            return True
        except OSError as error:
            return self._fail(self._root.path(*step.folder), error)
        return self._node(fence, step.node)

    def _at(self, folder: Parts) -> Fence:
        if folder not in self._open:
            if len(self._open) == _OPEN_FOLDERS:
                self._open.pop(next(iter(self._open))).close()
            fence = self._root.copy(unlock=True)
            try:
                for name in folder:
                    fence.enter(name)
            except OSError:
                fence.close()
                raise
            self._open[folder] = fence
        return self._open[folder]

    def _node(self, fence: Fence, node: Node) -> bool:
        """Returns whether the entry is gone."""
        try:
            self._pause(fence)
            status = fence.lstat(node.name)
            _require_unchanged(node, status)
            if node.kind == "file":
                self._unlink(fence.descriptor, node.name, status)
                return True
            if node.kind != "shelf":
                with fence.inside([node.name]):
                    _require_unchanged(node, fence.status)
                    if node.kind == "tree" and not self._empty_tree(fence):
                        return False
                    if not all(self._node(fence, child) for child in node.children):
                        return False
            self._remove_folder(fence, node.name, status)
        except FileNotFoundError:
            pass
        except OSError as error:
            if node.kind == "shelf" and error.errno == errno.ENOTEMPTY:
                return False
            return self._fail(fence.path(node.name), error)
        return True

    def _empty_tree(self, fence: Fence) -> bool:
        """Deletes as much as it can below the cursor. A loop, since trees can be very deep."""
        failures_before = self.failure_count
        stack = [("", self._remove_files(fence), failures_before)]
        while True:
            name, subfolders, failures = stack[-1]
            subfolder = next(subfolders, None)
            if subfolder is None and len(stack) == 1:
                return self.failure_count == failures_before
            try:
                if subfolder is not None:
                    fence.enter(subfolder)
                    stack.append((subfolder, self._remove_files(fence), self.failure_count))
                    continue
                stack.pop()
                status = fence.status
                fence.leave()
                if self.failure_count == failures:
                    self._remove_folder(fence, name, status)
            except FileNotFoundError:
                continue
            except OSError as error:
                self._fail(fence.path(subfolder or name), error)

    def _remove_files(self, fence: Fence) -> Iterator[str]:
        """Unlinks what is not a folder, and yields the folders."""
        try:
            folder = fence.descriptor
            with os.scandir(folder) as listing:
                # In inode order, as `rm` does: it spares ext4 and XFS much seeking.
                entries = sorted(listing, key=os.DirEntry.inode)
        except OSError as error:
            self._fail(fence.path(), error)
            return
        subfolders = []
        for entry in entries:
            self._pause(fence)
            try:
                status = os.lstat(entry.name, dir_fd=folder)
                if S_ISDIR(status.st_mode):
                    subfolders.append(entry.name)
                else:
                    self._unlink(folder, entry.name, status)
            except FileNotFoundError:
                continue
            except OSError as error:
                self._fail(fence.path(entry.name), error)
        yield from subfolders

    def _unlink(self, folder: int, name: str, status: os.stat_result) -> None:
        require_owned(status)
        os.unlink(name, dir_fd=folder)
        self.removed_entries += 1
        if status.st_nlink == 1:
            self.freed_bytes += status.st_blocks * BLOCK_BYTES

    def _remove_folder(self, fence: Fence, name: str, status: os.stat_result) -> None:
        require_owned(status)
        os.rmdir(name, dir_fd=fence.descriptor)
        self.removed_entries += 1
        self.freed_bytes += status.st_blocks * BLOCK_BYTES

    def _pause(self, fence: Fence) -> None:
        if self._visited % _CHECK_EVERY == 0:
            if self._should_stop(self.freed_bytes):
                raise _Stopped
            fence.check_in_place()  # someone may be rescuing this folder with `mv`
        self._visited += 1

    def _fail(self, path: str, error: OSError) -> bool:
        self.failure_count += 1
        if len(self.failures) < _NAMED_FAILURES:
            self.failures.append(Problem(path, reason_of(error)))
        return False


def _require_unchanged(node: Node, status: os.stat_result) -> None:
    if node.kind == "file":
        same = not S_ISDIR(status.st_mode) and status.st_mtime_ns == node.modified_ns
    else:
        same = S_ISDIR(status.st_mode)
    if not same or status.st_ino != node.inode:
        raise Kept("it changed after it was checked")
