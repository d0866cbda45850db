"""The results of a scan. Sizes are allocated bytes; a file with several names counts once."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from jupyter_gpuws.host.paths import Problem

Kind = Literal["directory", "file", "symlink", "mount", "other"]


@dataclass(frozen=True)
class DiskLimit:
    """The percentages and `free_bytes` go by the soft limit, where there is one."""

    source: str
    used_bytes: int | None = None
    limit_bytes: int | None = None
    free_bytes: int | None = None
    used_files: int | None = None
    limit_files: int | None = None
    reason: str | None = None
    bytes_percent: int | None = None
    files_percent: int | None = None
    scope: str | None = None
    soft_limit_bytes: int | None = None
    soft_limit_files: int | None = None
    grace_ends_at: float | None = None
    grace_expired: bool = False

    @property
    def percent(self) -> int | None:
        known = [each for each in (self.bytes_percent, self.files_percent) if each is not None]
        return max(known, default=None)


@dataclass(frozen=True)
class DiskEntry:
    name: str
    kind: Kind
    hidden: bool
    bytes: int | None
    files: int | None
    note: str | None = None
    child_count: int | None = None
    children: tuple[DiskEntry, ...] | None = None


@dataclass(frozen=True)
class DiskUsage:
    path: str
    kind: Kind
    bytes: int | None
    apparent_bytes: int | None
    hidden_bytes: int | None
    files: int | None
    complete: bool
    scanned_at: float
    children: tuple[DiskEntry, ...]
    child_count: int
    problems: tuple[Problem, ...]
    problem_count: int
    mounts: tuple[str, ...]
    limit: DiskLimit
    approximate: bool = False
    walker: str | None = None


@dataclass(frozen=True)
class ScanProgress:
    bytes: int
    files: int


@dataclass(frozen=True)
class LargeFile:
    path: str
    bytes: int
    modified_at: float


@dataclass(frozen=True)
class CrowdedFolder:
    path: str
    files: int
    bytes: int


@dataclass(frozen=True)
class GrownFolder:
    path: str
    bytes: int
    grown_bytes: int


@dataclass(frozen=True)
class DiskLists:
    """`grown_since` is the time of the scan compared against, or None if there is none."""

    path: str
    largest_files: tuple[LargeFile, ...]
    most_files: tuple[CrowdedFolder, ...]
    grown: tuple[GrownFolder, ...]
    grown_since: float | None


@dataclass(frozen=True)
class MapNode:
    """What `children` leave of `bytes` is in entries too small to draw."""

    name: str
    kind: Kind
    bytes: int | None
    files: int | None
    environment: bool = False
    children: tuple[MapNode, ...] = ()
