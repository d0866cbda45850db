"""Plans the cleaning of a cache from its catalogue entry."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from jupyter_gpuws.cleanup.checksums import require_untouched
from jupyter_gpuws.cleanup.guard import Fence
from jupyter_gpuws.cleanup.matching import STRANGER, Contents, Found, Matcher
from jupyter_gpuws.cleanup.plan import NAMED, Parts, Plan, digest
from jupyter_gpuws.cleanup.shapes import THE_REST, Show
from jupyter_gpuws.cleanup.site import Site
from jupyter_gpuws.cleanup.tally import Tally, measure
from jupyter_gpuws.cleanup.types import CacheItem
from jupyter_gpuws.host.paths import Problem, reason_of

_SMALL_BYTES = 64 * 1024
_MOST_SMALL = 50


def plan_cache(site: Site, fence: Fence, only_id: str | None = None) -> list[Plan]:
    """One plan for each item at this site, or for the one item with `only_id`."""
    entry = site.entry
    if not entry.layout and site.hits is None:
        return _plan_measured(site, fence)

    def wanted(parts: Parts) -> bool:
        return not (only_id and entry.name_each) or only_id.startswith(_unit_id(site, parts))

    contents = _match(site, fence, wanted)
    plans = _plan_each(site, contents) if entry.name_each else _plan_together(site, contents)
    plans = [plan for plan in plans if only_id in (None, plan.item.id)]
    if entry.refine:
        plans = [entry.refine(site, fence, plan) for plan in plans]
    return [_unless_edited(fence, _unless_in_use(site, plan)) for plan in plans]


def _match(site: Site, fence: Fence, wanted: Callable[[Parts], bool]) -> Contents:
    entry, hits = site.entry, site.hits
    matcher = Matcher(fence, site.surroundings.guard, wanted)
    if hits is None:
        matcher.match((), entry.layout)
        return matcher.contents
    names: dict[Parts, list[str]] = {}
    for hit in hits:
        names.setdefault(hit[:-1], []).append(re.escape(hit[-1]))
    for folder, found in names.items():
        others = replace(THE_REST, name=f"(?!(?:{'|'.join(found)})\\Z){THE_REST.name}")
        with suppress(OSError):  # it has gone since the search
            matcher.match(folder, (others, *entry.layout, THE_REST))
    return matcher.contents


def _plan_measured(site: Site, fence: Fence) -> list[Plan]:
    tally = _sum(measure(fence, name) for name in fence.names())
    if not tally.files:
        return []
    tally.add(fence.status)
    return [Plan(_sized(site.item(), tally))]


def _plan_together(site: Site, contents: Contents) -> list[Plan]:
    if not contents.units and (site.hits is not None or not contents.strangers):
        return []
    item = site.item()
    if item.risk == "irreversible":  # then the id must not come to mean anything newer
        item = replace(item, id=f"{item.id}-{_fingerprint(contents.units)}")
    return [_plan(site, item, contents)]


def _plan_each(site: Site, contents: Contents) -> list[Plan]:
    assert site.entry.name_each
    plans = []
    for found in contents.units:
        parts = found.paths[0]
        item = replace(
            site.item(),
            id=_unit_id(site, parts),
            title=site.entry.name_each("/".join(parts)),
            path=os.path.join(site.path, *parts),
        )
        if item.risk == "irreversible":
            item = replace(item, id=f"{item.id}-{_fingerprint([found])}")
        locks = Found(locks=contents.top.locks, fresh_lock=contents.top.fresh_lock)
        plans.append(_plan(site, item, Contents([found], top=locks)))
    if contents.strangers and site.entry.risk != "keep":
        note = "They lie among the tool's files, but are not its own."
        others = replace(site.item(), risk="keep", group="other", note=note)
        others = replace(others, title=f"Other files among {site.entry.title}")
        plans.append(Plan(_keeping(others, contents.strangers)))
    return plans


def _plan(site: Site, item: CacheItem, contents: Contents) -> Plan:
    shelves = Tally()
    for _, status in contents.empty_shelves:
        shelves.add(status)
    item = _sized(item, _sum([shelves, *(found.tally for found in contents.units)]))
    shown: list[Show] = [found.shown for found in contents.units if found.shown]
    if item.risk == "keep" or (shown and len(shown) == len(contents.units)):
        return Plan(replace(item, risk="keep", note=(shown and shown[0].note) or item.note))
    going = [found for found in contents.units if found.goes]
    held_back = [found.kept for found in contents.units if found.kept]
    freeable = _sum([shelves, *(found.tally for found in going)]).freeable_bytes
    item = _keeping(replace(item, freeable_bytes=freeable), held_back + contents.strangers)
    units = [tuple(found.steps) for found in going]
    if site.entry.whole:
        units = [tuple(step for unit in units for step in unit)]
    watched = [contents.top, *going]
    plan = Plan(
        item,
        (*units, *((step,) for step, _ in contents.empty_shelves)),
        locks=tuple(lock for found in watched for lock in found.locks),
        watched=tuple(path for found in watched for path in found.paths),
        downloads=tuple(download for found in going for download in found.downloads),
        fresh_lock=next((found.fresh_lock for found in watched if found.fresh_lock), None),
    )
    if not going or (held_back and site.entry.whole):
        causes = held_back + [each for each in contents.strangers if each.reason != STRANGER]
        return plan.blocked_by(
            _explain(causes[0], item) if causes else "nothing there is the tool's"
        )
    return plan


def _unless_in_use(site: Site, plan: Plan) -> Plan:
    if not plan.item.cleanable:
        return plan
    if user := site.surroundings.user_of(site.path, [*plan.locks, *plan.watched]):
        return plan.blocked_by(user)
    if plan.fresh_lock:
        return plan.blocked_by(f"the tool may be at work: {plan.fresh_lock} is under an hour old")
    return plan


def _unless_edited(fence: Fence, plan: Plan) -> Plan:
    """A first look, at small files such as a model's config. Deleting checks them all."""
    try:
        for download in [each for each in plan.downloads if each.bytes < _SMALL_BYTES][
            :_MOST_SMALL
        ]:
            require_untouched(fence, download, lambda: False)
    except OSError as error:
        return plan.blocked_by(reason_of(error))
    return plan


def _explain(problem: Problem, item: CacheItem) -> str:
    if problem.reason == STRANGER:
        return f"it holds {os.path.relpath(problem.path, item.path)}, which may be your own"
    return f"{problem.path}: {problem.reason}"


def _unit_id(site: Site, parts: Parts) -> str:
    return f"{site.id}-{digest(*parts, length=12)}"


def _fingerprint(units: Sequence[Found]) -> str:
    return digest(*(step for found in units for step in found.steps), length=12)


def _sized(item: CacheItem, tally: Tally) -> CacheItem:
    return replace(item, bytes=tally.bytes, files=tally.files, last_used_at=tally.last_used or None)


def _keeping(item: CacheItem, kept: Sequence[Problem]) -> CacheItem:
    return replace(item, kept=tuple(kept[:NAMED]), kept_count=len(kept))


def _sum(tallies: Iterable[Tally]) -> Tally:
    total = Tally()
    for tally in tallies:
        total.merge(tally)
    return total
