"""A full disk, and full shared memory, which fails in the same words."""

from jupyter_gpuws.doctor.explain.signatures.common import FAILURES, HINT, LIKELY, SURE
from jupyter_gpuws.doctor.explain.types import Meaning, Signature

_SHARED = (
    "/dev/shm",
    "shared memory",
    "shm_open",
    "SemLock",
    "write to file </torch_#",
    "_share_(fd|filename)_",
)

SIGNATURES = (
    Signature(
        Meaning(("shared-memory",), SURE),
        (
            "(workers are out of|insufficient) shared memory",
            "DataLoader worker .. killed by signal: bus error",
            "unexpected bus error encountered in worker",
            "unable to (write to|resize|mmap # bytes from) file </torch_#",
            "unable to (open|allocate) shared memory (object|shm)",
            "error while (creating|attaching to) shared memory segment",
            "(call to |)(shm_open|posix_fallocate) failed",
            "failed to (extend|create|open|allocate) /dev/shm",
            "/dev/shm (has only|is full|is too small)",
            "exceeds .. available in /dev/shm",
            "(ran |)out of (space in |)/dev/shm",
            "(increase|raise|enlarge) .. (/dev/shm|shm-size|shared memory (size|limit))",
            "(not enough|insufficient) (free |)space (in|on) /dev/shm",
        ),
        "pytorch/pytorch#10396",
        # The GPU's own on-chip memory has the same name.
        unless=("(per block|kernel launch|hardware limit)",),
    ),
    Signature(
        Meaning(("shared-memory",), SURE),
        ("no space left on device",),
        "NVIDIA/Megatron-LM#878",
        near=_SHARED,
    ),
    Signature(
        Meaning(
            ("shared-memory",),
            HINT,
            note="A worker also ends like this when the machine's own memory runs out.",
            follows=FAILURES,
        ),
        ("DataLoader worker .. exited unexpectedly",),
        "facebookresearch/mmf#877",
        absent=(
            "killed by signal: (killed|segmentation|aborted|terminated)",
            "MemoryError",
            "oom-kill",
        ),
    ),
    Signature(
        Meaning(("shared-memory",), HINT, follows=FAILURES),
        ("(bus error core dumped|signal 7 SIGBUS|fatal Python error: bus error|signal SIGBUS)",),
        "pytorch/pytorch#5247",
        given=("torch", "nccl", "python"),
    ),
    Signature(
        Meaning(("disk-full",), SURE),
        (
            "no space left on device",
            "(disk|disc|storage) quota (has been |)exceeded",
            "(database or disk|the disk|file system) is full",
            "(not enough|insufficient) (free |)(disk space|space on the disk)",
            "(error|code|errno) (ENOSPC|EDQUOT)",
            "(OSError|IOError): [Errno (28|122)]",
            "(errno = 28|os error 28|os error 122)",
            "low on resource: ephemeral-storage",
            "ephemeral local storage usage exceeds",
            "don't have enough free space in",
            "NoSpaceLeftError",
            "(ran|run|running) out of (disk space|inodes)",
            "(exceeded|over) (your |the |)(disk|storage) quota",
        ),
        "NVIDIA/Megatron-LM#878",
        unless=(*_SHARED, "(inotify|file watchers)"),
    ),
    Signature(
        Meaning(("disk-full",), LIKELY, note="The write stopped early, and no reason is given."),
        (
            "PytorchStreamWriter failed writing file",
            "inline_container.cc:# unexpected pos",
            "OSError: # requested and # written",
            "write error: wrote # blocks instead of",
            "no usable temporary directory found",
            "basic_ios::clear: iostream error",
        ),
        "rwth-i6/returnn#1829",
    ),
)
