"""A second process that works through a long deletion from its other end.

Checking each file makes us slower than `rm`, and a second core wins that back. The helper runs the
same routine under the same checks. Whatever it leaves or fails at, the first process meets in turn.
"""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

from jupyter_gpuws.cleanup.guard import Fence
from jupyter_gpuws.cleanup.plan import Plan, Unit
from jupyter_gpuws.cleanup.remove import Remover
from jupyter_gpuws.errors import WorkspaceError
from jupyter_gpuws.host.child import Child
from jupyter_gpuws.host.connection import Connection

_WORTHWHILE_SECONDS = 0.1
_STOP_SECONDS = 5.0


class Helper:
    def __init__(self, fence: Fence, plan: Plan, only: Mapping[int, int] | None) -> None:
        # A cache must go in its order. A folder that was thrown away has none.
        unordered = plan.item.risk == "irreversible"
        trees = [unit[:1] for unit in plan.units if unordered and unit[0].node.kind == "tree"]
        self._work = partial(_help, fence.path(), fence.status, trees, only)
        self._start_at = time.monotonic() + _WORTHWHILE_SECONDS if trees else None
        self._child: Child | None = None

    def start_if_worthwhile(self) -> None:
        if self._start_at is not None and time.monotonic() > self._start_at:
            self._start_at = None
            with suppress(WorkspaceError):
                self._child = Child(self._work)

    def finish(self) -> int:
        """Stops it, and gives the bytes that it freed."""
        if self._child is None:
            return 0
        try:
            self._child.send("stop")
            return int(self._child.receive()) if self._child.poll(_STOP_SECONDS) else 0
        except WorkspaceError:
            return 0
        finally:
            self._child.close()


def _help(
    root: str,
    status: os.stat_result,
    trees: Sequence[Unit],
    only: Mapping[int, int] | None,
    connection: Connection,
) -> None:
    freed = 0
    with suppress(OSError), Fence(root) as fence:
        if os.path.samestat(fence.status, status):
            # A dead parent reads as a request to stop.
            remover = Remover(fence, lambda _: connection.poll(), only, is_helper=True)
            remover.remove(reversed(trees))
            freed = remover.freed_bytes
    connection.send(freed)
