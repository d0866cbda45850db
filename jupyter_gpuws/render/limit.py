"""How much room there is, in words. `labextension/src/views/limit.tsx` says the same."""

import time

from jupyter_gpuws.disk.limit import WARNING_PERCENT
from jupyter_gpuws.disk.types import DiskLimit
from jupyter_gpuws.host.figures import duration, size
from jupyter_gpuws.render.document import Line

_TITLES = {"volume": "Volume", "setting": "Your limit", "unknown": "Your limit"}
_SCOPES = {"group": "Group quota", "project": "Project quota", "folder": "Folder quota"}


def describe_limit(limit: DiskLimit) -> Line:
    title = _TITLES.get(limit.source) or _SCOPES.get(limit.scope or "", "Your quota")
    whole, files = limit.soft_limit_bytes or limit.limit_bytes, _files(limit)
    facts = []
    if limit.bytes_percent is not None:
        facts.append(
            f"{size(limit.free_bytes)} free of {size(whole)} ({limit.bytes_percent}% full)"
        )
    elif whole:
        facts.append(size(whole))
    if files and (limit.source != "volume" or (limit.files_percent or 0) >= WARNING_PERCENT):
        facts.append(files)
    text = f"{title}: {', '.join(filter(None, [*facts, limit.reason]))}"
    is_tight = (limit.percent or 0) >= WARNING_PERCENT
    return Line(". ".join([text, *_softness(limit)]), "warning" if is_tight else "quiet")


def _files(limit: DiskLimit) -> str | None:
    most = limit.soft_limit_files or limit.limit_files
    return f"{limit.used_files or 0:,} of the {most:,} files that it allows" if most else None


def _softness(limit: DiskLimit) -> list[str]:
    if limit.grace_expired:
        return ["The grace period is over: nothing can be written until you are under it."]
    if limit.grace_ends_at:
        left = duration(max(limit.grace_ends_at - time.time(), 0))
        return [f"You are over it, and writing stops in {left}."]
    if limit.soft_limit_bytes not in (None, limit.limit_bytes):
        return [f"For a while, you may go up to {size(limit.limit_bytes)}."]
    return []
