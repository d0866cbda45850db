"""Cleans the items that some ids name. It runs in a child, and checks everything afresh."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from jupyter_gpuws.cleanup.caches import plan_cache
from jupyter_gpuws.cleanup.catalogue import is_of
from jupyter_gpuws.cleanup.discovery import find_sites
from jupyter_gpuws.cleanup.execution import Execution, outcome_of
from jupyter_gpuws.cleanup.guard import Fence
from jupyter_gpuws.cleanup.locks import lock_out_other_cleanups, take_locks
from jupyter_gpuws.cleanup.plan import Plan
from jupyter_gpuws.cleanup.site import Scope, Site, Surroundings
from jupyter_gpuws.cleanup.trash import TrashCan
from jupyter_gpuws.cleanup.types import CleanedItem, CleanResult
from jupyter_gpuws.host.child import Task
from jupyter_gpuws.host.paths import reason_of

STALE = "it is no longer there as it was shown"


@dataclass(frozen=True)
class Order:
    scope: Scope
    ids: tuple[str, ...]
    confirm: bool = False
    dry_run: bool = False
    action: str = "delete"  # for the journal


def carry_out(order: Order, task: Task) -> CleanResult:
    surroundings = Surroundings(order.scope, task, deleting=not order.dry_run)
    execution = Execution(task, confirm=order.confirm, dry_run=order.dry_run, action=order.action)
    outcomes = {id_: CleanedItem(id_, "skipped", reason=STALE) for id_ in order.ids}
    for site in find_sites(surroundings, lambda entry: any(is_of(entry, i) for i in order.ids)):
        ids = [id_ for id_ in order.ids if site.owns(id_)]
        # A cache's items go one at a time, because each may change what the next one shares.
        for batch in [ids] if site.entry.group == "trash" and ids else [[id_] for id_ in ids]:
            outcomes.update({each.id: each for each in _clean(site, batch, execution)})
    return execution.result(outcomes.values())


def _clean(site: Site, ids: Sequence[str], execution: Execution) -> Iterator[CleanedItem]:
    with ExitStack() as held:
        try:
            fence = held.enter_context(site.open())
            if site.surroundings.deleting:
                lock_out_other_cleanups(fence)
            plans = _plan(site, fence, ids)
        except OSError as error:
            item, reason = site.item(), reason_of(error)
            yield from (outcome_of(replace(item, id=id_), "skipped", reason) for id_ in ids)
            return
        for plan in plans:
            if plan.locks and site.surroundings.deleting:
                plan = _plan_under_locks(site, fence, plan, held)
            yield execution.apply(fence, plan)


def _plan_under_locks(site: Site, fence: Fence, plan: Plan, held: ExitStack) -> Plan:
    """The tool may have worked until the moment that we got its locks."""
    try:
        take_locks(fence, plan.locks, held)
        [again] = _plan(site, fence, [plan.item.id]) or [plan.blocked_by(STALE)]
    except OSError as error:
        return plan.blocked_by(reason_of(error))
    return again if set(again.locks) <= set(plan.locks) else plan.blocked_by("the tool is at work")


def _plan(site: Site, fence: Fence, ids: Sequence[str]) -> list[Plan]:
    site.surroundings.forget_users()
    if site.entry.group != "trash":
        return plan_cache(site, fence, ids[0])
    can = TrashCan(site, fence)
    measured = not site.surroundings.deleting
    return [can.plan(entries, measured=measured) for entries in can.select(ids).values()]
