"""Lets test processes hold a stand-in GPU, whether the tests run on a host or in a container."""

import pytest

from jupyter_gpuws.gpu.owners import in_initial_pid_namespace
from tests.running import in_namespaces

# What a process does to hold the GPUs. On a host there are no such files, and none are needed.
OPEN_DEVICES = "import glob; held = [open(path) for path in glob.glob('/dev/nvidia*')]"

_STAGED_DEVICES = """staged=$(mktemp -d); mount -t tmpfs tmpfs $staged
    for name in null zero random urandom tty; do
        touch $staged/$name; mount --bind /dev/$name $staged/$name
    done
    for name in pts shm; do mkdir $staged/$name; mount --rbind /dev/$name $staged/$name; done
    touch $staged/nvidia0 $staged/nvidia1 $staged/nvidia-uvm; mknod $staged/ptmx c 5 2 || true
    mount --move $staged /dev"""

on_a_host = pytest.mark.skipif(
    not in_initial_pid_namespace(), reason="these tests are themselves in a container"
)


def in_a_container() -> list[str]:
    """A prefix: new pids, and a /dev with two GPUs."""
    return in_namespaces("--pid", "--fork", "--kill-child", "--mount-proc", setup=_STAGED_DEVICES)


def where_pids_are_believed() -> list[str]:
    """A prefix under which a listed pid that has run OPEN_DEVICES is attributed."""
    return [] if in_initial_pid_namespace() else in_namespaces("--mount", setup=_STAGED_DEVICES)
