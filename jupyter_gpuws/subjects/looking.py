"""The subjects that change nothing."""

import time
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from jupyter_gpuws.cleanup.inventory import DAY_SECONDS, Focus
from jupyter_gpuws.cleanup.types import CacheItem
from jupyter_gpuws.render.caches import describe_caches, describe_models
from jupyter_gpuws.render.changes import describe_history
from jupyter_gpuws.render.disk import describe_disk
from jupyter_gpuws.render.machine import describe_gpus, describe_versions
from jupyter_gpuws.render.trash import describe_trash
from jupyter_gpuws.subjects.answer import Answer
from jupyter_gpuws.workspace.core import Workspace

_DISK_ENTRIES = 20
_ORDERS: dict[str, Callable[[CacheItem], Any]] = {
    "size": lambda item: -(item.bytes or 0),
    "name": lambda item: item.title.lower(),
    "last-used": lambda item: item.last_used_at or float("inf"),
}


def disk(workspace: Workspace, arguments: Namespace) -> Answer:
    top = _DISK_ENTRIES if arguments.top is None and not arguments.json else arguments.top
    usage = workspace.disk(arguments.path, arguments.depth, top)
    return Answer(usage, describe_disk(usage), not usage.problem_count)


def caches(workspace: Workspace, arguments: Namespace) -> Answer:
    found = workspace.inventory().caches
    return Answer(found, describe_caches(found))


def models(workspace: Workspace, arguments: Namespace) -> Answer:
    found = workspace.inventory(Focus("model")).caches
    items = [item for item in found.items if item.group == "model"]
    if arguments.unused is not None:
        since = time.time() - arguments.unused * DAY_SECONDS
        items = [item for item in items if item.last_used_at and item.last_used_at <= since]
    found = replace(found, items=tuple(sorted(items, key=_ORDERS[arguments.sort])))
    return Answer(found, describe_models(found.items))


def trash(workspace: Workspace, arguments: Namespace) -> Answer:
    listing = workspace.inventory(Focus("trash", arguments.older_than)).trash()
    return Answer(listing, describe_trash(listing, arguments.older_than))


def history(workspace: Workspace, arguments: Namespace) -> Answer:
    found = workspace.history(arguments.top)
    return Answer(found, describe_history(found))


def gpu(workspace: Workspace, arguments: Namespace) -> Answer:
    status = workspace.gpus()
    return Answer(status, describe_gpus(status), status.state not in ("unresponsive", "error"))


def versions(workspace: Workspace, arguments: Namespace) -> Answer:
    stack = workspace.versions()
    return Answer(stack, describe_versions(stack), not stack.problems)
