"""Decides where deleting is allowed at all. Looking and deleting both go through it."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable
from stat import S_IRWXU, S_ISLNK

from jupyter_gpuws.host.cursor import Cursor, open_folder
from jupyter_gpuws.host.mounts import mount_id
from jupyter_gpuws.host.paths import home_folder, is_within
from jupyter_gpuws.settings import Settings

_MOST_LINKS = 40
_SHARED_BY_TOOLS = (".cache", ".config", ".local", ".local/share")


class Kept(OSError):
    """A rule says that this stays. It is an OSError because callers treat both alike."""

    def __init__(self, reason: str) -> None:
        super().__init__(errno.EPERM, reason)


def require_owned(status: os.stat_result) -> None:
    # Root gets no exception: many GPU containers run as root, next to other people's files.
    if status.st_uid != os.geteuid():
        raise Kept("it belongs to another user")


class Guard:
    def __init__(self, settings: Settings) -> None:
        self._cache_roots = None if settings.cache_roots is None else _real(settings.cache_roots)
        # A protected symlink protects both itself and what it leads to.
        links = (os.path.split(path) for path in settings.protected_paths)
        self._protected = _real(settings.protected_paths) | {
            os.path.join(os.path.realpath(parent), name) for parent, name in links
        }
        home = home_folder()
        self._never_caches = _real([home, *(os.path.join(home, name) for name in _SHARED_BY_TOOLS)])

    def covers(self, path: str) -> bool:
        roots = self._cache_roots
        return roots is None or any(is_within(path, root) for root in roots)

    def holds_everything(self, path: str) -> bool:
        return any(is_within(folder, path) for folder in self._never_caches)

    def protection_of(self, path: str) -> str | None:
        """Why `path` may not be deleted whole."""
        for protected in self._protected:
            if is_within(path, protected):
                return "it is protected by the protected_paths setting"
            if is_within(protected, path):
                return f"it holds {protected}, which is protected"
        return None

    def open_cache(self, named: str, real: str) -> Fence:
        """Opens the cache that a tool calls `named`, if nothing speaks against cleaning there."""
        if self.holds_everything(real):
            raise Kept("it holds far more than a cache: check the tool's settings")
        if any(is_within(real, protected) for protected in self._protected):
            raise Kept("it is protected by the protected_paths setting")
        if not self.covers(real):
            raise Kept("it is outside the cache_roots setting")
        _require_trusted_links(named)
        fence = Fence(real)
        try:
            require_owned(fence.status)
            fence.require_no_mount_point()
        except OSError:
            fence.close()
            raise
        return fence


class Fence(Cursor):
    """A cursor that cannot leave its mount, or enter a folder of another user."""

    def __init__(self, path: str, descriptor: int | None = None, *, unlock: bool = False) -> None:
        super().__init__(path, descriptor)
        self._unlock = unlock
        try:
            self._mount = mount_id(self.descriptor)
        except OSError:
            self.close()
            raise

    def copy(self, *, unlock: bool) -> Fence:
        """Another cursor at this place. With `unlock` it makes read-only folders writable."""
        return Fence(self.path(), open_folder(".", self.descriptor), unlock=unlock)

    def require_no_mount_point(self) -> None:
        parent = open_folder("..", self.descriptor, readable=False)
        try:
            self._require_same_mount(parent)
        finally:
            os.close(parent)

    def _open(self, name: str) -> int:
        # Checked through a handle that gives no access, so that what we check is what we open.
        handle = open_folder(name, self.descriptor, readable=False)
        try:
            status = os.fstat(handle)
            if status.st_dev != self.status.st_dev:
                raise Kept("it is a mount point")
            self._require_same_mount(handle)
            require_owned(status)
            if self._unlock and status.st_mode & S_IRWXU != S_IRWXU:
                os.chmod(f"/proc/self/fd/{handle}", status.st_mode | S_IRWXU)
            return open_folder(".", handle)
        finally:
            os.close(handle)

    def _require_same_mount(self, descriptor: int) -> None:
        if mount_id(descriptor) != self._mount:
            raise Kept("it is a mount point")


def _real(paths: Iterable[str]) -> set[str]:
    return {os.path.realpath(path) for path in paths}


def _require_trusted_links(path: str) -> None:
    """Anyone can plant a link in a shared folder; only the user's and the system's are followed."""
    pending, reached, followed = path.split("/")[::-1], "/", 0
    while pending:
        step = os.path.normpath(os.path.join(reached, pending.pop()))
        status = os.lstat(step)
        if not S_ISLNK(status.st_mode):
            reached = step
            continue
        if status.st_uid not in (os.geteuid(), 0):
            raise Kept(f"{step} is a symlink that belongs to another user")
        followed += 1
        if followed > _MOST_LINKS:
            raise Kept("it is a loop of symlinks")
        target = os.readlink(step)
        reached = "/" if target.startswith("/") else reached
        pending += target.split("/")[::-1]
