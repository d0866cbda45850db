"""Work under way, in one line."""

from jupyter_gpuws.cleanup.types import CleanProgress
from jupyter_gpuws.disk.types import ScanProgress
from jupyter_gpuws.host.figures import size
from jupyter_gpuws.render.words import counted, printable


def describe_progress(progress: object) -> str:
    if isinstance(progress, str):
        return printable(progress)
    if isinstance(progress, ScanProgress):
        return f"Scanning: {size(progress.bytes)} in {counted(progress.files, 'file')} so far"
    if isinstance(progress, CleanProgress):
        return printable(f"{progress.title}: {size(progress.freed_bytes)} freed so far")
    return "Looking for caches and Trash"
