"""Decides at each start and restart of a kernel where its files go."""

import logging
import os
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from jupyter_client.provisioning.local_provisioner import LocalProvisioner

from jupyter_gpuws.server.rescue import ipython
from jupyter_gpuws.server.rescue.failures import survived
from jupyter_gpuws.server.rescue.probe import probe
from jupyter_gpuws.server.rescue.shelter import Shelter
from jupyter_gpuws.server.waiting import in_thread

Launch = tuple[list[str], dict[str, Any]]


class KernelStarts:
    def __init__(self, shelter: Shelter, log: logging.Logger) -> None:
        self._shelter = shelter
        self._log = log

    def attach(self, kernels: Any) -> None:
        create = kernels.kernel_manager_factory

        def create_watched(*args: Any, **kwargs: Any) -> Any:
            kernel = create(*args, **kwargs)
            # The one step that a restart takes too, and whose changes it does not remember.
            with survived(self._log):
                kernel._async_pre_start_kernel = partial(
                    self._prepare, kernel, kernel.connection_file, kernel._async_pre_start_kernel
                )
            return kernel

        kernels.kernel_manager_factory = create_watched

    async def _prepare(
        self, kernel: Any, usual_file: str, prepare: Callable[..., Awaitable[Launch]], /, **kw: Any
    ) -> Launch:
        with survived(self._log):
            if not os.path.exists(kernel.connection_file):
                kernel.connection_file = await in_thread(lambda: self._place(usual_file))
        command, options = await prepare(**kw)
        with survived(self._log):
            if isinstance(kernel.provisioner, LocalProvisioner):
                return await in_thread(lambda: self._adapt(command, options))
        return command, options

    def _place(self, connection_file: str) -> str:
        usual, name = os.path.split(connection_file)
        if probe(usual) and (folder := self._shelter.new_folder("kernel")):
            return os.path.join(folder, name)
        os.makedirs(usual, mode=0o700, exist_ok=True)  # the server may have started without it
        return connection_file

    def _adapt(self, command: list[str], options: dict[str, Any]) -> Launch:
        environment = dict(options["env"])
        usual = ipython.ipython_folder(environment)
        if not probe(usual):
            ipython.settle_migration()  # there may have been no room when the server started
            return command, options
        if folder := self._shelter.new_folder("ipython"):
            ipython.mirror(usual, folder)
            environment["IPYTHONDIR"] = folder
        # ipykernel runs no cell unless Python finds a temporary folder that it can write to.
        if probe(environment.get("TMPDIR") or "/tmp") and (
            folder := self._shelter.new_folder("tmp")
        ):
            environment["TMPDIR"] = folder
        self._log.warning("The disk is full, so this kernel's IPython history is not kept.")
        return ipython.without_history_file(command), options | {"env": environment}
