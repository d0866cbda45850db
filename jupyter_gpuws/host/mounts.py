"""Mounts by id. A bind mount shares its device number with its source, so `st_dev` misses it."""

import errno
import os
import re
from dataclasses import dataclass

from jupyter_gpuws.host.paths import is_within

# They hold no files of a user's, and touching an autofs folder would mount something.
VIRTUAL_FILESYSTEMS = frozenset(
    "autofs binfmt_misc bpf cgroup cgroup2 configfs debugfs devpts devtmpfs fusectl hugetlbfs "  # noqa: SIM905
    "mqueue nsfs proc pstore securityfs selinuxfs squashfs sysfs tracefs".split()
)

_MOUNT_ID = re.compile(rb"^mnt_id:\s*(\d+)", re.MULTILINE)
_OCTAL_ESCAPE = re.compile(rb"\\([0-3][0-7]{2})")


@dataclass(frozen=True)
class Mount:
    id: int
    path: str
    filesystem: str
    source: str = ""


def read_mounts() -> list[Mount]:
    with open("/proc/self/mountinfo", "rb") as table:
        return parse_mounts(table.read())


def parse_mounts(table: bytes) -> list[Mount]:
    mounts = []
    for line in table.split(b"\n"):
        fields, _, rest = line.partition(b" - ")
        columns = fields.split(b" ")
        if len(columns) >= 5 and columns[0].isdigit() and len(columns[0]) < 20:
            filesystem, source, *_ = [*rest.split(b" "), b""]
            mounts.append(Mount(int(columns[0]), *map(_text, (columns[4], filesystem, source))))
    return mounts


def _text(field: bytes) -> str:
    return os.fsdecode(_OCTAL_ESCAPE.sub(lambda match: bytes([int(match[1], 8)]), field))


def mount_id(descriptor: int) -> int:
    info = os.open(f"/proc/self/fdinfo/{descriptor}", os.O_RDONLY)
    try:
        found = _MOUNT_ID.search(os.read(info, 4096))
    finally:
        os.close(info)
    return int(found[1]) if found else mount_id_by_path(descriptor)


def mount_id_by_path(descriptor: int) -> int:
    """For sandboxed kernels whose fdinfo has no mount id."""
    return mount_of(os.readlink(f"/proc/self/fd/{descriptor}")).id


def mount_of(path: str) -> Mount:
    """`path` must have no symlinks."""
    # Reversed, because of two mounts on one path the later one is on top.
    above = [mount for mount in reversed(read_mounts()) if is_within(path, mount.path)]
    if not above:
        raise OSError(errno.ENOTSUP, "Its mount cannot be identified")
    return max(above, key=lambda mount: len(mount.path))
