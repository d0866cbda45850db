"""A private folder on a filesystem that has room, for as long as the server runs."""

import atexit
import os
import stat
import tempfile
import threading
from contextlib import suppress

from jupyter_gpuws.server.rescue.probe import probe

_VARIABLES = ("TMPDIR", "XDG_RUNTIME_DIR")
_SHARED_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")


class Shelter:
    def __init__(self) -> None:
        self._path: str | None = None
        self._lock = threading.Lock()

    def new_folder(self, purpose: str) -> str | None:
        """None when there is no room anywhere."""
        with self._lock:
            if not (self._path and _is_ours(self._path) and not probe(self._path)):
                self._path = _create()
            return self._path and tempfile.mkdtemp(prefix=f"{purpose}-", dir=self._path)


def _is_ours(path: str) -> bool:
    """Old temporary files get reaped, and anybody can then take the name."""
    try:
        status = os.lstat(path)
    except OSError:
        return False
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid()


def _create() -> str | None:
    for parent in filter(None, (*map(os.environ.get, _VARIABLES), *_SHARED_FOLDERS)):
        with suppress(OSError):
            mode = os.stat(parent).st_mode
            others_can_rename = mode & stat.S_IWOTH and not mode & stat.S_ISVTX
            if others_can_rename or probe(parent):
                continue
            folder = tempfile.TemporaryDirectory(
                prefix="jupyter-gpuws-", dir=os.path.abspath(parent), ignore_cleanup_errors=True
            )
            # Not when the extension stops: the kernels that use it are shut down after that.
            atexit.register(folder.cleanup)
            return folder.name
    return None
