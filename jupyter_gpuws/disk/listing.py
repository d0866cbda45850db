"""One folder or file of a tree, as a result: folders from the scan, files as they are now."""

import errno
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from stat import S_ISDIR, S_ISLNK, S_ISREG
from typing import NamedTuple

from jupyter_gpuws.disk.limit import read_limit
from jupyter_gpuws.disk.notes import note_for
from jupyter_gpuws.disk.tree import BLOCK_BYTES, Folder, Tree
from jupyter_gpuws.disk.types import DiskEntry, DiskUsage, Kind
from jupyter_gpuws.errors import NotFound, Refused
from jupyter_gpuws.host.cursor import Cursor
from jupyter_gpuws.host.paths import home_folder, is_within, reason_of

_SHOWN_PROBLEMS = 100


@dataclass(frozen=True)
class Page:
    """Which children to give, largest first. A `limit` of `None` gives all."""

    offset: int = 0
    limit: int | None = None
    depth: int = 1


class _Row(NamedTuple):
    name: str
    kind: Kind
    bytes: int | None
    files: int | None
    note: str | None = None


def list_path(tree: Tree, parts: Sequence[str], page: Page) -> DiskUsage:
    path = os.path.join(tree.path, *parts)
    folder = tree.root.find(parts)
    problems = [problem for problem in tree.problems if is_within(problem.path, path)]
    usage = DiskUsage(
        path=path,
        kind="directory",
        bytes=folder.bytes if folder else None,
        apparent_bytes=folder.apparent_bytes if folder else None,
        hidden_bytes=folder.hidden_bytes if folder else None,
        files=folder.files if folder else None,
        complete=tree.complete,
        scanned_at=tree.scanned_at,
        children=(),
        child_count=0,
        problems=tuple(problems[:_SHOWN_PROBLEMS]),
        problem_count=len(problems),
        mounts=tuple(sorted(mount for mount in tree.mounts if is_within(mount, path))),
        limit=read_limit(tree.path),
    )
    try:
        with Cursor(tree.path) as cursor:
            for depth, name in enumerate(parts, 1):
                status = _step_towards(cursor, name)
                if depth == len(parts) and not S_ISDIR(status.st_mode):
                    return _as_file(usage, status)
                cursor.enter(name)
            children, count = _children(tree, folder, cursor, page)
    except OSError as error:
        if error.errno == errno.EACCES and folder and problems:
            return usage
        if error.errno == errno.EACCES:
            raise Refused(f"{path} cannot be read: {reason_of(error)}.") from None
        raise NotFound(f"{path} cannot be listed: {reason_of(error)}.") from None
    return replace(usage, children=children, child_count=count)


def usage_of_file(path: str, scanned_at: float) -> DiskUsage:
    """A single file needs no walk."""
    parent, name = os.path.split(path)
    return list_path(Tree(parent, scanned_at, complete=True), [name], Page())


def _step_towards(cursor: Cursor, name: str) -> os.stat_result:
    status = cursor.lstat(name)
    if S_ISLNK(status.st_mode):
        raise Refused(f"{cursor.path(name)} is a symlink, and symlinks are not followed.")
    if S_ISDIR(status.st_mode) and status.st_dev != cursor.status.st_dev:
        raise NotFound(f"{cursor.path(name)} is another filesystem, which this scan leaves out.")
    return status


def _as_file(usage: DiskUsage, status: os.stat_result) -> DiskUsage:
    return replace(
        usage,
        kind=_kind(status),
        bytes=status.st_blocks * BLOCK_BYTES,
        apparent_bytes=status.st_size,
        hidden_bytes=0,
        files=1,
    )


def _children(
    tree: Tree, folder: Folder | None, cursor: Cursor, page: Page
) -> tuple[tuple[DiskEntry, ...], int]:
    rows = _rows(tree, folder, cursor)
    rows.sort(key=lambda row: (1 if row.bytes is None else -row.bytes, row.name))
    end = None if page.limit is None else page.offset + page.limit
    home = home_folder()
    entries = []
    for row in rows[page.offset : end]:
        entry = DiskEntry(row.name, row.kind, row.name[0] == ".", row.bytes, row.files, row.note)
        if folder and row.kind == "directory" and (child := folder.children.get(row.name)):
            entry = replace(entry, note=note_for(cursor.path(row.name), child, home))
            if page.depth > 1:
                with suppress(OSError), cursor.inside([row.name]):  # the walk has reported it
                    below = Page(limit=page.limit, depth=page.depth - 1)
                    children, count = _children(tree, child, cursor, below)
                    entry = replace(entry, children=children, child_count=count)
        entries.append(entry)
    return tuple(entries), len(rows)


def _rows(tree: Tree, folder: Folder | None, cursor: Cursor) -> list[_Row]:
    rows = []
    seen_links: set[int] = set()
    for name in cursor.names():
        try:
            status = cursor.lstat(name)
        except FileNotFoundError:
            continue
        except OSError as error:
            rows.append(_Row(name, "other", None, None, reason_of(error)))
            continue
        if status.st_dev != cursor.status.st_dev:
            rows.append(_Row(name, "mount", None, None, "another filesystem, not counted"))
        elif not S_ISDIR(status.st_mode):
            elsewhere = tree.counted_links.get(status.st_ino, folder) is not folder
            if status.st_nlink > 1 and (elsewhere or status.st_ino in seen_links):
                rows.append(_Row(name, _kind(status), 0, 0, "hard link, counted elsewhere"))
                continue
            seen_links.add(status.st_ino)
            rows.append(_Row(name, _kind(status), status.st_blocks * BLOCK_BYTES, 1))
        elif folder and (child := folder.children.get(name)):
            rows.append(_Row(name, "directory", child.bytes, child.files))
        else:
            rows.append(_Row(name, "directory", None, None, "not scanned yet"))
    return rows


def _kind(status: os.stat_result) -> Kind:
    if S_ISREG(status.st_mode):
        return "file"
    return "symlink" if S_ISLNK(status.st_mode) else "other"
