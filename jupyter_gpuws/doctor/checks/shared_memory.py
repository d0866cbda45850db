"""Data loader workers and NCCL pass tensors through /dev/shm, which Docker limits to 64 MiB."""

from collections.abc import Iterator

from jupyter_gpuws.doctor.facts import Facts
from jupyter_gpuws.doctor.types import Finding
from jupyter_gpuws.doctor.wording import for_administrator
from jupyter_gpuws.host.figures import size
from jupyter_gpuws.stack.types import PYTORCH

# A few batches of images.
_LEAST_BYTES = 256 * 2**20


def check(facts: Facts) -> Iterator[Finding]:
    total, free = facts.machine.shm_bytes, facts.machine.shm_free_bytes
    if total is None or free is None or free >= _LEAST_BYTES:
        return
    if total < _LEAST_BYTES:
        title = "Shared memory is small"
        request = "give /dev/shm a few GiB (Docker: --shm-size=8g; Kubernetes: a memory emptyDir)."
        more = for_administrator(facts, request)
    else:
        title = "Shared memory is nearly full"
        more = "Shut down kernels that you no longer need, and delete your old files in /dev/shm."
    yield Finding(
        "shared-memory",
        "warning" if facts.build(PYTORCH) else "info",
        title,
        f"/dev/shm has {size(free)} free of {size(total)}. "
        'PyTorch\'s data loader workers die with "Bus error" when it fills.',
        f"Use num_workers=0 in your DataLoader for now. {more}",
    )
