"""What a listing says while a scan is under way, stopped, or repeated."""

import shutil

import pytest

from jupyter_gpuws.disk import index as index_module
from jupyter_gpuws.disk.index import Index
from jupyter_gpuws.disk.listing import Page
from tests.files import KIB, du, write


@pytest.fixture
def index(home, monkeypatch):
    """Each call of `work` takes one step."""
    monkeypatch.setattr(index_module, "_SLICE_SECONDS", -1)
    for name in "abcd":
        write(home / name / "file", 64 * KIB)
    index = Index(str(home))
    index.start_scan()
    return index


def finish(index):
    while index.is_busy():
        index.work()
    return index.list((), Page())


def test_partial_figures_grow_and_say_what_is_unknown(index, home):
    index.work()
    index.work()
    partial = index.list((), Page())

    assert not partial.complete and 64 * KIB < partial.bytes < du(home)
    assert [child.bytes for child in partial.children].count(None) == 3
    assert finish(index).bytes == du(home)


def test_a_stopped_scan_stays_incomplete(index):
    index.work()
    index.stop_scan()

    assert not finish(index).complete


def test_a_rescan_shows_the_last_figures_and_stopping_it_keeps_them(index, home):
    before = finish(index).bytes
    shutil.rmtree(home / "a")
    index.start_scan()
    index.work()

    during = index.list((), Page())
    index.stop_scan()

    assert (during.bytes, during.complete) == (before, False)
    assert index.list((), Page()).complete


@pytest.mark.parametrize("steps_before", [3, 100])
def test_a_deletion_is_counted_whether_or_not_the_scan_had_ended(index, home, steps_before):
    for _ in range(steps_before):
        if index.is_busy():
            index.work()
    for name in "abc":
        (home / name / "file").unlink()
        index.update([name])

    assert finish(index).bytes == du(home)
