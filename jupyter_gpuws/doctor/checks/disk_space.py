"""The home folder is nearly out of space, or of files."""

from collections.abc import Iterator

from jupyter_gpuws.doctor.facts import Facts
from jupyter_gpuws.doctor.types import Finding, Severity
from jupyter_gpuws.host.figures import size

_NEARLY_FULL = 0.9
# What is left at an error, and at a warning. A tenth of a shared volume can be terabytes.
_BYTES = (50 * 2**20, 10 * 2**30)
_FILES = (100, 100_000)
_FIX = "See what can be freed, and free it. Deleted files count until the Trash is emptied."


def check(facts: Facts) -> Iterator[Finding]:
    limit = facts.limit
    if severity := _severity(limit.used_bytes, limit.free_bytes, _BYTES):
        title = "The disk is full" if severity == "error" else "The disk is nearly full"
        total = limit.soft_limit_bytes or limit.limit_bytes
        evidence = f"Your home folder has {size(limit.free_bytes or 0)} free of {size(total)}."
        yield Finding("disk-full", severity, title, evidence, _FIX, "gpuws caches")
    most = limit.soft_limit_files or limit.limit_files
    if limit.used_files is None or not most:
        return
    if severity := _severity(limit.used_files, most - limit.used_files, _FILES):
        yield Finding(
            "disk-full",
            severity,
            f"The disk is {'' if severity == 'error' else 'nearly '}out of files (inodes)",
            f"It holds {limit.used_files:,} of the {most:,} files that it allows.",
            f"{_FIX} Environments and package caches hold the most files.",
            "gpuws caches",
        )


def _severity(used: int | None, free: int | None, left: tuple[int, int]) -> Severity | None:
    if used is None or free is None or used < _NEARLY_FULL * (used + free):
        return None
    return "error" if free <= left[0] else "warning" if free <= left[1] else None
