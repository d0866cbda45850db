"""What fills a folder, and how much room there is."""

import os
from dataclasses import replace
from functools import partial

from jupyter_gpuws.disk.listing import Page
from jupyter_gpuws.disk.once import Request, scan_once
from jupyter_gpuws.disk.types import DiskLists, DiskUsage
from jupyter_gpuws.errors import BadRequest
from jupyter_gpuws.host import child
from jupyter_gpuws.host.beside import Beside
from jupyter_gpuws.host.paths import home_folder
from jupyter_gpuws.settings import Settings
from jupyter_gpuws.workspace.core import Workspace
from jupyter_gpuws.workspace.limits import limit_after_scan
from jupyter_gpuws.workspace.roots import find_roots

_DEEPEST = 100
_ROOTS_SECONDS = 2.0


def scan(
    workspace: Workspace, path: str | None = None, depth: int = 1, top: int | None = None
) -> DiskUsage:
    return scan_and_list(workspace, path, depth, top)[0]


def scan_and_list(
    workspace: Workspace,
    path: str | None,
    depth: int,
    top: int | None,
    *,
    quick: bool = False,
    listed: int | None = None,
    days: float = 1.0,
) -> tuple[DiskUsage, DiskLists | None]:
    if not 1 <= depth <= _DEEPEST:
        raise BadRequest(f"The depth must be from 1 to {_DEEPEST}, not {depth}.")
    if top is not None and top < 0:
        raise BadRequest(f"The number of entries cannot be negative, as {top} is.")
    if path == "" or "\0" in (path or ""):
        raise BadRequest(f"{path!r} is not a path.")
    target = os.path.expanduser(path or "~")
    if not os.path.isabs(target):
        target = os.path.join(os.getcwd(), target)
    settings = workspace.settings
    request = Request(target, Page(0, top, depth), settings.scan_threads, quick, listed, days)
    return workspace.run(partial(_scan, request, settings))


def _scan(
    request: Request, settings: Settings, task: child.Task
) -> tuple[DiskUsage, DiskLists | None]:
    limit = limit_after_scan(settings, request.path)
    # Another root may be a mount that hangs, and that must not hold up this scan.
    roots: Beside[tuple[str, ...]] = Beside(partial(find_roots, settings), _ROOTS_SECONDS, ())
    usage, lists = scan_once(request, lambda: {home_folder(), *roots.result()}, task)
    return replace(usage, limit=limit(usage)), lists
