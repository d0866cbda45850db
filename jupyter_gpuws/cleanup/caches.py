"""Plans the cleaning of a cache from its catalogue entry."""

from collections.abc import Sequence
from dataclasses import replace

from jupyter_gpuws.cleanup.guard import Fence
from jupyter_gpuws.cleanup.matching import STRANGER, Contents, Found, match_contents
from jupyter_gpuws.cleanup.plan import Plan
from jupyter_gpuws.cleanup.site import Site
from jupyter_gpuws.cleanup.tally import Tally
from jupyter_gpuws.cleanup.types import CacheItem

_NAMED_KEPT = 20


def plan_cache(site: Site, fence: Fence) -> list[Plan]:
    contents = match_contents(fence, site.entry.layout, site.surroundings.guard)
    if not (contents.units or contents.strangers):
        return []
    return [_plan(site, site.item(), contents)]


def _plan(site: Site, item: CacheItem, contents: Contents) -> Plan:
    going = [found for found in contents.units if not found.kept]
    kept = [found.kept for found in contents.units if found.kept] + contents.strangers
    total = _sum(contents.shelf_tally, contents.units)
    item = replace(
        item,
        bytes=total.bytes,
        files=total.files,
        freeable_bytes=_sum(contents.shelf_tally, going).freeable_bytes,
        kept=tuple(kept[:_NAMED_KEPT]),
        kept_count=len(kept),
    )
    watched = [contents.top, *going]
    locks = [lock for found in watched for lock in found.locks]
    plan = Plan(
        item, (*(tuple(found.steps) for found in going), *contents.empty_shelves), tuple(locks)
    )
    if not going:
        return plan.blocked_by(_why_nothing_goes(contents))
    paths = [*locks, *(path for found in watched for path in found.paths)]
    if user := site.surroundings.user_of(site.path, paths):
        return plan.blocked_by(user)
    if lock := next((found.fresh_lock for found in watched if found.fresh_lock), None):
        return plan.blocked_by(f"a build may be running: {lock} was locked within the hour")
    return plan


def _why_nothing_goes(contents: Contents) -> str:
    causes = [found.kept for found in contents.units if found.kept]
    causes += [problem for problem in contents.strangers if problem.reason != STRANGER]
    return f"{causes[0].path}: {causes[0].reason}" if causes else "nothing there is the tool's"


def _sum(start: Tally, units: Sequence[Found]) -> Tally:
    total = Tally()
    for tally in (start, *(found.tally for found in units)):
        total.merge(tally)
    return total
