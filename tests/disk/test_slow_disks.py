"""On real FUSE mounts: one whose calls block, and one that has stopped answering."""

import resource
import signal
import subprocess

import pytest

from tests.fence import write_settings
from tests.files import MIB, du, write
from tests.running import eventually, gpuws_json

pytestmark = pytest.mark.usefixtures("walker")


def test_threads_are_added_and_share_one_huge_folder(home, slowly):
    for number in range(3000):
        write(home / "images" / str(number), 0)

    with slowly(home) as disk:
        usage = gpuws_json("disk", disk.path)

    assert (usage["bytes"], usage["files"]) == (du(home), 3000)
    assert disk.most_lookups > 8


@pytest.mark.parametrize("threads", [1, 3])
def test_scan_threads_is_the_most_that_the_disk_sees(home, scratch, slowly, threads):
    write_settings(scratch, scan_threads=threads)
    for number in range(100 * threads):
        write(home / str(number % 5) / str(number))

    with slowly(home) as disk:
        assert gpuws_json("disk", disk.path)["bytes"] == du(home)

    assert disk.most_lookups == threads


def test_the_threads_stay_inside_the_descriptor_limit(home, slowly):
    for number in range(600):
        write(home / str(number % 100) / str(number))

    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))

    with slowly(home) as disk:
        usage = gpuws_json("disk", disk.path, preexec_fn=few_descriptors)

    assert (usage["bytes"], usage["problems"]) == (du(home), [])
    assert disk.most_lookups > 2


@pytest.fixture
def hang(tmp_path):
    """Mounts a filesystem on a folder, and stops the program that serves it."""
    mounted = []

    def mount(folder):
        folder.mkdir(parents=True, exist_ok=True)
        backing = write(tmp_path / "backing/file").parent
        uncached = ["-o", "attr_timeout=0,entry_timeout=0"]
        try:
            server = subprocess.Popen(["bindfs", "-f", *uncached, backing, folder])
        except FileNotFoundError:
            pytest.skip("there is no bindfs")
        eventually(lambda: (folder / "file").exists() or server.poll() is not None)
        if server.poll() is not None:
            pytest.skip("bindfs cannot mount here")
        mounted.append((server, folder))
        server.send_signal(signal.SIGSTOP)
        with pytest.raises(subprocess.TimeoutExpired):
            subprocess.run(["stat", folder], timeout=0.3)

    yield mount
    for server, _ in mounted:
        server.send_signal(signal.SIGCONT)
        server.terminate()  # at which it unmounts
        server.wait()


def test_a_hung_mount_costs_only_that_mount(home, hang):
    write(home / "data/file", MIB)
    (home / "data/remote").mkdir()
    expected = du(home) - du(home / "data/remote")
    gpuws_json("disk")
    hang(home / "data/remote")

    for flags in (["--quick"], [], ["--quick"]):
        usage = gpuws_json("disk", "--depth=3", "--largest", *flags, timeout=60)
        assert (usage["bytes"], usage["complete"]) == (expected, True)
        assert usage["mounts"] == [f"{home}/data/remote"]


def test_another_root_that_hangs_does_not_hold_up_a_scan(home, scratch, hang):
    write_settings(scratch, roots=[home, scratch / "remote/mine"])
    hang(scratch / "remote")

    assert gpuws_json("disk", timeout=60)["bytes"] == du(home)
