"""Deletes a file or folder of the user's own, for good: first a preview, then exactly that."""

from __future__ import annotations

import os
from dataclasses import replace
from stat import S_ISDIR

from jupyter_gpuws.cleanup.execution import Execution
from jupyter_gpuws.cleanup.guard import Fence
from jupyter_gpuws.cleanup.off_limits import OffLimits
from jupyter_gpuws.cleanup.plan import Parts, Plan, Step, digest, node_of
from jupyter_gpuws.cleanup.site import Scope, Surroundings
from jupyter_gpuws.cleanup.tally import measure
from jupyter_gpuws.cleanup.types import CacheItem, CleanResult
from jupyter_gpuws.errors import NotFound, Refused
from jupyter_gpuws.host.child import Task
from jupyter_gpuws.host.paths import reason_of


def delete_own(
    scope: Scope, root: str, parts: Parts, shown_id: str | None, task: Task
) -> CleanResult:
    """Without `shown_id` this is the preview, whose id covers every name, inode, size and time."""
    path = os.path.join(root, *parts)
    surroundings = Surroundings(scope, task)
    off_limits = OffLimits(surroundings)
    execution = Execution(task, confirm=True, dry_run=shown_id is None)
    if reason := off_limits.reason_for(path):
        raise _refusal(path, reason)
    try:
        with Fence(root) as fence:
            plan, inodes = _plan(fence, parts, off_limits, task)
            if shown_id not in (None, plan.item.id):
                raise _refusal(path, "it has changed since you confirmed it")
            if user := surroundings.user_of(root, [parts]):
                raise _refusal(path, user)
            outcome = execution.apply(fence, plan, only=inodes)
    except FileNotFoundError:
        raise NotFound(f"{path} does not exist.") from None
    except NotADirectoryError:
        raise _refusal(path, "the way to it passes through a symlink or a file") from None
    except OSError as error:
        raise _refusal(path, reason_of(error)) from None
    return execution.result([outcome])


def _plan(
    fence: Fence, parts: Parts, off_limits: OffLimits, task: Task
) -> tuple[Plan, dict[int, int]]:
    path, name = fence.path(*parts), parts[-1]
    inodes: dict[int, int] = {}
    fingerprint = 0

    def visit(entry: str, status: os.stat_result) -> None:
        nonlocal fingerprint
        if off_limits.is_credential(fence, entry, status):
            raise _refusal(path, f"{fence.path(entry)} may be a key or a credential")
        if len(inodes) % 1000 == 0:
            task.check()
            if task.stopping:
                raise _refusal(path, "you stopped it")
        inodes[status.st_ino] = status.st_mtime_ns
        facts = (entry, status.st_ino, status.st_size, status.st_mtime_ns)
        fingerprint += int(digest(*facts, length=16), 16)

    with fence.inside(parts[:-1]):
        status = fence.lstat(name)
        tally = measure(fence, name, visit)
    if tally.problem:
        raise _refusal(path, f"{tally.problem.path}: {tally.problem.reason}")
    item = CacheItem(
        f"own-{digest(path, fingerprint, length=16)}", "", name, path, "irreversible", "other", ""
    )
    item = replace(item, bytes=tally.bytes, files=tally.files, freeable_bytes=tally.freeable_bytes)
    node = node_of(name, status, "tree" if S_ISDIR(status.st_mode) else "file")
    return Plan(item, ((Step(parts[:-1], node),),)), inodes


def _refusal(path: str, reason: str) -> Refused:
    return Refused(f"{path} is not deleted: {reason}.")
