"""A GPU process is named only where the driver's pids are our pids."""

import os
import subprocess

import pytest

from jupyter_gpuws.gpu.status import read_gpus
from jupyter_gpuws.gpu.types import GpuProcess
from jupyter_gpuws.host.kernel import Kernel
from tests.fakes.nvml import GIB, FakeProcess, a100

HOST = "pid:[4026531836]"
CONTAINER = "pid:[4026532201]"


@pytest.fixture
def namespace(monkeypatch):
    """Sets what /proc/self/ns/pid says, so that both cases run on a host and in a container."""
    real_readlink = os.readlink

    def enter(link):
        def readlink(path, **options):
            if path != "/proc/self/ns/pid":
                return real_readlink(path, **options)
            if link is None:
                raise FileNotFoundError(path)
            return link

        monkeypatch.setattr(os, "readlink", readlink)

    return enter


@pytest.fixture
def worker(stand_in):
    """The pid of a child of this process that holds GPU memory."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        stand_in(a100(processes=[FakeProcess(process.pid, GIB)]))
        yield process.pid


def kernel(pid):
    return Kernel("k1", pid, "train.ipynb", None)


def test_a_kernel_is_named_by_its_notebook(namespace, worker):
    namespace(HOST)
    (process,) = (
        read_gpus([Kernel("remote", None, "a.ipynb", None), kernel(worker)]).gpus[0].processes
    )
    assert process == GpuProcess(worker, "cat", GIB, "k1", "train.ipynb")


def test_so_is_its_child(namespace, worker):
    namespace(HOST)
    (process,) = read_gpus([kernel(os.getpid())]).gpus[0].processes
    assert process == GpuProcess(worker, "cat", GIB, "k1", "train.ipynb")


def test_a_process_outside_jupyter_has_only_its_name(namespace, worker):
    namespace(HOST)
    assert read_gpus().gpus[0].processes == (GpuProcess(worker, "cat", GIB),)


def test_a_process_that_has_gone_keeps_its_memory(namespace, stand_in):
    namespace(HOST)
    gone = 2**22 + 1
    stand_in(a100(processes=[FakeProcess(gone, GIB)]))
    assert read_gpus([kernel(gone)]).gpus[0].processes == (GpuProcess(gone, None, GIB),)


@pytest.mark.parametrize("link", [CONTAINER, None])
def test_elsewhere_a_matching_pid_is_a_coincidence(namespace, worker, link):
    namespace(link)
    assert read_gpus([kernel(worker)]).gpus[0].processes == (GpuProcess(worker, None, GIB),)
