"""Proves that a download is still the file that its name says, and not the user's edit of it."""

import hashlib
import os
from collections.abc import Callable

from jupyter_gpuws.cleanup.guard import Fence, Kept
from jupyter_gpuws.cleanup.plan import Download
from jupyter_gpuws.host.files import open_quietly

_CHUNK_BYTES = 4 * 1024 * 1024


def require_untouched(fence: Fence, download: Download, should_stop: Callable[[], bool]) -> None:
    *folder, name = download.parts
    with fence.inside(folder), open(open_quietly(name, fence.descriptor), "rb") as file:
        starts, kind = download.checksum.starts, download.checksum.kind
        hasher = hashlib.new("sha1" if kind == "git" else kind, usedforsecurity=False)
        if kind == "git":
            hasher.update(b"blob %d\0" % os.fstat(file.fileno()).st_size)
        while chunk := file.read(_CHUNK_BYTES):
            if should_stop():
                raise Kept("the cleanup was stopped")
            hasher.update(chunk)
        if not hasher.hexdigest().startswith(starts):
            raise Kept(f"{fence.path(name)} is not as it was downloaded, so it may be your own")
