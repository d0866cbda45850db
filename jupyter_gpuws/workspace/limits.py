"""The limit that holds in a folder: the operator's word, else a quota, else the volume's size."""

import os
from collections.abc import Callable
from functools import partial

from jupyter_gpuws.disk.limit import find_limit, read_limit, stated_limit
from jupyter_gpuws.disk.totals import Totals, kept_totals
from jupyter_gpuws.disk.types import DiskLimit, DiskUsage
from jupyter_gpuws.errors import Unresponsive
from jupyter_gpuws.host import child
from jupyter_gpuws.host.beside import Beside
from jupyter_gpuws.host.paths import home_folder, is_within
from jupyter_gpuws.settings import Settings

NO_ANSWER = DiskLimit("unknown", reason="unknown: the disk is not answering")
_DEADLINE_SECONDS = 4.5


def limit_of(settings: Settings, path: str, home_totals: Totals | None = None) -> DiskLimit:
    """Blocks on a dead mount. A caller that has scanned home knows better than what was kept."""
    if settings.disk_limit and _counts_towards_home(path):
        totals = home_totals or kept_totals(home_folder())
        return stated_limit(settings.disk_limit, totals, read_limit(path))
    return find_limit(path)


def home_limit(settings: Settings) -> DiskLimit:
    """Without a scan."""
    try:
        return child.call(partial(_of_home, settings), deadline=_DEADLINE_SECONDS)
    except Unresponsive:
        return NO_ANSWER


def limit_after_scan(settings: Settings, path: str) -> Callable[[DiskUsage], DiskLimit]:
    """Called before the scan, so that a quota is asked while that runs."""
    if settings.disk_limit and _counts_towards_home(path):
        return lambda usage: limit_of(settings, path, _home_totals(usage))
    asking = Beside(partial(find_limit, path), _DEADLINE_SECONDS, NO_ANSWER)
    return lambda _: asking.result()


def _of_home(settings: Settings) -> DiskLimit:
    return limit_of(settings, home_folder())


def _counts_towards_home(path: str) -> bool:
    home = home_folder()
    try:
        return (
            is_within(os.path.realpath(path), home) and os.stat(path).st_dev == os.stat(home).st_dev
        )
    except OSError:
        return False


def _home_totals(usage: DiskUsage) -> Totals | None:
    if usage.path == home_folder() and usage.complete:
        return usage.bytes or 0, usage.files or 0
    return None
