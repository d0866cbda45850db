"""The Trash folders of other volumes, as the freedesktop.org specification names them."""

import os
import threading
import time
from contextlib import suppress
from stat import S_ISDIR, S_ISVTX

from jupyter_gpuws.cleanup.site import Surroundings
from jupyter_gpuws.host.mounts import VIRTUAL_FILESYSTEMS, read_mounts

_PROBE_SECONDS = 3.0


def trash_folders(surroundings: Surroundings) -> list[str]:
    tops = {mount.path for mount in read_mounts() if mount.filesystem not in VIRTUAL_FILESYSTEMS}
    tops.update(map(_top_of, surroundings.scope.roots))  # a btrfs subvolume is in no mount table
    found: list[str] = []
    probes = []
    for top in tops:
        names = [os.path.join(top, name + str(os.geteuid())) for name in (".Trash-", ".Trash/")]
        if covered := list(filter(surroundings.guard.covers, names)):
            # On threads, so that a dead mount costs only its own Trash.
            probes.append(threading.Thread(target=_probe, args=(covered, found), daemon=True))
            probes[-1].start()
    give_up_at = time.monotonic() + _PROBE_SECONDS
    for probe in probes:
        probe.join(max(give_up_at - time.monotonic(), 0))
    return sorted(found)


def relative_paths_start_at(trash_folder: str) -> str:
    parent = os.path.dirname(trash_folder)
    return os.path.dirname(parent) if os.path.basename(parent) == ".Trash" else parent


def _probe(names: list[str], found: list[str]) -> None:
    for path in names:
        with suppress(OSError):
            parent = os.lstat(os.path.dirname(path)).st_mode
            # A shared .Trash counts only if it is sticky: otherwise anyone could swap our folder.
            if "/.Trash/" in path and not (S_ISDIR(parent) and parent & S_ISVTX):
                continue
            if S_ISDIR(os.lstat(path).st_mode):
                found.append(path)


def _top_of(path: str) -> str:
    while not os.path.ismount(path) and path != "/":
        path = os.path.dirname(path)
    return path
