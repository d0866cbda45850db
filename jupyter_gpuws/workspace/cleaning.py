"""What a front end can ask about caches, Trash and the user's own files."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from jupyter_gpuws.cleanup.apply import Order, carry_out
from jupyter_gpuws.cleanup.catalogue import catalogue, is_of
from jupyter_gpuws.cleanup.inventory import Focus, Inventory, take_inventory
from jupyter_gpuws.cleanup.journal import read_history
from jupyter_gpuws.cleanup.own_files import delete_own
from jupyter_gpuws.cleanup.plan import require_id
from jupyter_gpuws.cleanup.restore import restore
from jupyter_gpuws.cleanup.site import Scope
from jupyter_gpuws.cleanup.types import CleanResult, History, RestoreResult
from jupyter_gpuws.errors import BadRequest
from jupyter_gpuws.host.child import Task
from jupyter_gpuws.workspace.core import Work, Workspace
from jupyter_gpuws.workspace.roots import find_roots, locate

MOST_IDS = 10_000
_EVERYTHING = Focus()

Change = TypeVar("Change", CleanResult, RestoreResult)


@dataclass(frozen=True)
class Cleaning:
    workspace: Workspace

    def inventory(self, focus: Focus = _EVERYTHING) -> Inventory:
        for days in (focus.older_than, focus.newer_than):
            if days is not None and not 0 <= days < 1e6:
                raise BadRequest(f"{days} is not a number of days.")
        return self.workspace.run(partial(take_inventory, self._scope, focus))

    def safe_ids(self) -> list[str]:
        items = self.inventory(Focus("safe")).caches.items
        return [item.id for item in items if item.risk == "safe"]

    def cleanup(
        self,
        ids: Iterable[object],
        *,
        confirm: bool = False,
        dry_run: bool = False,
        action: str = "delete",
    ) -> Work[CleanResult]:
        """Checks the request as a whole, so that a wrong one deletes nothing at all."""
        if not dry_run:
            self.workspace.require_writable()
        checked = _checked(ids)
        for entry in catalogue(self.workspace.settings) if not (confirm or dry_run) else ():
            if entry.risk not in ("safe", "keep") and any(is_of(entry, id_) for id_ in checked):
                raise BadRequest(
                    f"{entry.title} would not come back by itself, "
                    "so deleting it needs confirm set to true."
                )
        return self._counted(
            partial(carry_out, Order(self._scope, checked, confirm, dry_run, action))
        )

    def restoration(self, ids: Iterable[object], *, in_roots: bool = False) -> Work[RestoreResult]:
        self.workspace.require_writable()
        return self._counted(partial(restore, self._scope, _checked(ids), in_roots=in_roots))

    def deletion(self, path: str, shown_id: str | None = None) -> Work[CleanResult]:
        """Of the user's own file: a preview, or with the id from that preview the real thing."""
        if shown_id is not None:
            self.workspace.require_writable()
        scope = self._scope
        return self._counted(partial(delete_own, scope, *locate(path, scope.roots), shown_id))

    def history(self, limit: int) -> History:
        if limit < 0:
            raise BadRequest(f"The number of entries cannot be negative, as {limit} is.")
        return read_history(limit)

    def _counted(self, work: Work[Change]) -> Work[Change]:
        return partial(_then_update_scans, work, self.workspace.settings.scan_threads)

    @property
    def _scope(self) -> Scope:
        workspace = self.workspace
        roots = workspace.roots or find_roots(workspace.settings)
        return Scope(workspace.settings, roots, workspace.kernels, workspace.server_root)


def _then_update_scans(work: Work[Change], threads: int | None, task: Task) -> Change:
    result = work(task)
    if result.changed_folders:
        from jupyter_gpuws.disk.once import update_kept  # looking does not wait for it

        with suppress(OSError, MemoryError):  # what was deleted must be told all the same
            update_kept(result.changed_folders, threads)
    return result


def _checked(ids: Iterable[object]) -> tuple[str, ...]:
    checked = tuple(dict.fromkeys(map(require_id, ids)))
    if len(checked) > MOST_IDS:
        raise BadRequest(f"One request takes at most {MOST_IDS:,} ids.")
    return checked
