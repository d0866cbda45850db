"""What a command or a cell runs in its child: one scan, or one update of the kept ones."""

import os
import time
from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import dataclass
from stat import S_ISDIR

from jupyter_gpuws.disk.contents import Contents
from jupyter_gpuws.disk.kept import keep, kept_roots, kept_tree
from jupyter_gpuws.disk.listing import Page, list_path, usage_of_file
from jupyter_gpuws.disk.lists import lists_of
from jupyter_gpuws.disk.summaries import summary_before
from jupyter_gpuws.disk.survey import Survey
from jupyter_gpuws.disk.tree import Tree
from jupyter_gpuws.disk.types import DiskLists, DiskUsage, LargeFile
from jupyter_gpuws.errors import NotFound
from jupyter_gpuws.host.child import Task
from jupyter_gpuws.host.paths import is_within, parts_below, reason_of

_UPDATE_SECONDS = 5.0


@dataclass(frozen=True)
class Request:
    """With `listed`, it also asks for lists of that length, and for growth over `days`."""

    path: str
    page: Page
    threads: int | None = None
    quick: bool = False
    listed: int | None = None
    days: float = 1.0


def scan_once(
    request: Request, find_roots: Callable[[], set[str]], task: Task
) -> tuple[DiskUsage, DiskLists | None]:
    """Keeps the scan if it is of a root. When stopped, gives what it has counted so far."""
    path = os.path.realpath(request.path)
    try:
        status = os.stat(path)
    except OSError as error:
        raise NotFound(f"Cannot scan {path}: {reason_of(error)}.") from None
    if not S_ISDIR(status.st_mode):
        usage = usage_of_file(path, status, time.time())
        file = LargeFile(path, usage.bytes or 0, status.st_mtime)
        return usage, DiskLists(path, (file,)[: request.listed], (), (), None)
    earlier = kept_tree(path) if request.quick else None
    tree = _survey(Survey(path, request.threads), earlier, task)
    roots = find_roots() | kept_roots()  # a server's root folder is known only by its kept scan
    if path in roots and not task.stopping:
        keep(tree, earlier)
    contents = Contents(tree, request.threads)
    usage = list_path(contents, (), request.page)
    if request.listed is None:
        return usage, None
    root = max((root for root in roots if is_within(path, root)), key=len, default=None)
    summary = None
    if root and os.stat(root).st_dev == status.st_dev:
        summary = summary_before(root, tree.facts.scanned_at, request.days)
    return usage, lists_of(contents, (), request.listed, summary)


def update_kept(folders: Collection[str], threads: int | None) -> None:
    """After something below these folders was deleted. A slow update is given up."""
    give_up_at = time.monotonic() + _UPDATE_SECONDS
    for root in kept_roots():
        places = [parts_below(folder, root) for folder in folders if is_within(folder, root)]
        if places and (earlier := kept_tree(root)):
            survey = Survey(root, threads)
            with closing(survey.update(earlier, places)) as steps:
                if any(time.monotonic() > give_up_at for _ in steps):
                    return
            keep(survey.tree)


def _survey(survey: Survey, earlier: Tree | None, task: Task) -> Tree:
    with closing(survey.refresh(earlier)) as steps:
        for _ in steps:
            task.report(survey.progress)
            if task.stopping:
                break
        else:
            return survey.tree
    return earlier or survey.so_far()
