"""Full disks, kills, rivals, and filesystems that behave oddly."""

import errno
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings

from jupyter_gpuws import clean
from jupyter_gpuws.cleanup import remove
from tests import planting
from tests.cleanup.looking import clean_cache, clean_everything, item, trash_listing
from tests.files import KIB, MIB, du, snapshot, write
from tests.running import GPUWS, eventually, gpuws_json, python_holding
from tests.trees import grow, trees


@pytest.mark.parametrize("out_of", ["size=4m", "nr_inodes=80"])
def test_cleaning_needs_no_free_byte_or_inode(home, scratch, mount, monkeypatch, out_of):
    monkeypatch.delenv("XDG_STATE_HOME")
    monkeypatch.setenv("TMPDIR", str(home))
    mount(home, "-t", "tmpfs", "-o", out_of, "tmpfs")
    planting.pip_entry(home / ".cache/pip")
    write(home / ".cache/uv/simple-v28/pypi/numpy.rkyv")
    planting.trash(write(home / "old", MIB))
    write(home / "own/file")

    def fill():
        with pytest.raises(OSError, match="No space"):
            for number in range(10_000):
                write(home / f"filler-{os.urandom(4).hex()}-{number}", 4 * KIB)

    for command in (["clean"], ["trash", "empty"], ["delete", home / "own"]):
        fill()
        assert {each["status"] for each in gpuws_json(*command, "--yes")["items"]} == {"cleaned"}


def test_a_filesystem_that_refuses_to_delete_is_reported_and_nothing_is_truncated(
    pip_cache, monkeypatch
):
    """ZFS does so at a full refquota."""
    body = planting.pip_entry(pip_cache)

    def over_quota(*arguments, **options):
        raise OSError(errno.EDQUOT, os.strerror(errno.EDQUOT))

    monkeypatch.setattr(remove.os, "unlink", over_quota)
    remover = clean_cache("pip")

    assert remover.freed_bytes == 0 and "quota exceeded" in remover.failures[0].reason
    assert body.stat().st_size == 64 * KIB


def test_killed_half_way_a_second_run_finishes(home, trash_can):
    planting.precious(home)
    for number in range(20_000):
        write(home / "data" / str(number // 500) / str(number), b"x")
    planting.trash(home / "data")
    before = snapshot(home, without=[trash_can])

    with subprocess.Popen([*GPUWS, "trash", "empty", "--yes"], stdout=subprocess.DEVNULL) as first:
        while len(os.listdir(trash_can / "files/data")) == 40:
            assert first.poll() is None
        workers = psutil.Process(first.pid).children(recursive=True)
        for process in (*workers, first):
            process.send_signal(signal.SIGKILL)
    psutil.wait_procs(workers, 5)

    [left] = trash_listing().items
    assert 0 < left.files < 20_000 and left.original_path == str(home / "data")
    assert gpuws_json("trash", "empty", "--yes")["freed_bytes"] == left.bytes
    assert snapshot(home, without=[trash_can]) == before and not trash_listing().items


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_deletes_on_once_the_command_has_ended(home, trash_can, ending):
    for number in range(30_000):
        write(home / "data" / str(number // 500) / str(number), b"")
    planting.trash(home / "data")

    with subprocess.Popen([*GPUWS, "trash", "empty", "--yes"], stdout=subprocess.DEVNULL) as first:
        while len(workers := psutil.Process(first.pid).children(recursive=True)) < 2:
            assert first.poll() is None
        first.send_signal(ending)
    eventually(lambda: not any(map(is_at_work, workers)))

    assert trash_listing().items[0].files > 0


def is_at_work(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_two_commands_at_once_free_it_once(home, pip_cache):
    for seed in range(500):
        planting.pip_entry(pip_cache, seed, KIB)
    found = item("pip")
    command = [*GPUWS, "clean", found.id, "--yes", "--json"]

    with ExitStack() as running:
        both = [
            running.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE)) for _ in "ab"
        ]
        results = [json.load(each.stdout) for each in both]

    assert sorted(each["freed_bytes"] for each in results) == [0, found.freeable_bytes]
    assert not any(each["items"][0]["failures"] for each in results)


def test_a_file_that_a_network_filesystem_keeps_for_its_holder_is_left(home, trash_can, scratch):
    write(home / "run/.nfs000000000123456700000001")
    write(home / "run/log")
    planting.trash(home / "run")

    [outcome] = clean_everything().items

    assert outcome.status == "partial" and "still has open" in outcome.reason
    assert len(os.listdir(trash_can / "files/run")) == 1


def test_on_fuse_an_open_deleted_file_keeps_its_trash_item(home, scratch, trash_can):
    (scratch / "backing").mkdir()
    if (
        not shutil.which("bindfs")
        or subprocess.run(["bindfs", scratch / "backing", home]).returncode
    ):
        pytest.skip("bindfs cannot mount here")
    try:
        log = write(home / "run/log")
        with python_holding("held = open(sys.argv[1])", log):
            log.unlink()
            planting.trash(log.parent)
            assert os.listdir(trash_can / "files/run")[0].startswith(".fuse_hidden")
            assert "still has open" in clean_everything().items[0].reason
        eventually(lambda: not os.listdir(trash_can / "files/run"))
        assert clean_everything().items[0].status == "cleaned"
    finally:
        subprocess.run(["fusermount", "-uz", home], check=True)


def test_a_reflinked_copy_survives_and_the_promise_is_an_upper_bound(home, scratch, mount):
    if not shutil.which("mkfs.xfs"):
        pytest.skip("there is no mkfs.xfs")
    os.truncate(write(scratch / "disk.img"), 320 * MIB)
    subprocess.run(["mkfs.xfs", "-q", "-m", "reflink=1", scratch / "disk.img"], check=True)
    mount(home, "-o", "loop", scratch / "disk.img")
    body = planting.pip_entry(home / ".cache/pip", size=8 * MIB)
    subprocess.run(["cp", "--reflink=always", body, home / "clone"], check=True)
    content, before = body.read_bytes(), shutil.disk_usage(home).used

    promised = clean().freed_bytes

    assert before - shutil.disk_usage(home).used < promised
    assert (home / "clone").read_bytes() == content


@settings(max_examples=15)
@given(trees)
def test_nothing_outside_the_chosen_items_ever_changes(scratch, monkeypatch, steps):
    """Random files and links land in a project, the caches, and two items of the Trash."""
    home = Path(tempfile.mkdtemp(dir=scratch))
    monkeypatch.setenv("HOME", str(home))
    can = home / ".local/share/Trash"
    chosen, other = (write(can / "files" / name / "file").parent for name in ("chosen", "other"))
    body, kernel = (
        planting.pip_entry(home / ".cache/pip"),
        planting.triton_kernel(home / ".triton/cache"),
    )
    the_tools_own = {str(p.relative_to(home)) for p in home.rglob("*") if not p.is_relative_to(can)}
    (home / "project").mkdir()
    grow(
        chosen,
        steps,
        [other, home / "project", body.parent, body.parents[3], kernel, kernel.parent],
    )
    before, size = snapshot(home, without=[chosen]), du(home)
    ids = [each.id for each in trash_listing().items if each.name == "chosen"]

    result = clean([*ids, item("pip").id, item("triton").id], confirm=True)

    after = snapshot(home)
    assert after.items() <= before.items() and not os.path.lexists(chosen)
    for gone in before.keys() - after.keys() - the_tools_own:  # only empty folders of pip's shape
        assert (
            re.fullmatch(r"\.cache/pip/http-v2(/[0-9a-f]){1,5}", gone) and before[gone][1] is None
        )
    assert result.freed_bytes == size - du(home)
