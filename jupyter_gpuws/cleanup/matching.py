"""Holds a cache's real contents against a catalogue entry's shapes, and so finds its units."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from stat import S_ISDIR

from jupyter_gpuws.cleanup.guard import Fence, Guard, Kept, require_owned
from jupyter_gpuws.cleanup.plan import Download, Node, Parts, Step, node_of
from jupyter_gpuws.cleanup.recognising import Known, recognise
from jupyter_gpuws.cleanup.shapes import (
    TOMBSTONE_PREFIX,
    File,
    Folder,
    Leave,
    Lock,
    Rule,
    Shelf,
    Show,
    Tree,
    hex_digits,
    is_stale,
)
from jupyter_gpuws.cleanup.tally import Tally, measure
from jupyter_gpuws.host.paths import Problem, reason_of

STRANGER = "the tool does not write such a file"

_DEEPEST = 64
_TOMBSTONE = Tree(TOMBSTONE_PREFIX.replace(".", r"\.") + hex_digits(8))


@dataclass
class Found:
    """A unit, or what would be one but for the entry in `kept`, or something only `shown`."""

    paths: list[Parts] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    locks: list[Parts] = field(default_factory=list)
    downloads: list[Download] = field(default_factory=list)
    fresh_lock: str | None = None
    kept: Problem | None = None
    shown: Show | None = None

    @property
    def goes(self) -> bool:
        return not (self.kept or self.shown)


@dataclass
class Contents:
    units: list[Found] = field(default_factory=list)
    empty_shelves: list[tuple[Step, os.stat_result]] = field(default_factory=list)
    strangers: list[Problem] = field(default_factory=list)
    top: Found = field(default_factory=Found)  # the locks of shelves, and the outermost shelves


class _NoProof(Exception):
    """The folder has a fitting name, and nothing else."""


class _Inside(Exception):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem


class Matcher:
    """Gathers `contents`. Units that are not `wanted` are passed over unread."""

    def __init__(self, fence: Fence, guard: Guard, wanted: Callable[[Parts], bool]) -> None:
        self._fence = fence
        self._guard = guard
        self._wanted = wanted
        self._start = 0
        self.contents = Contents()

    def match(self, folder: Parts, rules: Sequence[Rule]) -> None:
        self._start = len(folder)
        with self._fence.inside(folder):
            self._shelf(folder, rules)

    def _shelf(self, here: Parts, rules: Sequence[Rule]) -> bool:
        """Returns whether cleaning would leave this shelf empty."""
        renames = any(isinstance(rule, Folder | Tree) and rule.rename_first for rule in rules)
        entries, strangers = recognise(self._fence, [_TOMBSTONE, *rules] if renames else rules)
        self.contents.strangers += [Problem(self._fence.path(n), STRANGER) for n in strangers]
        emptied = not strangers
        groups: dict[str, list[Known]] = {}
        for entry in entries:
            groups.setdefault(f"/{entry.stem}" if entry.stem else entry.name, []).append(entry)
        units, dependents = self.contents.units, 0
        first = len(units)
        for group in groups.values():
            rule = group[0].rule
            if isinstance(rule, Lock):
                self._note_lock(here, group[0], rule, self.contents.top)
            if isinstance(rule, Shelf):
                emptied &= self._inner_shelf(here, group[0], rule)
            elif isinstance(rule, Lock | Leave) or not self._wanted((*here, group[0].name)):
                emptied = False
            else:
                emptied &= self._unit(here, group)
                dependents += isinstance(rule, File) and rule.dependent
        if dependents and len(units) - first == dependents:
            del units[first:]
            return False
        return emptied

    def _inner_shelf(self, here: Parts, entry: Known, rule: Shelf) -> bool:
        path, units_before = self._fence.path(entry.name), len(self.contents.units)
        shelves_before = len(self.contents.empty_shelves)
        try:
            with self._fence.inside([entry.name]):
                emptied = self._shelf((*here, entry.name), rule.members)
        except OSError as error:
            self.contents.strangers.append(Problem(path, reason_of(error)))
            return False
        if len(here) == self._start:
            if not any(found.goes for found in self.contents.units[units_before:]):
                del self.contents.empty_shelves[shelves_before:]  # an empty folder is no evidence
                return False
            self.contents.top.paths.append((*here, entry.name))
        if not emptied or self._guard.protection_of(path):
            return False
        shelf = node_of(entry.name, entry.status, "shelf")
        self.contents.empty_shelves.append((Step(here, shelf), entry.status))
        return True

    def _unit(self, here: Parts, group: list[Known]) -> bool:
        rule, path = group[0].rule, self._fence.path(group[0].name)
        found = Found(paths=[(*here, entry.name) for entry in group])
        found.shown = rule if isinstance(rule, Show) else None
        try:
            for entry in group if found.goes else ():
                found.steps.append(Step(here, self._node(here, entry, found)))
                if reason := self._guard.protection_of(self._fence.path(entry.name)):
                    found.kept = Problem(path, reason)
        except _NoProof:
            self.contents.strangers.append(Problem(path, STRANGER))
            return False
        except _Inside as inside:
            found.kept = inside.problem
        if not found.goes:
            found.steps, found.tally = [], Tally()
            for entry in group:
                found.tally.merge(measure(self._fence, entry.name))
        self.contents.units.append(found)
        return found.goes

    def _node(self, here: Parts, entry: Known, found: Found) -> Node:
        _, name, status, rule, _ = entry
        try:
            require_owned(status)
            if isinstance(rule, Lock):
                self._note_lock(here, entry, rule, found)
            if isinstance(rule, Folder):
                found.tally.add(status)
                with self._fence.inside([name]):
                    children = self._members((*here, name), rule, found)
                return node_of(name, status, "folder", children, rename_first=rule.rename_first)
        except OSError as error:
            raise _Inside(Problem(self._fence.path(name), reason_of(error))) from None
        if isinstance(rule, Tree):
            found.tally.merge(measure(self._fence, name))
            if found.tally.problem:
                raise _Inside(found.tally.problem)
            return node_of(name, status, "tree", rename_first=rule.rename_first)
        found.tally.add(status)
        if isinstance(rule, File) and rule.checksum:
            found.downloads.append(Download((*here, name), rule.checksum(name), status.st_size))
        return node_of(name, status, "folder" if S_ISDIR(status.st_mode) else "file")

    def _members(self, here: Parts, folder: Folder, found: Found) -> tuple[Node, ...]:
        if len(here) > _DEEPEST:
            raise Kept(STRANGER)
        deeper = [Folder("(?s:.+)", folder.members, nested=True)] if folder.nested else []
        entries, strangers = recognise(self._fence, [*folder.members, *deeper])
        proven = {entry.stem for entry in entries if _is_proof(entry.rule)}
        if not proven and any(map(_is_proof, folder.members)):
            if here in found.paths:
                raise _NoProof
            raise Kept(STRANGER)
        strangers += [
            entry.name
            for entry in entries
            if isinstance(entry.rule, Shelf | Show | Leave)
            or (entry.stem and entry.stem not in proven)
        ]
        if strangers:
            raise _Inside(Problem(self._fence.path(min(strangers)), STRANGER))
        return tuple(self._node(here, entry, found) for entry in entries)

    def _note_lock(self, here: Parts, entry: Known, lock: Lock, found: Found) -> None:
        if lock.fresh_is_held and not is_stale(self._fence, entry.name):
            found.fresh_lock = self._fence.path(entry.name)
        if not S_ISDIR(entry.status.st_mode):
            found.locks.append((*here, entry.name))


def _is_proof(rule: Rule) -> bool:
    return not isinstance(rule, Shelf) and rule.proof
