"""Cleans the items that some ids name. It runs in a child, and checks everything afresh."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from jupyter_gpuws.cleanup.caches import plan_cache
from jupyter_gpuws.cleanup.catalogue import TRASH
from jupyter_gpuws.cleanup.guard import Fence
from jupyter_gpuws.cleanup.locks import lock_out_other_cleanups, take_locks
from jupyter_gpuws.cleanup.plan import Plan
from jupyter_gpuws.cleanup.remove import Remover
from jupyter_gpuws.cleanup.site import Scope, Site, Surroundings
from jupyter_gpuws.cleanup.trash import TrashCan
from jupyter_gpuws.cleanup.types import CacheItem, CleanedItem, CleanProgress, CleanResult, Status
from jupyter_gpuws.host.child import Task
from jupyter_gpuws.host.paths import reason_of

_STALE = "it is no longer there as it was shown"
_STOPPED = "the cleanup was stopped"


@dataclass(frozen=True)
class Order:
    scope: Scope
    ids: tuple[str, ...]
    confirm: bool = False
    dry_run: bool = False


def carry_out(order: Order, task: Task) -> CleanResult:
    run = _Run(order, task)
    outcomes = {id_: CleanedItem(id_, "skipped", reason=_STALE) for id_ in order.ids}
    for site in Surroundings(order.scope).sites():
        if ids := [id_ for id_ in outcomes if site.owns(id_)]:
            outcomes.update({outcome.id: outcome for outcome in run.at(site, ids)})
    items = tuple(outcomes.values())
    return CleanResult(order.dry_run, sum(item.freed_bytes for item in items), items)


class _Run:
    def __init__(self, order: Order, task: Task) -> None:
        self._order = order
        self._task = task
        self._freed_bytes = 0

    def at(self, site: Site, ids: Sequence[str]) -> Iterator[CleanedItem]:
        with ExitStack() as held:
            try:
                fence = held.enter_context(site.open())
                plans = self._plan_under_locks(site, fence, ids, held)
            except OSError as error:
                item, reason = site.item(), reason_of(error)
                yield from (_outcome(replace(item, id=id_), "skipped", reason) for id_ in ids)
                return
            for plan in plans:
                yield self._apply(fence, plan)

    def _plan_under_locks(
        self, site: Site, fence: Fence, ids: Sequence[str], held: ExitStack
    ) -> list[Plan]:
        if self._order.dry_run:
            return self._plan(site, fence, ids)
        lock_out_other_cleanups(fence)
        plans = self._plan(site, fence, ids)
        if locks := {lock for plan in plans for lock in plan.locks}:
            take_locks(fence, locks, held)
            plans = self._plan(site, fence, ids)  # the tool may have worked until just now
        return plans

    def _plan(self, site: Site, fence: Fence, ids: Sequence[str]) -> list[Plan]:
        site.surroundings.forget_users()
        if site.entry is not TRASH:
            return [plan for plan in plan_cache(site, fence) if plan.item.id in ids]
        can = TrashCan(site, fence)
        selections = can.select(ids).values()
        return [can.plan(entries, measured=self._order.dry_run) for entries in selections]

    def _apply(self, fence: Fence, plan: Plan) -> CleanedItem:
        item = plan.item
        if not item.cleanable:
            return _outcome(item, "skipped", item.blocked or "it is shown, but never cleaned")
        if self._order.dry_run:
            planned = _outcome(item, "planned", _kept(item))
            return replace(planned, freed_bytes=item.freeable_bytes, files=item.files)
        if item.risk != "safe" and not self._order.confirm:
            return _outcome(item, "skipped", "it needs a confirmation")
        if self._task.stopping:
            return _outcome(item, "skipped", _STOPPED)

        def should_stop(freed: int) -> bool:
            self._task.report(lambda: CleanProgress(item.title, self._freed_bytes + freed))
            return self._task.stopping

        remover = Remover(fence, should_stop)
        remover.remove(plan.units)
        self._freed_bytes += remover.freed_bytes
        outcome = _outcome(item, *_verdict(item, remover))
        return replace(outcome, freed_bytes=remover.freed_bytes, failures=tuple(remover.failures))


def _verdict(item: CacheItem, remover: Remover) -> tuple[Status, str | None]:
    if remover.failures:
        first, others = remover.failures[0], remover.failure_count - 1
        reason = f"could not delete {first.path}: {first.reason}"
        status: Status = "partial" if remover.removed_entries else "failed"
        return status, reason + (f" (and {others} more)" if others else "")
    if remover.stopped:
        return "partial" if remover.removed_entries else "skipped", _STOPPED
    # A stranger in a cache was never part of the promise; an item of the Trash was.
    return "partial" if item.kept and item.tool == TRASH.tool else "cleaned", _kept(item)


def _kept(item: CacheItem) -> str | None:
    if not item.kept:
        return None
    first, others = item.kept[0], item.kept_count - 1
    return f"kept {first.path}: {first.reason}" + (f" (and {others} more)" if others else "")


def _outcome(item: CacheItem, status: Status, reason: str | None) -> CleanedItem:
    return CleanedItem(
        item.id, status, reason=reason, title=item.title, path=item.path, risk=item.risk
    )
