"""A scan's memory: one node a folder. Files are listed on demand, which keeps it small."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from jupyter_gpuws.host.paths import Problem, is_within

BLOCK_BYTES = 512
_KEPT_PROBLEMS = 10_000


class Folder:
    """Totals cover everything below, and are right at every step of a walk."""

    __slots__ = (
        "apparent_bytes",
        "bytes",
        "children",
        "files",
        "has_uncounted_links",
        "hidden_bytes",
        "name",
        "parent",
    )

    def __init__(self, name: str, parent: Folder | None) -> None:
        self.name = name
        self.parent = parent
        self.children: dict[str, Folder] = {}
        self.bytes = self.apparent_bytes = self.hidden_bytes = self.files = 0
        self.has_uncounted_links = False
        if parent:
            parent.children[name] = self

    def add(self, size: int, apparent: int, hidden: int, files: int) -> None:
        folder: Folder | None = self
        while folder:
            folder.bytes += size
            folder.apparent_bytes += apparent
            folder.hidden_bytes += hidden
            folder.files += files
            if folder.name.startswith("."):
                hidden = size
            folder = folder.parent

    def detach(self) -> None:
        self.add(-self.bytes, -self.apparent_bytes, -self.hidden_bytes, -self.files)
        if self.parent:
            del self.parent.children[self.name]

    def find(self, parts: Iterable[str]) -> Folder | None:
        folder = self
        for part in parts:
            if part not in folder.children:
                return None
            folder = folder.children[part]
        return folder

    def parts(self) -> list[str]:
        names = []
        folder = self
        while folder.parent:
            names.append(folder.name)
            folder = folder.parent
        return names[::-1]

    def all_folders(self) -> Iterator[Folder]:
        pending = [self]
        while pending:
            folder = pending.pop()
            yield folder
            pending.extend(folder.children.values())


@dataclass
class Tree:
    path: str
    scanned_at: float
    root: Folder = field(default_factory=lambda: Folder("", None))
    complete: bool = False
    counted_links: dict[int, Folder] = field(default_factory=dict)
    mounts: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def report(self, path: str, reason: str) -> None:
        if len(self.problems) < _KEPT_PROBLEMS:
            self.problems.append(Problem(path, reason))

    def forget(self, folder: Folder, path: str) -> set[int]:
        """Drops a subtree. Returns the hard-linked inodes that it had counted."""
        folder.detach()
        self.mounts = [mount for mount in self.mounts if not is_within(mount, path)]
        self.problems = [problem for problem in self.problems if not is_within(problem.path, path)]
        dropped = set(folder.all_folders())
        inodes = {inode for inode, owner in self.counted_links.items() if owner in dropped}
        for inode in inodes:
            del self.counted_links[inode]
        return inodes
