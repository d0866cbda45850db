"""Puts the parts of the rescue in place as the server starts, and says whether a disk is full."""

import asyncio

from jupyter_server.serverapp import ServerApp

from jupyter_gpuws.errors import WorkspaceError
from jupyter_gpuws.host.paths import home_folder
from jupyter_gpuws.host.platform import require_linux
from jupyter_gpuws.server.rescue import ipython
from jupyter_gpuws.server.rescue.failures import survived
from jupyter_gpuws.server.rescue.kernels import KernelStarts
from jupyter_gpuws.server.rescue.keys import guard_cookie_secret
from jupyter_gpuws.server.rescue.preferences import guard_preferences
from jupyter_gpuws.server.rescue.probe import DiskFull, first_full, probe
from jupyter_gpuws.server.rescue.runtime import RuntimeFolder
from jupyter_gpuws.server.rescue.saving import guard_saving
from jupyter_gpuws.server.rescue.shelter import Shelter
from jupyter_gpuws.server.rescue.signatures import Signatures
from jupyter_gpuws.server.waiting import SharedReading, in_thread
from jupyter_gpuws.settings import load_settings

_PATIENCE_SECONDS = 2.0
_PAGE_OPTION = "gpuwsDiskFull"  # a page that loads with it opens the panel


class Rescue:
    def __init__(self, server: ServerApp) -> None:
        self._server = server
        self._shelter = Shelter()
        self._runtime: RuntimeFolder | None = None
        self._full: DiskFull | None = None
        self._reading = SharedReading(self._read, fresh_seconds=0)

    def link(self) -> None:
        """Before other extensions link: notebook_shim makes the server create its files."""
        server = self._server
        with survived(server.log):
            if not _is_wanted(server):
                return
            runtime = self._runtime = RuntimeFolder(server)
            is_full = bool(probe(runtime.usual))
            with survived(server.log):
                guard_cookie_secret(server, runtime.usual, disk_is_full=is_full)
            if is_full:
                runtime.move(self._shelter)
            ipython.settle_migration()

    def load(self) -> None:
        """The disk may fill at any time, so these are in place from the start."""
        server, runtime = self._server, self._runtime
        if runtime is None:
            return
        with survived(server.log):
            if runtime.is_moved:
                server.kernel_manager.connection_dir = runtime.usual
            if not server.gateway_config.gateway_enabled:
                KernelStarts(self._shelter, server.log).attach(server.kernel_manager)
        with survived(server.log):
            Signatures(server.contents_manager).attach()
        with survived(server.log):
            guard_saving(server.contents_manager)
        with survived(server.log):
            guard_preferences(server)
        with survived(server.log):
            if full := self._note(self._look(runtime)):
                advice = "Free space in the GPU Workspace panel, or with `gpuws clean`."
                server.log.warning("No room in %s (%s). %s", full.path, full.reason, advice)
                ipython.keep_kernels_listed(server.kernel_spec_manager)

    async def disk_full(self) -> DiskFull | None:
        """As of now; or as last seen, if a disk is slow to answer."""
        reading = asyncio.ensure_future(self._reading.get())
        await asyncio.wait([reading], timeout=_PATIENCE_SECONDS)
        reading.cancel()
        return self._full

    async def _read(self) -> None:
        if runtime := self._runtime:
            with survived(self._server.log):
                full = self._note(await in_thread(lambda: self._look(runtime)))
                if runtime.is_moved and not full:
                    runtime.move_back()

    def _look(self, runtime: RuntimeFolder) -> DiskFull | None:
        return first_full(home_folder(), runtime.usual, self._server.root_dir)

    def _note(self, full: DiskFull | None) -> DiskFull | None:
        self._full = full
        options = self._server.web_app.settings.setdefault("page_config_data", {})
        if full:
            options[_PAGE_OPTION] = True
        else:
            options.pop(_PAGE_OPTION, None)
        return full


def _is_wanted(server: ServerApp) -> bool:
    try:
        require_linux()
        return load_settings(server.config).rescue
    except WorkspaceError:  # which is reported when the extension loads
        return False
