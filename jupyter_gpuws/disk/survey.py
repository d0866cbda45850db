"""One pass over a root: a whole scan, a quick refresh, or an update after a deletion.

Each is a generator that yields every few milliseconds, and stops its threads when it is closed.
"""

import errno
import time
from array import array
from bisect import bisect_left
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import partial
from itertools import compress

from jupyter_gpuws.disk import tree as t
from jupyter_gpuws.disk.crew import Crew, spread
from jupyter_gpuws.disk.editing import Edit
from jupyter_gpuws.disk.engine import Walker, best_engine
from jupyter_gpuws.disk.ground import Ground
from jupyter_gpuws.disk.tree import Facts, Tree
from jupyter_gpuws.disk.types import ScanProgress

Steps = Generator[None, None, None]

_STEPS = 128


class Survey:
    """`tree` is its result, once the steps have run out."""

    def __init__(self, path: str, threads: int | None) -> None:
        self._threads = threads
        self._engine = best_engine()
        self._walker: Walker | None = None
        now = time.time()
        self._facts = Facts(path, now, now, self._engine.name)
        self.tree = Tree.unread(self._facts)

    def scan(self) -> Steps:
        try:
            ground = Ground(self.tree.path)
        except OSError as error:
            self.tree = _unreadable(self._facts, error)
            return
        edit = Edit(ground, self.tree)
        edit.empty([0])
        yield from self._walk(ground, edit)
        self.tree.facts = self._facts._replace(complete=True)

    def refresh(self, earlier: Tree | None) -> Steps:
        """Reads only the folders that have changed. Without a tree to build on, it scans."""
        if earlier and earlier.facts.complete and not _is_worn(earlier):
            facts = self._facts._replace(complete=True, approximate=True)
            yield from self._renew(earlier, None, facts)
        else:
            yield from self.scan()

    def update(self, earlier: Tree, places: Iterable[Sequence[str]]) -> Steps:
        """Refreshes below these folders alone. A deletion always shows in a folder's ctime."""
        facts = earlier.facts._replace(changed_at=self._facts.changed_at)
        yield from self._renew(earlier, places, facts)

    def progress(self) -> ScanProgress:
        if self._walker:
            return ScanProgress(*self._walker.progress()[1:])
        return ScanProgress(self.tree.bytes[0], self.tree.files[0])

    def so_far(self) -> Tree:
        return Tree(self._facts, self._walker.tables()) if self._walker else self.tree

    def _renew(self, earlier: Tree, places: Iterable[Sequence[str]] | None, facts: Facts) -> Steps:
        try:
            ground = Ground(earlier.path)
        except OSError:
            ground = None
        if not ground or ground.status.st_ino & t.INODE_BITS != earlier.inode[0]:
            yield from self.scan()
            return
        self.tree, changed = earlier, []
        for mount in ground.mounts:  # one that is newer than the scan must not be touched either
            if (covered := earlier.find(mount.split("/")[1:])) is not None:
                self.tree = self.tree.copy()
                Edit(ground, self.tree).drop(covered)
                changed.append(earlier.parent[covered])
        rows: Sequence[int] = range(len(earlier))
        if places is not None:
            nearest = [earlier.nearest(parts) for parts in places]
            changed += [folder for folder, _ in nearest]
            tops = {folder for folder, is_found in nearest if is_found}
            if 0 not in tops:
                rows = [row for top in tops for row in earlier.below(top)]
        check = partial(self._engine.changed_rows, ground, self.tree)
        yield from spread(check, rows, changed, self._engine.cores, self._threads)
        if changed:
            yield from self._read_again(ground, changed)
        self.tree = Tree(facts, self.tree.tables)

    def _read_again(self, ground: Ground, changed: Iterable[int]) -> Iterator[None]:
        edit = Edit(ground, self.tree.copy())
        edit.empty(changed)
        yield from self._walk(ground, edit)
        # A file that lost its counted name still takes space if it has another.
        lost = edit.released.difference(self.tree.links[len(edit.tree.links) :: 2])
        if holders := _possible_holders(self.tree, sorted(lost)):
            edit = Edit(ground, self.tree.copy())
            edit.empty(holders)
            yield from self._walk(ground, edit)

    def _walk(self, ground: Ground, edit: Edit) -> Iterator[None]:
        walker = self._walker = self._engine.walker(ground, edit.tree, edit.starts, edit.known)
        work = partial(walker.work, _STEPS)
        try:
            crew = Crew(work, lambda: walker.progress()[0], self._engine.cores, self._threads)
            yield from crew.run()
        finally:
            walker.stop()
        self.tree, self._walker = self.so_far(), None


def _possible_holders(tree: Tree, inodes: Sequence[int]) -> list[int]:
    holders = []
    for row in compress(range(len(tree)), tree.highest) if inodes else ():
        at = bisect_left(inodes, tree.lowest[row])
        if at < len(inodes) and inodes[at] <= tree.highest[row] and tree.kind(row) == t.FOLDER:
            holders.append(row)
    return holders


def _is_worn(tree: Tree) -> bool:
    """Edits leave dropped rows behind, and only a scan clears them away."""
    return tree.kinds.count(t.DROPPED) > len(tree) // 2 + 1000


def _unreadable(facts: Facts, error: OSError) -> Tree:
    problem = array("q", [0] * t.WIDTH)
    problem[t.FLAGS], problem[t.STAMP] = t.PROBLEM, error.errno or errno.EIO
    tables = Tree.unread(facts).tables
    tree = Tree(facts._replace(complete=True), tables._replace(rows=tables.rows + bytes(problem)))
    tree.flags[0], tree.child[0] = t.FOLDER, 1
    return tree
