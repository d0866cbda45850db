"""The limit that holds in a folder: the operator's word, else a quota, else the volume's size."""

import os
from functools import partial

from jupyter_gpuws.disk.limit import find_limit, read_limit, stated_limit
from jupyter_gpuws.disk.types import DiskLimit
from jupyter_gpuws.errors import Unresponsive
from jupyter_gpuws.host import child
from jupyter_gpuws.host.paths import home_folder, is_within
from jupyter_gpuws.settings import Settings

_DEADLINE_SECONDS = 4.5


def limit_of(settings: Settings, path: str) -> DiskLimit:
    """Blocks on a dead mount."""
    if settings.disk_limit and is_within(os.path.realpath(path), home_folder()):
        return stated_limit(settings.disk_limit, None, read_limit(path))
    return find_limit(path)


def home_limit(settings: Settings) -> DiskLimit:
    """Without a scan."""
    try:
        return child.call(partial(_of_home, settings), deadline=_DEADLINE_SECONDS)
    except Unresponsive:
        return DiskLimit("unknown", reason="unknown: the disk is not answering")


def _of_home(settings: Settings) -> DiskLimit:
    return limit_of(settings, home_folder())
