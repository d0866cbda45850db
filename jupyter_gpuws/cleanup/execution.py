"""Carries out plans, and says what became of each."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from jupyter_gpuws.cleanup import journal
from jupyter_gpuws.cleanup.checksums import require_untouched
from jupyter_gpuws.cleanup.guard import Fence
from jupyter_gpuws.cleanup.helping import Helper
from jupyter_gpuws.cleanup.plan import Plan
from jupyter_gpuws.cleanup.remove import Remover
from jupyter_gpuws.cleanup.types import CacheItem, CleanedItem, CleanProgress, CleanResult, Status
from jupyter_gpuws.host.child import Task
from jupyter_gpuws.host.paths import outermost, reason_of

_MOST_FOLDERS = 100
_STOPPED = "the cleanup was stopped"


class Execution:
    def __init__(self, task: Task, *, confirm: bool, dry_run: bool, action: str = "delete") -> None:
        self._action = action
        self._task = task
        self._confirm = confirm
        self._dry_run = dry_run
        self.freed_bytes = 0
        self._changed: set[str] = set()

    def result(self, items: Iterable[CleanedItem]) -> CleanResult:
        changed = outermost(self._changed)
        return CleanResult(self._dry_run, self.freed_bytes, tuple(items), changed)

    def apply(self, fence: Fence, plan: Plan, only: Mapping[int, int] | None = None) -> CleanedItem:
        item = plan.item
        if not item.cleanable:
            return outcome_of(item, "skipped", item.blocked or "it is shown, but never cleaned")
        if self._dry_run:
            self.freed_bytes += item.freeable_bytes
            planned = outcome_of(
                item, "planned", "; ".join(filter(None, [_kept(item), item.uncounted])) or None
            )
            return replace(planned, freed_bytes=item.freeable_bytes, files=item.files)
        if item.risk != "safe" and not self._confirm:
            return outcome_of(item, "skipped", "it needs a confirmation")
        try:
            for download in plan.downloads:
                require_untouched(fence, download, lambda: self._should_stop(item, 0))
        except OSError as error:
            return outcome_of(item, "skipped", reason_of(error))

        remover = self._remove(fence, plan, only)
        self.freed_bytes += remover.freed_bytes
        outcome = replace(
            outcome_of(item, *_verdict(item, remover)),
            freed_bytes=remover.freed_bytes,
            failures=tuple(remover.failures),
        )
        if remover.removed_entries:
            self._changed.update(_folders_of(fence, plan))
            journal.record_deletion(self._action, outcome, plan.names)
        return outcome

    def _remove(self, fence: Fence, plan: Plan, only: Mapping[int, int] | None) -> Remover:
        helper = Helper(fence, plan, only)

        def should_stop(freed: int) -> bool:
            if not (stopping := self._should_stop(plan.item, freed)):
                helper.start_if_worthwhile()
            return stopping

        remover = Remover(fence, should_stop, only)
        try:
            remover.remove(plan.units)
        finally:
            remover.freed_bytes += helper.finish()
        return remover

    def _should_stop(self, item: CacheItem, freed: int) -> bool:
        self._task.report(lambda: CleanProgress(item.title, self.freed_bytes + freed))
        self._task.check()
        return self._task.stopping


def outcome_of(item: CacheItem, status: Status, reason: str | None) -> CleanedItem:
    return CleanedItem(item.id, status, 0, reason, item.title, item.path, item.risk)


def _folders_of(fence: Fence, plan: Plan) -> set[str]:
    """The folders whose sizes the plan changes: those that lose a file, and those that go."""
    places = {
        step.folder if step.node.kind == "file" else (*step.folder, step.node.name)
        for unit in plan.units
        for step in unit
    }
    if len(places) > _MOST_FOLDERS:
        places = {place[:1] for place in places}
    return {fence.path(*place) for place in places}


def _verdict(item: CacheItem, remover: Remover) -> tuple[Status, str | None]:
    if remover.failures:
        first, others = remover.failures[0], remover.failure_count - 1
        reason = f"could not delete {first.path}: {first.reason}"
        status: Status = "partial" if remover.removed_entries else "failed"
        return status, reason + (f" (and {others} more)" if others else "")
    if remover.stopped:
        return "partial" if remover.removed_entries else "skipped", _STOPPED
    # A stranger in a cache was never part of the promise; an item of the Trash was.
    return "partial" if item.kept and item.group == "trash" else "cleaned", _kept(item)


def _kept(item: CacheItem) -> str | None:
    if not item.kept:
        return None
    first, others = item.kept[0], item.kept_count - 1
    return f"kept {first.path}: {first.reason}" + (f" (and {others} more)" if others else "")
