"""A catalogue entry at one real place, and what a look at it needs to know."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from jupyter_gpuws.cleanup.catalogue import CATALOGUE
from jupyter_gpuws.cleanup.entry import Entry
from jupyter_gpuws.cleanup.guard import Fence, Guard
from jupyter_gpuws.cleanup.plan import Parts, digest
from jupyter_gpuws.cleanup.types import CacheItem
from jupyter_gpuws.host.kernel import Kernel
from jupyter_gpuws.host.open_files import OpenFiles
from jupyter_gpuws.settings import Settings


@dataclass(frozen=True)
class Scope:
    """Whose caches: the settings in force, and the kernels that the server knows."""

    settings: Settings
    kernels: tuple[Kernel, ...] = ()


class Surroundings:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.guard = Guard(scope.settings)
        self._users: dict[str, dict[str, int]] = {}
        self._open_files: OpenFiles | None = None

    def sites(self) -> Iterator[Site]:
        for entry in CATALOGUE:
            seen = set()
            for named in entry.paths(os.environ):
                path = os.path.realpath(named)
                if path not in seen and self.guard.covers(path) and os.path.isdir(path):
                    seen.add(path)
                    yield Site(entry, named, path, self)

    def user_of(self, root: str, paths: Iterable[Parts]) -> str | None:
        """Who is using any of `paths` below `root`, as a reason to keep them."""
        if root not in self._users:
            self._open_files = self._open_files or OpenFiles()
            self._users[root] = self._open_files.below(root)
        users = self._users[root]
        for parts in paths if users else ():
            if pid := users.get(os.path.join(root, *parts)):
                from jupyter_gpuws.host.processes import owner_of  # psutil is slow to import

                return f"{owner_of(pid, self.scope.kernels)} is using it"
        return None

    def forget_users(self) -> None:
        self._users, self._open_files = {}, None


@dataclass(frozen=True)
class Site:
    entry: Entry
    named: str
    path: str
    surroundings: Surroundings

    @cached_property
    def id(self) -> str:
        return f"{self.entry.key}-{digest(self.path)}"

    def owns(self, item_id: str) -> bool:
        return item_id == self.id or item_id.startswith(self.id + "-")

    def open(self) -> Fence:
        return self.surroundings.guard.open_cache(self.named, self.path)

    def item(self) -> CacheItem:
        entry = self.entry
        return CacheItem(self.id, entry.tool, entry.title, self.path, entry.risk, entry.note)
