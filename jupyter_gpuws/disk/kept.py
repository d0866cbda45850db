"""The last whole scan of each root.

Version 1 is a file of store.py whose parts are the three tables of tree.py. Its header has the
fields of `Facts`, the tables' `floor`, and their `byteorder`.
"""

import os
import sys
from contextlib import suppress

from jupyter_gpuws.disk.store import Store
from jupyter_gpuws.disk.summaries import add_summary
from jupyter_gpuws.disk.totals import keep_totals
from jupyter_gpuws.disk.tree import INODE_BITS, Facts, Tables, Tree

VERSION = 1
_STORE = Store("tree", VERSION)


def keep(tree: Tree, earlier: Tree | None = None) -> None:
    """A refresh that found `earlier` unchanged is not worth writing."""
    if not (tree.facts.complete and tree.inode[0]):
        return
    if earlier is None or tree.tables is not earlier.tables:
        fields = tree.facts._asdict() | {"floor": tree.tables.floor, "byteorder": sys.byteorder}
        _STORE.write(tree.path, fields, tree.tables[:3])
        keep_totals(tree.path, tree.bytes[0], tree.files[0])
    add_summary(tree)


def kept_tree(path: str) -> Tree | None:
    """None also if the path has since become another folder."""
    with suppress(OSError):
        tree = stored_tree(path)
        return tree if tree and os.lstat(path).st_ino & INODE_BITS == tree.inode[0] else None
    return None


def stored_tree(path: str) -> Tree | None:
    found = _STORE.read(path)
    if not found or found[0]["byteorder"] != sys.byteorder:
        return None
    header, (rows, names, links) = found
    facts = Facts(*(header[field] for field in Facts._fields))
    return Tree(facts, Tables(rows, names, links, header["floor"]))


def kept_times(path: str) -> tuple[object, object] | None:
    """Cheap, and different whenever the kept tree is."""
    header = _STORE.header(path)
    return (header.get("scanned_at"), header.get("changed_at")) if header else None


def kept_roots() -> set[str]:
    return {header["path"] for _, header in _STORE.headers()}
