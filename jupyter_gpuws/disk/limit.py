"""How much room there is. All of this blocks on a dead mount."""

import math
import os
import time
from typing import TYPE_CHECKING

from jupyter_gpuws.disk.types import DiskLimit
from jupyter_gpuws.host.figures import size
from jupyter_gpuws.host.mounts import mount_of
from jupyter_gpuws.host.paths import reason_of

if TYPE_CHECKING:
    from jupyter_gpuws.disk.quota.types import Allowance, Quota

WARNING_PERCENT = 90

# Elastic filesystems such as EFS report about 2**63 bytes, and NetApp 2**32 files for no limit.
_NO_REAL_LIMIT = 2**60
_NO_REAL_FILE_LIMIT = 2**32 - 1


def read_limit(path: str) -> DiskLimit:
    """Of the volume."""
    try:
        volume = os.statvfs(path)
    except OSError as error:
        return DiskLimit("volume", reason=reason_of(error))
    whole = volume.f_blocks * volume.f_frsize
    if not 0 < whole < _NO_REAL_LIMIT:
        return DiskLimit("volume", reason="no limit reported")
    used, free = whole - volume.f_bfree * volume.f_frsize, volume.f_bavail * volume.f_frsize
    files = volume.f_files if 0 < volume.f_files < 2**53 else None
    used_files = volume.f_files - volume.f_ffree if files else None
    return DiskLimit(
        "volume",
        used_bytes=used,
        limit_bytes=whole,
        free_bytes=free,
        used_files=used_files,
        limit_files=files,
        # As df counts: the blocks that are reserved for root are neither used nor free.
        bytes_percent=_percent(used, used + free),
        files_percent=_percent(used_files, files),
    )


def find_limit(path: str) -> DiskLimit:
    """The tightest quota, or else the volume's size."""
    from jupyter_gpuws.disk.quota.asking import find_quotas  # a scan does not wait for these
    from jupyter_gpuws.disk.quota.types import Unreadable

    volume = read_limit(path)
    try:
        real = os.path.realpath(path)
        source, quotas = find_quotas(real, mount_of(real))
    except (Unreadable, OSError) as error:
        why = reason_of(error) if isinstance(error, OSError) else str(error)
        room = f". The volume has {size(volume.free_bytes)} free" if volume.limit_bytes else ""
        return _unless_fuller(DiskLimit("unknown", reason=f"unknown: {why}{room}"), volume)
    if not quotas:
        return volume
    return _unless_fuller(_from_quota(source, max(quotas, key=lambda each: each.share)), volume)


def stated_limit(limit_bytes: int, scanned: tuple[int, int] | None, volume: DiskLimit) -> DiskLimit:
    """The operator's word, against the bytes and files of the last scan."""
    if scanned is None:
        return DiskLimit("setting", limit_bytes=limit_bytes, reason="usage not yet counted")
    used, files = scanned
    free, percent = max(limit_bytes - used, 0), _percent(used, limit_bytes)
    limit = DiskLimit("setting", used, limit_bytes, free, files, bytes_percent=percent)
    return _unless_fuller(limit, volume)


def _from_quota(source: str, quota: "Quota") -> DiskLimit:
    space, files = quota.space.reachable(), quota.files.reachable()
    if (files.soft or files.hard or 0) >= _NO_REAL_FILE_LIMIT:
        files = files._replace(soft=None, hard=None)
    used, used_files = _used(space), _used(files)
    graces = [each.grace_ends_at for each in (space, files) if each.grace_ends_at is not None]
    is_expired = any(grace <= time.time() for grace in graces)
    lower = space.soft or space.hard
    return DiskLimit(
        source,
        used_bytes=used,
        limit_bytes=space.hard or space.soft,
        free_bytes=max(lower - used, 0) if lower and used is not None else None,
        used_files=used_files,
        limit_files=files.hard or files.soft,
        reason="a file server did not answer, so usage may be higher" if quota.is_inexact else None,
        bytes_percent=_percent(used, lower),
        files_percent=_percent(used_files, files.soft or files.hard),
        scope=quota.scope,
        soft_limit_bytes=space.soft,
        soft_limit_files=files.soft,
        grace_ends_at=min(graces) if graces and not is_expired else None,
        grace_expired=is_expired,
    )


def _unless_fuller(limit: DiskLimit, volume: DiskLimit) -> DiskLimit:
    """A quota is no use on a volume that runs out first."""
    has_less_room = (volume.free_bytes or 0) < (
        math.inf if limit.free_bytes is None else limit.free_bytes
    )
    is_fuller = (volume.bytes_percent or 0) >= max(WARNING_PERCENT, limit.percent or 0)
    return volume if has_less_room and is_fuller else limit


def _used(allowance: "Allowance") -> int | None:
    return None if allowance.used is None else allowance.used + allowance.in_doubt


def _percent(used: int | None, limit: int | None) -> int | None:
    return None if used is None or not limit else -(-100 * used // limit)
