"""A real mount on which every call waits, as on a file server. It needs root and a compiler."""

import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass
class SlowDisk:
    """`most_lookups`, the most that overlapped, is known once it is unmounted."""

    path: Path
    most_lookups: int | None = None


@contextmanager
def slow_disk(source: Path, folder: Path, seconds: float, inode_shift: int = 0):
    """Each mount starts with cold caches. Raises `PermissionError` if it cannot mount."""
    program, disk = folder / "slow_disk", SlowDisk(folder / "slow")
    disk.path.mkdir(parents=True, exist_ok=True)
    if not program.exists():
        code = Path(__file__).with_suffix(".c")
        subprocess.run(["cc", "-O1", "-pthread", code, "-o", program], check=True)
    command = [program, source, disk.path, str(round(seconds * 1e6)), str(inode_shift)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        if not server.stdout.readline():
            raise PermissionError("this user cannot mount a FUSE filesystem")
        try:
            yield disk
        finally:
            subprocess.run(["umount", "--force", "--lazy", disk.path], check=True)
            disk.most_lookups = int(server.stdout.read())
