"""The results of a scan. Sizes are allocated bytes; a file with several names counts once."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from jupyter_gpuws.host.paths import Problem

Kind = Literal["directory", "file", "symlink", "mount", "other"]


@dataclass(frozen=True)
class DiskLimit:
    source: str
    used_bytes: int | None = None
    limit_bytes: int | None = None
    free_bytes: int | None = None
    used_files: int | None = None
    limit_files: int | None = None
    reason: str | None = None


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


@dataclass(frozen=True)
class ScanProgress:
    bytes: int
    files: int
