"""A catalogue entry at one real place, and what a look at it needs to know."""

from __future__ import annotations

import getpass
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from jupyter_gpuws.cleanup.entry import Entry
from jupyter_gpuws.cleanup.guard import Fence, Guard
from jupyter_gpuws.cleanup.places import Environment
from jupyter_gpuws.cleanup.plan import Parts, digest
from jupyter_gpuws.cleanup.types import CacheItem
from jupyter_gpuws.host.child import Task
from jupyter_gpuws.host.environments import kernel_environments
from jupyter_gpuws.host.kernel import Kernel
from jupyter_gpuws.host.open_files import OpenFiles
from jupyter_gpuws.host.ownership import describe_holder
from jupyter_gpuws.settings import Settings


@dataclass(frozen=True)
class Scope:
    """Whose files. `roots` are real paths, without those that lie inside another."""

    settings: Settings
    roots: tuple[str, ...] = ()
    kernels: tuple[Kernel, ...] = ()
    server_root: str | None = None


class Surroundings:
    """When `deleting`, no check may be cut short."""

    def __init__(self, scope: Scope, task: Task, *, deleting: bool = False) -> None:
        self.scope = scope
        self.task = task
        self.deleting = deleting
        self.guard = Guard(scope.settings)
        self._users: dict[str, dict[str, int]] = {}
        self._open_files: OpenFiles | None = None

    @cached_property
    def environments(self) -> list[Environment]:
        """Ours, and those that the user's running kernels started with."""
        defaults = {}
        with suppress(KeyError, OSError):  # a container's user may have no name
            defaults["USER"] = getpass.getuser()
        pids = [kernel.pid for kernel in self.scope.kernels if kernel.pid]
        return [defaults | each for each in (dict(os.environ), *kernel_environments(pids))]

    def user_of(self, root: str, paths: Iterable[Parts]) -> str | None:
        """Who is using any of `paths` below `root`, as a reason to keep them."""
        if root not in self._users:
            self._open_files = self._open_files or OpenFiles()
            self._users[root] = self._open_files.below(root)
        users = self._users[root]
        for parts in paths if users else ():
            if pid := users.get(os.path.join(root, *parts)):
                return f"{self.name_of(pid)} is using it"
        return None

    def name_of(self, pid: int) -> str:
        return describe_holder(pid, self.scope.kernels)

    def forget_users(self) -> None:
        self._users, self._open_files = {}, None


@dataclass(frozen=True)
class Site:
    """Either a cache's own folder, or a root with the `hits` that a search found in it."""

    entry: Entry
    named: str
    path: str
    surroundings: Surroundings
    hits: tuple[Parts, ...] | None = None

    @cached_property
    def id(self) -> str:
        return f"{self.entry.key}-{digest(self.path)}"

    def owns(self, item_id: str) -> bool:
        return item_id == self.id or item_id.startswith(self.id + "-")

    def open(self) -> Fence:
        if self.hits is not None or self.entry.risk == "keep":
            return Fence(self.path)
        return self.surroundings.guard.open_cache(self.named, self.path)

    def item(self) -> CacheItem:
        entry = self.entry
        return CacheItem(
            self.id, entry.tool, entry.title, self.path, entry.risk, entry.group, entry.note
        )
