"""The words in which a catalogue entry describes what its tool writes.

Names are regular expressions that must match whole. Rules are tried in order, and deleted in order.
A group called `stem` ties names together: on a shelf, entries with one stem form one unit; in a
folder, an entry with a stem belongs only if a `proof` entry has the same stem.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from jupyter_gpuws.host.cursor import Cursor

# What a unit is renamed to while it goes, if its tool would take half of it for the whole.
TOMBSTONE_PREFIX = ".gpuws-deleting-"
_FRESH_SECONDS = 3600


@dataclass(frozen=True)
class Named:
    """`check` is a further test of the entry, given the cursor at its folder and its name."""

    name: str
    check: Callable[[Cursor, str], bool] | None = None
    proof: bool = False


@dataclass(frozen=True)
class Checksum:
    """A file's hash starts with one of `starts`. "git" is the SHA-1 of it as a git blob."""

    starts: tuple[str, ...]
    kind: Literal["sha256", "md5", "git"] = "sha256"


@dataclass(frozen=True, kw_only=True)
class File(Named):
    """A regular file. `holds` is a pattern that its first 64 KiB must contain.

    `checksum` says, from the name, what an untouched download holds. A name too plain to be
    evidence is `dependent`: it goes only from a shelf with other units.
    """

    holds: bytes | None = None
    checksum: Callable[[str], Checksum] | None = None
    dependent: bool = False


@dataclass(frozen=True, kw_only=True)
class Link(Named):
    """A symlink, which is removed and never followed."""

    target: str = ".*"


@dataclass(frozen=True)
class Folder:
    """A folder that goes whole or not at all. If some `members` are proof, it needs one of them.

    If it is `nested`, its members may lie in subfolders of any name and depth.
    """

    name: str
    members: tuple[Rule, ...]
    proof: bool = False
    nested: bool = False
    rename_first: bool = False


@dataclass(frozen=True, kw_only=True)
class Tree(Named):
    """A folder of free form, such as an unpacked package. Its name or check must be evidence."""

    rename_first: bool = False


@dataclass(frozen=True)
class Shelf:
    """A folder of independent units, itself removed only once it is empty."""

    name: str
    members: tuple[Rule, ...]


@dataclass(frozen=True, kw_only=True)
class Lock(Named):
    """The tool's lock, which we take before deleting. On a shelf it stays.

    Some tools lock by creating the entry. One of those counts as held if it is `fresh_is_held`
    and changed within the hour, since its holder may be on another node.
    """

    fresh_is_held: bool = False


@dataclass(frozen=True, kw_only=True)
class Show(Named):
    """Measured and listed, and never cleaned. `note` says why, if the entry's does not."""

    note: str | None = None


@dataclass(frozen=True)
class Leave(Named):
    """Something known that stays, and is not worth reporting."""


Rule = File | Link | Folder | Tree | Shelf | Lock | Show | Leave

THE_REST = Leave("(?s:.*)")


def shelves(names: str, *members: Rule, beside: tuple[Rule, ...] = ()) -> Shelf:
    """Nested shelves, one pattern a level: `shelves("a/b", ...)`. `beside` holds at each."""
    outer, _, inner = names.partition("/")
    below = (shelves(inner, *members, beside=beside),) if inner else members
    return Shelf(outer, (*below, *beside))


def hex_digits(*counts: int) -> str:
    """A name of so many hex digits; with several counts, a path of such names."""
    return "/".join(f"[0-9a-f]{{{count}}}" for count in counts)


def has(*paths: str) -> Callable[[Cursor, str], bool]:
    """A check that the folder holds one of `paths`."""
    return lambda cursor, name: any(cursor.has(f"{name}/{path}") for path in paths)


def is_stale(cursor: Cursor, name: str) -> bool:
    """A check that nothing, on any node, has written to the entry within the hour."""
    return time.time() - cursor.lstat(name).st_mtime > _FRESH_SECONDS
