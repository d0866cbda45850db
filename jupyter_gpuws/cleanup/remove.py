"""The one routine that deletes. No other module of this package unlinks anything."""

from __future__ import annotations

import errno
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from stat import S_ISDIR

from jupyter_gpuws.cleanup.guard import Fence, Kept, require_owned
from jupyter_gpuws.cleanup.plan import Node, Parts, Step, Unit
from jupyter_gpuws.cleanup.shapes import TOMBSTONE_PREFIX
from jupyter_gpuws.disk.tree import BLOCK_BYTES
from jupyter_gpuws.host.cursor import Moved
from jupyter_gpuws.host.paths import Problem, reason_of

_CHECK_SECONDS = 0.002
_LARGE_BYTES = 1024 * 1024
_OPEN_FOLDERS = 4
_NAMED_FAILURES = 100
_CHANGED = "it changed after it was checked"
_STILL_OPEN = re.compile(r"\.(nfs|fuse_hidden)[0-9a-f]{16,}")


class _Stopped(Exception):
    pass


class Remover:
    """Deletes planned units below `root`, checking each entry again just before it goes.

    It needs no free space. A run that is killed leaves a prefix of the plan done, and plans are
    ordered so that any prefix is harmless. With `only`, which maps inodes to modification times,
    any other file in a tree stays. One that `is_helper` works backwards, and leaves folders and
    hard-linked files to the other, so that the two never get in each other's way.
    """

    def __init__(
        self,
        root: Fence,
        should_stop: Callable[[int], bool],
        only: Mapping[int, int] | None = None,
        *,
        is_helper: bool = False,
    ) -> None:
        self._is_helper = is_helper
        self._only = only
        self._root = root
        self._should_stop = should_stop
        self._open: dict[Parts, Fence] = {}
        self._check_at = 0.0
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
            status = fence.lstat(node.name)
            self._look_up(fence, status)
            _require_unchanged(node, status)
            if node.kind == "file":
                self._unlink(fence.descriptor, node.name, status)
                return True
            if node.rename_first:
                node = _rename_to_tombstone(fence, node)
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
                entries = sorted(listing, key=os.DirEntry.inode, reverse=self._is_helper)
        except OSError as error:
            self._fail(fence.path(), error)
            return
        subfolders = []
        for entry in entries:
            try:
                status = os.lstat(entry.name, dir_fd=folder)
                self._look_up(fence, status)
                if S_ISDIR(status.st_mode):
                    subfolders.append(entry.name)
                elif status.st_nlink == 1 or not self._is_helper:
                    self._unlink(folder, entry.name, status)
            except FileNotFoundError:
                continue
            except Moved:
                raise
            except OSError as error:
                self._fail(fence.path(entry.name), error)
        yield from subfolders

    def _unlink(self, folder: int, name: str, status: os.stat_result) -> None:
        require_owned(status)
        if self._only is not None and self._only.get(status.st_ino) != status.st_mtime_ns:
            raise Kept(_CHANGED)
        if name[0] == "." and _STILL_OPEN.fullmatch(name):
            raise Kept("it is a deleted file that a process still has open")
        os.unlink(name, dir_fd=folder)
        self.removed_entries += 1
        if status.st_nlink == 1:
            self.freed_bytes += status.st_blocks * BLOCK_BYTES

    def _remove_folder(self, fence: Fence, name: str, status: os.stat_result) -> None:
        if self._is_helper:
            return
        require_owned(status)
        os.rmdir(name, dir_fd=fence.descriptor)
        self.removed_entries += 1
        self.freed_bytes += status.st_blocks * BLOCK_BYTES

    def _look_up(self, fence: Fence, next_up: os.stat_result) -> None:
        """Second thoughts cost no large file, and only a moment's worth of small ones."""
        if next_up.st_size >= _LARGE_BYTES or time.monotonic() >= self._check_at:
            if self._should_stop(self.freed_bytes):
                raise _Stopped
            fence.check_in_place()  # someone may be rescuing this folder with `mv`
            self._check_at = time.monotonic() + _CHECK_SECONDS

    def _fail(self, path: str, error: OSError) -> bool:
        self.failure_count += 1
        if len(self.failures) < _NAMED_FAILURES:
            self.failures.append(Problem(path, reason_of(error)))
        return False


def _rename_to_tombstone(fence: Fence, node: Node) -> Node:
    name, folder = TOMBSTONE_PREFIX + os.urandom(4).hex(), fence.descriptor
    try:
        os.rename(node.name, name, src_dir_fd=folder, dst_dir_fd=folder)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        return node  # on a full disk, freeing it in place is the lesser risk
    return node._replace(name=name)


def _require_unchanged(node: Node, status: os.stat_result) -> None:
    if node.kind == "file":
        same = not S_ISDIR(status.st_mode) and status.st_mtime_ns == node.modified_ns
    else:
        same = S_ISDIR(status.st_mode)
    if not same or status.st_ino != node.inode:
        raise Kept(_CHANGED)
