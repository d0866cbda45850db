"""Holds a folder's real contents against a catalogue entry's shapes."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from stat import S_ISDIR, S_ISLNK, S_ISREG
from typing import NamedTuple

from jupyter_gpuws.cleanup.guard import Fence, Guard, Kept, require_owned
from jupyter_gpuws.cleanup.plan import Node, Parts, Step, Unit, node_of
from jupyter_gpuws.cleanup.shapes import File, Folder, Leave, Link, Lock, Rule, Shelf
from jupyter_gpuws.cleanup.tally import Tally, measure
from jupyter_gpuws.host.files import read_start
from jupyter_gpuws.host.paths import Problem, reason_of

STRANGER = "the tool does not write such a file"


@dataclass
class Found:
    """A unit, or what would be one but for the entry in `kept`."""

    paths: list[Parts] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    locks: list[Parts] = field(default_factory=list)
    fresh_lock: str | None = None
    kept: Problem | None = None


@dataclass
class Contents:
    units: list[Found] = field(default_factory=list)
    empty_shelves: list[Unit] = field(default_factory=list)
    shelf_tally: Tally = field(default_factory=Tally)
    strangers: list[Problem] = field(default_factory=list)
    top: Found = field(default_factory=Found)  # the locks of shelves, and the top-level names


class _Entry(NamedTuple):
    order: int
    name: str
    status: os.stat_result
    rule: Rule
    stem: str | None


class _NoProof(Exception):
    """The folder has a fitting name, and nothing else."""


class _Inside(Exception):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem


def match_contents(fence: Fence, rules: Sequence[Rule], guard: Guard) -> Contents:
    matcher = _Matcher(fence, guard)
    matcher.shelf((), rules)
    return matcher.contents


class _Matcher:
    def __init__(self, fence: Fence, guard: Guard) -> None:
        self._fence = fence
        self._guard = guard
        self.contents = Contents()

    def shelf(self, here: Parts, rules: Sequence[Rule]) -> bool:
        """Returns whether cleaning would leave this shelf empty."""
        entries, strangers = self._sort(rules)
        self.contents.strangers += [Problem(self._fence.path(n), STRANGER) for n in strangers]
        emptied = not strangers
        groups: dict[str, list[_Entry]] = {}
        for entry in entries:
            groups.setdefault(f"/{entry.stem}" if entry.stem else entry.name, []).append(entry)
        units, dependents = self.contents.units, 0
        first = len(units)
        for group in groups.values():
            rule = group[0].rule
            if isinstance(rule, Lock):
                self._note_lock(here, group[0], rule, self.contents.top)
            if isinstance(rule, Lock | Leave):
                emptied = False
            elif isinstance(rule, Shelf):
                emptied &= self._inner_shelf(here, group[0], rule)
            else:
                emptied &= self._unit(here, group)
                dependents += isinstance(rule, File) and rule.dependent
        if dependents and len(units) - first == dependents:
            del units[first:]
            return False
        return emptied

    def _inner_shelf(self, here: Parts, entry: _Entry, rule: Shelf) -> bool:
        path = self._fence.path(entry.name)
        if not here:
            self.contents.top.paths.append((entry.name,))
        try:
            with self._fence.inside([entry.name]):
                if not self.shelf((*here, entry.name), rule.members):
                    return False
            self._guard.require_unprotected(path)
        except OSError as error:
            self.contents.strangers.append(Problem(path, reason_of(error)))
            return False
        self.contents.empty_shelves.append(
            (Step(here, node_of(entry.name, entry.status, "shelf")),)
        )
        self.contents.shelf_tally.add(entry.status)
        return True

    def _unit(self, here: Parts, group: list[_Entry]) -> bool:
        found = Found(paths=[(*here, entry.name) for entry in group])
        path = self._fence.path(group[0].name)
        try:
            for entry in group:
                found.steps.append(Step(here, self._node(here, entry, found)))
                self._guard.require_unprotected(self._fence.path(entry.name))
        except _NoProof:
            self.contents.strangers.append(Problem(path, STRANGER))
            return False
        except _Inside as inside:
            found.kept = inside.problem
        except OSError as error:
            found.kept = Problem(path, reason_of(error))
        if found.kept:
            found.steps, found.tally = [], Tally()
            for entry in group:
                found.tally.merge(measure(self._fence, entry.name))
        self.contents.units.append(found)
        return found.kept is None

    def _node(self, here: Parts, entry: _Entry, found: Found) -> Node:
        try:
            require_owned(entry.status)
            found.tally.add(entry.status)
            if isinstance(entry.rule, Lock):
                self._note_lock(here, entry, entry.rule, found)
                return node_of(entry.name, entry.status, "tree" if _is_folder(entry) else "file")
            if not isinstance(entry.rule, Folder):
                return node_of(entry.name, entry.status, "file")
            with self._fence.inside([entry.name]):
                children = self._members((*here, entry.name), entry.rule, found)
            return node_of(entry.name, entry.status, "folder", children)
        except OSError as error:
            raise _Inside(Problem(self._fence.path(entry.name), reason_of(error))) from None

    def _members(self, here: Parts, folder: Folder, found: Found) -> tuple[Node, ...]:
        entries, strangers = self._sort(folder.members)
        proven = {entry.stem for entry in entries if _is_proof(entry.rule)}
        if not proven and any(map(_is_proof, folder.members)):
            if here in found.paths:
                raise _NoProof
            raise Kept(STRANGER)
        strangers += [entry.name for entry in entries if entry.stem and entry.stem not in proven]
        if strangers:
            raise _Inside(Problem(self._fence.path(min(strangers)), STRANGER))
        return tuple(self._node(here, entry, found) for entry in entries)

    def _note_lock(self, here: Parts, entry: _Entry, lock: Lock, found: Found) -> None:
        if lock.fresh_seconds and time.time() - entry.status.st_mtime < lock.fresh_seconds:
            found.fresh_lock = self._fence.path(entry.name)
        elif not _is_folder(entry):
            found.locks.append((*here, entry.name))

    def _sort(self, rules: Sequence[Rule]) -> tuple[list[_Entry], list[str]]:
        """This folder's entries in the order of their rules, and the names that fit none."""
        entries, strangers = [], []
        for name in sorted(self._fence.names()):
            try:
                entry = self._match(name, rules)
            except FileNotFoundError:
                continue
            if entry:
                entries.append(entry)
            else:
                strangers.append(name)
        return sorted(entries, key=lambda entry: entry.order), strangers

    def _match(self, name: str, rules: Sequence[Rule]) -> _Entry | None:
        status = None
        for order, rule in enumerate(rules):
            if match := re.fullmatch(rule.name, name):
                status = status or self._fence.lstat(name)
                if self._fits(rule, name, status):
                    return _Entry(order, name, status, rule, match.groupdict().get("stem"))
        return None

    def _fits(self, rule: Rule, name: str, status: os.stat_result) -> bool:
        mode, folder = status.st_mode, self._fence.descriptor
        if isinstance(rule, File):
            return S_ISREG(mode) and (rule.holds is None or _holds(rule.holds, name, folder))
        if isinstance(rule, Link):
            return S_ISLNK(mode) and bool(
                re.fullmatch(rule.target, os.readlink(name, dir_fd=folder))
            )
        if isinstance(rule, Lock):
            return S_ISREG(mode) or S_ISDIR(mode)
        return isinstance(rule, Leave) or S_ISDIR(mode)


def _holds(pattern: bytes, name: str, folder: int) -> bool:
    try:
        return re.search(pattern, read_start(name, folder)) is not None
    except OSError:
        return False


def _is_proof(rule: Rule) -> bool:
    return isinstance(rule, File | Link | Folder) and rule.proof


def _is_folder(entry: _Entry) -> bool:
    return S_ISDIR(entry.status.st_mode)
