"""Everything that a front end can ask for. Calls block while a child process does the work."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from jupyter_gpuws.cleanup.apply import Order, carry_out
from jupyter_gpuws.cleanup.catalogue import catalogue, is_of
from jupyter_gpuws.cleanup.inventory import Focus, Inventory, take_inventory
from jupyter_gpuws.cleanup.journal import read_history
from jupyter_gpuws.cleanup.own_files import delete_own
from jupyter_gpuws.cleanup.plan import require_id
from jupyter_gpuws.cleanup.restore import restore
from jupyter_gpuws.cleanup.site import Scope
from jupyter_gpuws.cleanup.types import CleanResult, History, RestoreResult
from jupyter_gpuws.disk.index import scan_once
from jupyter_gpuws.disk.limit import read_limit
from jupyter_gpuws.disk.listing import Page
from jupyter_gpuws.disk.types import DiskLimit, DiskUsage
from jupyter_gpuws.errors import BadRequest, Refused, Unresponsive
from jupyter_gpuws.gpu.status import read_gpus
from jupyter_gpuws.gpu.types import GpuStatus
from jupyter_gpuws.host import child
from jupyter_gpuws.host.kernel import Kernel
from jupyter_gpuws.settings import Settings, load_settings
from jupyter_gpuws.stack.types import DRIVER, Component, Versions
from jupyter_gpuws.stack.versions import read_versions
from jupyter_gpuws.workspace.roots import find_roots, locate

T = TypeVar("T")
# A request that has been checked, and that `Workspace.run` carries out.
Work = Callable[[child.Task], T]

MOST_IDS = 10_000
_DEEPEST = 100
_EVERYTHING = Focus()
_LIMIT_SECONDS = 2.0


@dataclass(frozen=True)
class Workspace:
    settings: Settings
    kernels: tuple[Kernel, ...] = ()
    roots: tuple[str, ...] = ()  # the server's; otherwise they follow from the settings
    server_root: str | None = None
    on_progress: Callable[[Any], None] | None = None
    stop: threading.Event | None = None

    @staticmethod
    def load() -> Workspace:
        return Workspace(load_settings())

    def disk(self, path: str | None = None, depth: int = 1, top: int | None = None) -> DiskUsage:
        if not 1 <= depth <= _DEEPEST:
            raise BadRequest(f"The depth must be from 1 to {_DEEPEST}, not {depth}.")
        if top is not None and top < 0:
            raise BadRequest(f"The number of entries cannot be negative, as {top} is.")
        if path == "" or "\0" in (path or ""):
            raise BadRequest(f"{path!r} is not a path.")
        target = os.path.expanduser(path or "~")
        if not os.path.isabs(target):
            target = os.path.join(os.getcwd(), target)
        return self.run(partial(scan_once, target, Page(limit=top, depth=depth)))

    def limit(self) -> DiskLimit:
        """Of the home folder, without a scan."""
        try:
            return child.call(partial(read_limit, os.path.expanduser("~")), deadline=_LIMIT_SECONDS)
        except Unresponsive:
            return DiskLimit("volume", reason="the disk is not answering")

    def inventory(self, focus: Focus = _EVERYTHING) -> Inventory:
        for days in (focus.older_than, focus.newer_than):
            if days is not None and not 0 <= days < 1e6:
                raise BadRequest(f"{days} is not a number of days.")
        return self.run(partial(take_inventory, self._scope, focus))

    def safe_ids(self) -> list[str]:
        items = self.inventory(Focus("safe")).caches.items
        return [item.id for item in items if item.risk == "safe"]

    def cleanup(
        self, ids: Iterable[object], *, confirm: bool = False, dry_run: bool = False
    ) -> Work[CleanResult]:
        """Checks the request as a whole, so that a wrong one deletes nothing at all."""
        if not dry_run:
            self.require_writable()
        checked = _checked(ids)
        for entry in catalogue(self.settings) if not (confirm or dry_run) else ():
            if entry.risk not in ("safe", "keep") and any(is_of(entry, id_) for id_ in checked):
                raise BadRequest(
                    f"{entry.title} would not come back by itself, "
                    "so deleting it needs confirm set to true."
                )
        return partial(carry_out, Order(self._scope, checked, confirm, dry_run))

    def restoration(self, ids: Iterable[object], *, in_roots: bool = False) -> Work[RestoreResult]:
        self.require_writable()
        return partial(restore, self._scope, _checked(ids), in_roots=in_roots)

    def deletion(self, path: str, shown_id: str | None = None) -> Work[CleanResult]:
        """Of the user's own file: a preview, or with the id from that preview the real thing."""
        if shown_id is not None:
            self.require_writable()
        scope = self._scope
        return partial(delete_own, scope, *locate(path, scope.roots), shown_id)

    def history(self, limit: int) -> History:
        if limit < 0:
            raise BadRequest(f"The number of entries cannot be negative, as {limit} is.")
        return read_history(limit)

    def require_writable(self) -> None:
        if self.settings.read_only:
            raise Refused("Nothing can be changed here: the read_only setting is on.")

    def gpus(self) -> GpuStatus:
        return read_gpus(self.kernels)

    def versions(self, gpus: GpuStatus | None = None) -> Versions:
        found = read_versions()
        driver, *others = found.components
        # Containers and WSL have a driver, but not the kernel module's files.
        if driver.version is None and (version := (gpus or self.gpus()).driver_version):
            return replace(found, components=(Component(DRIVER, version, None, "NVML"), *others))
        return found

    @property
    def _scope(self) -> Scope:
        return Scope(
            self.settings, self.roots or find_roots(self.settings), self.kernels, self.server_root
        )

    def run(self, work: Work[T]) -> T:
        return child.run(work, on_progress=self.on_progress, stop=self.stop)


def _checked(ids: Iterable[object]) -> tuple[str, ...]:
    checked = tuple(dict.fromkeys(map(require_id, ids)))
    if len(checked) > MOST_IDS:
        raise BadRequest(f"One request takes at most {MOST_IDS:,} ids.")
    return checked
