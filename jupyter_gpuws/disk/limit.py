"""How much room there is."""

import os

from jupyter_gpuws.disk.types import DiskLimit
from jupyter_gpuws.host.paths import reason_of

# Elastic filesystems such as EFS report about 2**63 bytes.
_NO_REAL_LIMIT = 2**60


def read_limit(path: str) -> DiskLimit:
    """Blocks on a dead mount, so call it in a child process."""
    try:
        volume = os.statvfs(path)
    except OSError as error:
        return DiskLimit("volume", reason=reason_of(error))
    size = volume.f_blocks * volume.f_frsize
    if not 0 < size < _NO_REAL_LIMIT:
        return DiskLimit("volume", reason="no limit reported")
    counts_files = 0 < volume.f_files < 2**53
    return DiskLimit(
        "volume",
        used_bytes=size - volume.f_bfree * volume.f_frsize,
        limit_bytes=size,
        free_bytes=volume.f_bavail * volume.f_frsize,
        used_files=volume.f_files - volume.f_ffree if counts_files else None,
        limit_files=volume.f_files if counts_files else None,
    )
