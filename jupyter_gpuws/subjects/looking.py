"""Caches, models, Trash and history, without changing them."""

import time
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from jupyter_gpuws.cleanup.inventory import DAY_SECONDS, Focus
from jupyter_gpuws.cleanup.types import CacheItem, Caches
from jupyter_gpuws.render import next_steps
from jupyter_gpuws.render.caches import describe_caches, describe_models
from jupyter_gpuws.render.changes import describe_history
from jupyter_gpuws.render.document import Document
from jupyter_gpuws.render.trash import describe_trash
from jupyter_gpuws.subjects.answer import Answer
from jupyter_gpuws.workspace.cleaning import Cleaning
from jupyter_gpuws.workspace.core import Workspace

_ORDERS: dict[str, Callable[[CacheItem], Any]] = {
    "size": lambda item: -(item.bytes or 0),
    "name": lambda item: item.title.lower(),
    "last-used": lambda item: item.last_used_at or float("inf"),
}


def caches(workspace: Workspace, arguments: Namespace) -> Answer:
    found = Cleaning(workspace).inventory().caches
    return Answer(found, describe_caches(found) + _how_to_delete(found, arguments))


def models(workspace: Workspace, arguments: Namespace) -> Answer:
    found = Cleaning(workspace).inventory(Focus("model")).caches
    items = [item for item in found.items if item.group == "model"]
    if arguments.unused is not None:
        since = time.time() - arguments.unused * DAY_SECONDS
        items = [item for item in items if item.last_used_at and item.last_used_at <= since]
    found = replace(found, items=tuple(sorted(items, key=_ORDERS[arguments.sort])))
    return Answer(found, describe_models(found.items) + _how_to_delete(found, arguments))


def trash(workspace: Workspace, arguments: Namespace) -> Answer:
    listing = Cleaning(workspace).inventory(Focus("trash", arguments.older_than)).trash()
    hint = next_steps.after_trash(arguments.program) if listing.item_count else []
    return Answer(listing, describe_trash(listing, arguments.older_than) + hint)


def history(workspace: Workspace, arguments: Namespace) -> Answer:
    found = Cleaning(workspace).history(arguments.top)
    return Answer(found, describe_history(found))


def _how_to_delete(found: Caches, arguments: Namespace) -> Document:
    has_ids = any(item.cleanable for item in found.items)
    return next_steps.after_items(arguments.program) if has_ids else []
