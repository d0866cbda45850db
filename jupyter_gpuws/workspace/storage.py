"""What fills a folder, and how much room there is."""

import os
from functools import partial

from jupyter_gpuws.disk.index import scan_once
from jupyter_gpuws.disk.limit import read_limit
from jupyter_gpuws.disk.listing import Page
from jupyter_gpuws.disk.types import DiskLimit, DiskUsage
from jupyter_gpuws.errors import BadRequest, Unresponsive
from jupyter_gpuws.host import child
from jupyter_gpuws.workspace.core import Workspace

_DEEPEST = 100
_LIMIT_SECONDS = 2.0


def scan(
    workspace: Workspace, path: str | None = None, depth: int = 1, top: int | None = None
) -> DiskUsage:
    if not 1 <= depth <= _DEEPEST:
        raise BadRequest(f"The depth must be from 1 to {_DEEPEST}, not {depth}.")
    if top is not None and top < 0:
        raise BadRequest(f"The number of entries cannot be negative, as {top} is.")
    if path == "" or "\0" in (path or ""):
        raise BadRequest(f"{path!r} is not a path.")
    target = os.path.expanduser(path or "~")
    if not os.path.isabs(target):
        target = os.path.join(os.getcwd(), target)
    return workspace.run(partial(scan_once, target, Page(limit=top, depth=depth)))


def home_limit() -> DiskLimit:
    """Without a scan."""
    try:
        return child.call(partial(read_limit, os.path.expanduser("~")), deadline=_LIMIT_SECONDS)
    except Unresponsive:
        return DiskLimit("volume", reason="the disk is not answering")
