"""The words in which a catalogue entry describes what its tool writes.

Names are regular expressions that must match whole. Rules are tried in order, and deleted in order.
A group called `stem` ties names together: on a shelf, entries with one stem form one unit; in a
folder, an entry with a stem belongs only if a `proof` entry has the same stem.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class File:
    """A regular file. `holds` is a pattern that its first 64 KiB must contain.

    A name too plain to be evidence is `dependent`: it goes only from a shelf with other units.
    """

    name: str
    proof: bool = False
    holds: bytes | None = None
    dependent: bool = False


@dataclass(frozen=True)
class Link:
    """A symlink, which is removed and never followed."""

    name: str
    target: str = ".*"
    proof: bool = False


@dataclass(frozen=True)
class Folder:
    """A folder that goes whole or not at all. If some `members` are proof, it needs one of them."""

    name: str
    members: tuple[Rule, ...]
    proof: bool = False


@dataclass(frozen=True)
class Shelf:
    """A folder of independent units, itself removed only once it is empty."""

    name: str
    members: tuple[Rule, ...]


@dataclass(frozen=True)
class Lock:
    """The tool's lock, which we take before deleting.

    Some tools lock by creating the entry and refreshing its time. For those, one changed in the
    last `fresh_seconds` counts as held.
    """

    name: str
    fresh_seconds: float = 0


@dataclass(frozen=True)
class Leave:
    """Something known that stays, and is not worth reporting."""

    name: str


Rule = File | Link | Folder | Shelf | Lock | Leave


def shelves(names: str, *members: Rule) -> Shelf:
    """Nested shelves, with one pattern a level: `shelves("a/b", ...)`."""
    outer, _, inner = names.partition("/")
    return Shelf(outer, (shelves(inner, *members),) if inner else members)


def hex_digits(count: int) -> str:
    return f"[0-9a-f]{{{count}}}"
