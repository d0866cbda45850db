"""Says which rule each entry of one folder fits."""

import os
import re
from collections.abc import Sequence
from stat import S_ISDIR, S_ISLNK, S_ISREG
from typing import NamedTuple

from jupyter_gpuws.cleanup.shapes import File, Leave, Link, Lock, Named, Rule, Show
from jupyter_gpuws.host.cursor import Cursor
from jupyter_gpuws.host.files import read_start


class Known(NamedTuple):
    order: int
    name: str
    status: os.stat_result
    rule: Rule
    stem: str | None


def recognise(cursor: Cursor, rules: Sequence[Rule]) -> tuple[list[Known], list[str]]:
    """The entries in the order of their rules, and the names that fit none."""
    patterns = [re.compile(rule.name) for rule in rules]
    known, strangers = [], []
    for name in sorted(cursor.names()):
        status = None
        try:
            for order, (rule, pattern) in enumerate(zip(rules, patterns, strict=True)):
                if match := pattern.fullmatch(name):
                    status = status or cursor.lstat(name)
                    if _is_of_its_kind(rule, status) and _passes(rule, cursor, name):
                        known.append(
                            Known(order, name, status, rule, match.groupdict().get("stem"))
                        )
                        break
            else:
                strangers.append(name)
        except FileNotFoundError:
            continue
    return sorted(known, key=lambda entry: entry.order), strangers


def _is_of_its_kind(rule: Rule, status: os.stat_result) -> bool:
    mode = status.st_mode
    if isinstance(rule, File):
        return S_ISREG(mode)
    if isinstance(rule, Link):
        return S_ISLNK(mode)
    if isinstance(rule, Lock | Show):
        return S_ISREG(mode) or S_ISDIR(mode)
    return isinstance(rule, Leave) or S_ISDIR(mode)


def _passes(rule: Rule, cursor: Cursor, name: str) -> bool:
    try:
        if isinstance(rule, Named) and rule.check and not rule.check(cursor, name):
            return False
        if isinstance(rule, File) and rule.holds is not None:
            return re.search(rule.holds, read_start(name, cursor.descriptor)) is not None
        if isinstance(rule, Link):
            return bool(re.fullmatch(rule.target, os.readlink(name, dir_fd=cursor.descriptor)))
    except OSError:
        return False
    return True
