"""Turns the server's kernels and sessions into the plain records that the core takes."""

from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.serverapp import ServerApp

from jupyter_gpuws.host.kernel import Kernel


async def list_kernels(server: ServerApp) -> tuple[Kernel, ...]:
    if server.gateway_config.gateway_enabled:  # they run elsewhere, and asking uses the network
        return ()
    sessions: Any = await ensure_async(server.session_manager.list_sessions())
    notebooks = {each["kernel"]["id"]: each["path"] for each in sessions if each.get("kernel")}
    kernels = []
    for kernel_id in server.kernel_manager.list_kernel_ids():
        manager = server.kernel_manager.get_kernel(kernel_id)
        pid = getattr(getattr(manager, "provisioner", None), "pid", None)
        active = getattr(manager, "last_activity", None)
        kernels.append(
            Kernel(kernel_id, pid, notebooks.get(kernel_id), active and active.timestamp())
        )
    return tuple(kernels)
