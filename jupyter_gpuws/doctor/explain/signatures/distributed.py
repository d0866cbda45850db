"""NCCL, and the rendezvous before it."""

from jupyter_gpuws.doctor.explain.signatures.common import FAILURES, HINT, LIKELY, ROOT, SURE
from jupyter_gpuws.doctor.explain.types import Meaning, Signature

_DISTRIBUTED = (
    "nccl",
    "c10d",
    "torch.distributed",
    "gloo",
    "TCPStore",
    "horovod",
    "socket(Start|Poll)Connect",
    "DistNetworkError",
)

SIGNATURES = (
    Signature(
        Meaning(("nccl-duplicate-gpu",), ROOT),
        (
            "duplicate(d|) GPU (detected|device)",
            "and rank # both (on|attached to) (CUDA|GPU) device",
            "multiple ranks are using the same GPU",
        ),
        "NVIDIA/Megatron-LM#661",
    ),
    Signature(
        Meaning(("nccl-duplicate-gpu", "nccl-network"), LIKELY, follows=FAILURES),
        ("nccl invalid usage", "NCCL (error|failure) ... invalid usage"),
        "espnet/espnet#4726",
    ),
    Signature(
        Meaning(("nccl-network",), SURE),
        (
            "no (socket|usable listening|NCCL_SOCKET_IFNAME) interface found",
            "socket(StartConnect|PollConnect|FinalizeConnect|TryAccept) .."
            " (connect|failed|exceeded)",
            "WARN (call to connect|connect to .. failed|socket creation failed|net: .. connect)",
            "ncclSocketInit: connecting to address",
            "(call to |)ibv_(reg_mr|create_qp|modify_qp|create_cq|open_device) .. failed",
            "NET/IB : got (completion .. (with error|with status)|completion from peer|async)",
            "WARN NET/(OFI|IB|Socket) .. (failed|error|unable|no interface)",
            "client socket has (failed to connect|timed out)",
            "unable to find (address|interface) for",
            "gloo connectFullMesh failed",
            "RendezvousConnectionError",
        ),
        "NVIDIA/nccl-tests#166",
        given=_DISTRIBUTED,
        # PyTorch tries IPv6 first, says this, and goes on with IPv4.
        unless=("errno: 97", "errno: 99", "system error: 10049"),
    ),
    Signature(
        Meaning(
            ("nccl-network",),
            SURE,
            title="The port for the ranks to meet on is taken",
            fix="Choose another MASTER_PORT (torchrun: --master-port), or end your earlier run.",
        ),
        (
            "server socket has failed to (listen|bind) ... address already in use",
            "RuntimeError: address already in use",
        ),
        None,
        given=_DISTRIBUTED,
    ),
    Signature(
        Meaning(
            ("nccl-network",),
            LIKELY,
            note="A rank that crashed, or that waits in another collective, looks the same.",
            follows=FAILURES,
        ),
        (
            "connection (closed|reset) by (remote |)peer",
            "ncclRemoteError",
            "connection (timed out|refused)",
            "Dist(Network|Store)Error",
            "remote process exited or there was a network error",
            "collective operation timeout",
            "WorkNCCL ... before timing out",
            "(socket timeout|socket recv failed|connect timed out|no route to host"
            "|network is unreachable)",
            "timed out (initializing process group|after # seconds waiting for clients)",
            "NCCL (communicator was aborted|timeout|operation timed out)",
        ),
        "NVIDIA/nccl#1232",
        near=_DISTRIBUTED,
    ),
    Signature(
        Meaning(("nccl-network", "shared-memory", "nccl-duplicate-gpu"), LIKELY, follows=FAILURES),
        ("nccl (system|internal) error", "NCCL ... unhandled system error"),
        "NVIDIA/nccl#207",
    ),
    Signature(
        Meaning(
            ("out-of-memory", "driver-too-old", "mixed-cuda-versions"),
            HINT,
            note="NCCL hides CUDA's own error; NCCL_DEBUG=WARN shows it.",
            follows=FAILURES,
        ),
        ("unhandled cuda error",),
        None,
    ),
)
