"""Everything that a front end can ask for. Each call blocks while a child process does the work."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from jupyter_gpuws.cleanup.apply import Order, carry_out
from jupyter_gpuws.cleanup.catalogue import entry_of
from jupyter_gpuws.cleanup.inventory import Inventory, take_inventory
from jupyter_gpuws.cleanup.plan import require_id
from jupyter_gpuws.cleanup.site import Scope
from jupyter_gpuws.cleanup.types import CleanResult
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

T = TypeVar("T")

MOST_IDS = 10_000
_DEEPEST = 100
_LIMIT_SECONDS = 2.0


@dataclass(frozen=True)
class Workspace:
    settings: Settings
    kernels: tuple[Kernel, ...] = ()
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
        return self._run(partial(scan_once, target, Page(limit=top, depth=depth)))

    def limit(self) -> DiskLimit:
        """Of the home folder, without a scan."""
        try:
            return child.call(partial(read_limit, os.path.expanduser("~")), deadline=_LIMIT_SECONDS)
        except Unresponsive:
            return DiskLimit("volume", reason="the disk is not answering")

    def inventory(self, *, trash_only: bool = False) -> Inventory:
        return self._run(partial(take_inventory, self._scope, trash_only=trash_only))

    def safe_ids(self) -> list[str]:
        return [item.id for item in self.inventory().caches.items if item.risk == "safe"]

    def order(self, ids: Iterable[object], *, confirm: bool, dry_run: bool) -> Order:
        """Checks a request to clean as a whole, so that a wrong one deletes nothing at all."""
        if not dry_run:
            self.require_writable()
        checked = tuple(dict.fromkeys(map(require_id, ids)))
        if len(checked) > MOST_IDS:
            raise BadRequest(f"One cleanup takes at most {MOST_IDS:,} ids.")
        for item_id in checked if not (confirm or dry_run) else ():
            entry = entry_of(item_id)
            if entry and entry.risk not in ("safe", "keep"):
                raise BadRequest(
                    f"{entry.title} ({item_id}) does not come back by itself, "
                    "so deleting it needs confirm set to true."
                )
        return Order(self._scope, checked, confirm, dry_run)

    def carry_out(self, order: Order) -> CleanResult:
        return self._run(partial(carry_out, order))

    def clean(
        self, ids: Sequence[str], *, confirm: bool = False, dry_run: bool = False
    ) -> CleanResult:
        return self.carry_out(self.order(ids, confirm=confirm, dry_run=dry_run))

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
        return Scope(self.settings, self.kernels)

    def _run(self, work: Callable[[child.Task], T]) -> T:
        return child.run(work, on_progress=self.on_progress, stop=self.stop)
