"""Puts Trash items back where they came from, and never over something that is there."""

import ctypes
import errno
import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from stat import S_ISDIR

from jupyter_gpuws.cleanup import journal
from jupyter_gpuws.cleanup.apply import STALE
from jupyter_gpuws.cleanup.discovery import find_sites
from jupyter_gpuws.cleanup.guard import Fence, Kept, require_owned
from jupyter_gpuws.cleanup.locks import lock_out_other_cleanups
from jupyter_gpuws.cleanup.plan import Step, Unit, node_of
from jupyter_gpuws.cleanup.remove import Remover
from jupyter_gpuws.cleanup.site import Scope, Surroundings
from jupyter_gpuws.cleanup.trash import TrashCan, Trashed, unit_of
from jupyter_gpuws.cleanup.types import RestoredItem, RestoreResult
from jupyter_gpuws.host.child import Task
from jupyter_gpuws.host.paths import is_within, outermost, reason_of

_AT_FDCWD = -100
_RENAME_NOREPLACE = 1


def restore(scope: Scope, ids: Sequence[str], task: Task, *, in_roots: bool) -> RestoreResult:
    outcomes = {id_: RestoredItem(id_, "skipped", reason=STALE) for id_ in ids}
    changed: list[str] = []
    for site in find_sites(Surroundings(scope, task), lambda entry: entry.group == "trash"):
        if not (wanted := [id_ for id_ in ids if site.owns(id_)]):
            continue
        try:
            with site.open() as fence:
                lock_out_other_cleanups(fence)
                can = TrashCan(site, fence)
                selected = can.select(wanted)
                outcomes = {id_: each for id_, each in outcomes.items() if id_ not in selected}
                chosen = {e.name: e for entries in selected.values() for e in entries}.values()
                # A folder before what was in it; of two versions, the later.
                for entry in sorted(
                    chosen, key=lambda e: (e.info.original_path or "", -e.arrived_ns)
                ):
                    outcome = _restore(can, fence, entry, scope.roots if in_roots else None)
                    outcomes[outcome.id] = outcome
                    if outcome.status == "restored" and outcome.path:
                        changed += [site.path, os.path.realpath(os.path.dirname(outcome.path))]
        except OSError as error:
            outcomes.update(
                {id_: RestoredItem(id_, "skipped", reason=reason_of(error)) for id_ in wanted}
            )
    return RestoreResult(tuple(outcomes.values()), outermost(changed))


def _restore(
    can: TrashCan, fence: Fence, entry: Trashed, roots: Sequence[str] | None
) -> RestoredItem:
    destination = entry.info.original_path
    outcome = RestoredItem(can.id_of([entry]), "skipped", destination)
    try:
        if entry.payload is None:
            raise Kept("only its record is in the Trash")
        if destination is None:
            raise Kept(f"its origin is unknown; it lies at {fence.path('files', entry.name)}")
        if reason := can.protection_of(entry):
            raise Kept(reason)
        require_owned(entry.payload)
        folder = os.path.realpath(os.path.dirname(destination))
        if roots is not None and not any(is_within(folder, root) for root in roots):
            raise Kept("its origin is outside the folders of the roots setting")
        if is_within(folder, can.site.path):
            raise Kept("its origin is inside the Trash")
        os.makedirs(folder, exist_ok=True)
        left = _move(fence, entry, os.path.join(folder, os.path.basename(destination)))
    except OSError as error:
        if isinstance(error, FileExistsError):
            return replace(outcome, reason="something else is there now; move or rename that first")
        outcome = replace(outcome, reason=reason_of(error))
        return outcome if isinstance(error, Kept) else replace(outcome, status="failed")
    journal.record_restoration(os.path.basename(destination), destination)
    remover = _remove(fence, left)
    reason = f"{remover.failures[0].path} is still in the Trash" if remover.failures else None
    return replace(outcome, status="restored", reason=reason)


def _move(fence: Fence, entry: Trashed, destination: str) -> Unit:
    """Returns what is left to delete in the Trash."""
    with fence.inside(["files"]):
        source = f"/proc/self/fd/{fence.descriptor}/{entry.name}"
        try:
            _rename_to_new(source, destination)
            return unit_of(replace(entry, payload=None))
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
        if os.path.lexists(destination):
            raise FileExistsError(destination)
        # Jupyter copies into the home's Trash from a bind mount, so it must be copied back.
        draft = os.path.join(
            os.path.dirname(destination), f".gpuws-restoring-{os.urandom(8).hex()}"
        )
        try:
            if S_ISDIR(os.lstat(source).st_mode):
                shutil.copytree(source, draft, symlinks=True)
            else:
                shutil.copy2(source, draft, follow_symlinks=False)
            _rename_to_new(draft, destination)
        except OSError:
            _discard(draft)
            raise
    return unit_of(entry)


def _rename_to_new(source: str, destination: str) -> None:
    rename = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
    if rename:
        paths = (_AT_FDCWD, os.fsencode(source), _AT_FDCWD, os.fsencode(destination))
        if rename(*paths, _RENAME_NOREPLACE) == 0:
            return
        if (code := ctypes.get_errno()) not in (errno.EINVAL, errno.ENOSYS):
            raise OSError(code, os.strerror(code))
    # NFS has no such flag. There we claim the name first, and replace only our own claim.
    if S_ISDIR(os.lstat(source).st_mode):
        os.mkdir(destination)
    else:
        os.close(os.open(destination, os.O_CREAT | os.O_EXCL | os.O_WRONLY))
    claim = os.lstat(destination)
    try:
        os.rename(source, destination)
    except OSError:
        _discard(destination, claim)
        raise


def _discard(path: str, claim: os.stat_result | None = None) -> None:
    """Removes a copy that we made, or our `claim` if it is still empty."""
    if not os.path.lexists(path):
        return
    folder, name = os.path.split(path)
    status = claim or os.lstat(path)
    node = node_of(name, status, "file")
    if S_ISDIR(status.st_mode):
        node = node_of(name, status, "shelf" if claim else "tree")
    with Fence(folder) as fence:
        _remove(fence, (Step((), node),))


def _remove(fence: Fence, unit: Unit) -> Remover:
    remover = Remover(fence, lambda freed: False)
    remover.remove([unit])
    return remover
