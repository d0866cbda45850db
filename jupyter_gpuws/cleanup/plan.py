"""A plan names what will be deleted, entry by entry and in order. Nothing else ever is."""

from __future__ import annotations

import hashlib
import os
import re
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from jupyter_gpuws.cleanup.shapes import Checksum
from jupyter_gpuws.cleanup.types import CacheItem
from jupyter_gpuws.errors import BadRequest

Parts = tuple[str, ...]

# How many of the entries that stay, or that went, are named to the user.
NAMED = 20

_ID = re.compile(r"[a-z0-9][a-z0-9-]{0,199}")


class Node(NamedTuple):
    """An entry as it was when it was inspected.

    A "folder" goes after its `children`, a "tree" with whatever it holds, a "shelf" only if empty.
    """

    name: str
    kind: Literal["file", "folder", "tree", "shelf"]
    inode: int
    modified_ns: int
    children: tuple[Node, ...] = ()
    rename_first: bool = False


class Download(NamedTuple):
    parts: Parts
    checksum: Checksum
    bytes: int


class Step(NamedTuple):
    folder: Parts
    node: Node


# Steps that belong together. After one fails the rest stay, because their order matters.
Unit = tuple[Step, ...]


@dataclass(frozen=True)
class Plan:
    """Paths are below the site. Nothing goes if a `watched` one is in use, or a download edited."""

    item: CacheItem
    units: tuple[Unit, ...] = ()
    locks: tuple[Parts, ...] = ()
    watched: tuple[Parts, ...] = ()
    downloads: tuple[Download, ...] = ()
    fresh_lock: str | None = None
    names: tuple[str, ...] = ()  # for the journal

    def blocked_by(self, reason: str) -> Plan:
        return Plan(replace(self.item, blocked=reason, freeable_bytes=0))


def node_of(
    name: str,
    status: os.stat_result,
    kind: Literal["file", "folder", "tree", "shelf"],
    children: tuple[Node, ...] = (),
    *,
    rename_first: bool = False,
) -> Node:
    return Node(name, kind, status.st_ino, status.st_mtime_ns, children, rename_first)


def digest(*facts: object, length: int = 8) -> str:
    text = "\0".join(map(str, facts))
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:length]


def require_id(text: object) -> str:
    if not isinstance(text, str) or not _ID.fullmatch(text):
        raise BadRequest(
            f"{str(text)[:80]!r} is not an item id. "
            "Give the id that is listed with the item, not its name or path."
        )
    return text
