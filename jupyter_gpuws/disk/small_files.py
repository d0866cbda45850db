"""Finds files too small to have a row, for a map or a list that has room for them."""

import time
from contextlib import suppress

from jupyter_gpuws.disk import tree as t
from jupyter_gpuws.disk.contents import Contents, Entry
from jupyter_gpuws.host.cursor import Cursor

_MOST_ENTRIES = 5000
_MOST_SECONDS = 2.0


class SmallFiles:
    """Lists folders until its allowance is spent. `cursor` is in the folder `top`."""

    def __init__(self, contents: Contents, top: int, cursor: Cursor) -> None:
        self._contents, self._cursor = contents, cursor
        self._depth = len(contents.tree.parts(top))
        self._entries_left = _MOST_ENTRIES
        self._give_up_at = time.monotonic() + _MOST_SECONDS

    @property
    def is_spent(self) -> bool:
        return self._entries_left <= 0 or time.monotonic() > self._give_up_at

    def of(self, folder: int, least: int) -> list[Entry]:
        tree = self._contents.tree
        if least >= tree.tables.floor or self.is_spent:
            return []
        rows = [row for row in tree.children(folder) if tree.kind(row) <= t.LARGE_FILE]
        size = tree.bytes[folder] - sum(tree.bytes[row] for row in rows)
        files = tree.files[folder] - sum(tree.files[row] for row in rows)
        self._entries_left -= 1
        if size < least or not 0 < files <= self._entries_left:
            return []
        entries = []
        if not self._contents.is_mounted_over(tree.path_of(folder)):
            with suppress(OSError), self._cursor.inside(tree.parts(folder)[self._depth :]):
                entries = self._contents.entries(folder, self._cursor)
        self._entries_left -= len(entries) + 10  # opening a folder costs about ten lookups
        known = {tree.name(row) for row in rows}
        return [e for e in entries if e.kind == "file" and -e.rank >= least and e.name not in known]
