"""Whatever the driver does, the caller gets a state and a reason."""

import errno
import subprocess
import sys
import time

import psutil
import pytest

from jupyter_gpuws.errors import Unsupported
from jupyter_gpuws.gpu import status
from jupyter_gpuws.gpu.status import read_gpus
from jupyter_gpuws.host import child
from tests.fakes import nvml
from tests.fakes.nvml import a100


def test_a_working_driver(stand_in):
    stand_in(a100(), driver_version="580.82.07", cuda_version="13.0")
    before = time.time()
    found = read_gpus()
    assert (found.state, found.reason) == ("ok", None)
    assert (found.driver_version, found.cuda_version) == ("580.82.07", "13.0")
    assert before <= found.sampled_at <= time.time()


def test_no_library_even_with_a_working_one_later_on_the_path(stand_in, use, tmp_path):
    stand_in(a100())
    use(nvml.no_library_environment(tmp_path / "none"))
    found = read_gpus()
    assert (found.state, found.gpus, found.driver_version) == ("no-driver", (), None)
    assert "CPU" in found.reason


def test_a_driver_without_gpus_still_gives_its_version(stand_in):
    stand_in(driver_version="535.309.01", cuda_version="12.2")
    found = read_gpus()
    assert (found.state, found.gpus) == ("no-device", ())
    assert (found.driver_version, found.cuda_version) == ("535.309.01", "12.2")
    assert "CPU" in found.reason


@pytest.mark.parametrize(
    ("call", "code", "state", "words"),
    [
        ("init", nvml.DRIVER_NOT_LOADED, "no-driver", "CPU"),
        ("init", nvml.GPU_NOT_FOUND, "no-device", "CPU"),
        ("init", nvml.DRIVER_MISMATCH, "driver-mismatch", "Restarting"),
        ("init", nvml.NO_PERMISSION, "error", "not allowed"),
        ("init", nvml.UNKNOWN, "error", "Unknown Error"),
        ("init", 4242, "error", "reported an error"),
        ("init", nvml.CRASH, "error", "crashed"),
        ("count", nvml.UNKNOWN, "error", "Unknown Error"),
    ],
)
def test_a_failing_driver(stand_in, capfd, call, code, state, words):
    stand_in(a100(), errors={call: code})
    found = read_gpus()
    assert (found.state, found.gpus) == (state, ())
    assert words in found.reason
    assert "install" not in found.reason.lower()
    assert capfd.readouterr() == ("", "")


def test_unreadable_driver_versions_leave_the_gpus(stand_in):
    stand_in(a100(), errors={"driver_version": nvml.UNKNOWN, "cuda_version": nvml.NOT_SUPPORTED})
    found = read_gpus()
    assert (found.state, found.driver_version, found.cuda_version) == ("ok", None, None)
    assert len(found.gpus) == 1


@pytest.mark.parametrize(
    ("gpu", "init_error"), [(a100(), nvml.HANG), (a100(errors={"power": nvml.HANG}), 0)]
)
def test_a_hung_driver_is_abandoned_and_then_recovers(stand_in, monkeypatch, gpu, init_error):
    folder = stand_in(gpu, init_error=init_error)
    children = set(psutil.Process().children())
    with monkeypatch.context() as patch:
        patch.setattr(status, "DEADLINE_SECONDS", 1)
        found = read_gpus()
    assert (found.state, found.gpus) == ("unresponsive", ())
    assert "did not answer" in found.reason
    _, alive = psutil.wait_procs(set(psutil.Process().children()) - children, timeout=60)
    assert not alive

    nvml.set_scenario(folder, a100(), a100())
    assert len(read_gpus().gpus) == 2


def test_running_out_of_descriptors_is_a_state_too(monkeypatch):
    def no_pipe():
        raise OSError(errno.EMFILE, "Too many open files")

    monkeypatch.setattr(child, "Pipe", no_pipe)
    found = read_gpus()
    assert found.state == "error"
    assert "Too many open files" in found.reason


def test_other_platforms_are_told_so(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(Unsupported, match="Linux"):
        read_gpus()


def test_the_caller_loads_neither_the_binding_nor_the_library(stand_in):
    stand_in(a100())
    code = (
        "import pathlib, sys; from jupyter_gpuws.gpu.status import read_gpus; "
        "print(read_gpus().state, 'pynvml' in sys.modules, "
        "'libnvidia-ml' in pathlib.Path('/proc/self/maps').read_text())"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output.split() == ["ok", "False", "False"]
