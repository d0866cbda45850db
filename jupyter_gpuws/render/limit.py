"""How much room there is, in words."""

from jupyter_gpuws.disk.types import DiskLimit
from jupyter_gpuws.host.figures import size
from jupyter_gpuws.render.document import Line

_NEARLY_FULL_PERCENT = 90


def describe_limit(limit: DiskLimit) -> Line:
    if limit.used_bytes is None or limit.free_bytes is None:
        return Line(f"Volume: {limit.reason}", "quiet")
    # As df counts: the blocks that are reserved for root are neither used nor free.
    percent = -(-100 * limit.used_bytes // max(limit.used_bytes + limit.free_bytes, 1))
    text = f"Volume: {size(limit.free_bytes)} free of {size(limit.limit_bytes)} ({percent}% full)"
    if (
        limit.limit_files
        and 100 * (limit.used_files or 0) >= _NEARLY_FULL_PERCENT * limit.limit_files
    ):
        files = f"{limit.used_files:,} of the {limit.limit_files:,} files that it allows"
        return Line(f"{text}, but it holds {files}", "warning")
    return Line(text, "warning" if percent >= _NEARLY_FULL_PERCENT else "quiet")
