"""The deleting routine, when things change between planning and deleting, or half way through."""

import ast
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import jupyter_gpuws
from jupyter_gpuws.cleanup import remove
from jupyter_gpuws.cleanup.guard import Fence
from jupyter_gpuws.cleanup.plan import Step, node_of
from jupyter_gpuws.cleanup.remove import Remover
from tests import planting
from tests.cleanup.looking import clean_cache
from tests.files import MIB, du, snapshot, write
from tests.trees import grow, trees


def remove_tree(path, should_stop=lambda freed: False, **options):
    with Fence(str(path.parent)) as fence:
        remover = Remover(fence, should_stop, **options)
        remover.remove([(Step((), node_of(path.name, path.lstat(), "tree")),)])
    return remover


@pytest.fixture
def at_every_entry(monkeypatch):
    monkeypatch.setattr(remove, "_CHECK_SECONDS", 0)


def test_a_planned_folder_swapped_for_a_symlink(triton_cache, scratch):
    kernel = planting.triton_kernel(triton_cache)
    before = snapshot(kernel)

    remover = clean_cache("triton", lambda: kernel.symlink_to(kernel.rename(scratch / "saved")))

    assert snapshot(scratch / "saved") == before
    assert [failure.path for failure in remover.failures] == [str(kernel)]


def test_a_shelf_swapped_for_a_symlink(pip_cache, scratch):
    planting.pip_entry(pip_cache)
    shelf = pip_cache / "http-v2"
    before = snapshot(shelf)

    clean_cache("pip", lambda: shelf.symlink_to(shelf.rename(scratch / "saved")))

    assert snapshot(scratch / "saved") == before


def test_a_file_that_arrives_or_changes_after_planning_stays(triton_cache):
    first, second = planting.triton_kernel(triton_cache, 1), planting.triton_kernel(triton_cache, 2)

    def meddle():
        write(first / "add.llir")
        os.utime(write(second / "add.ptx", "edited"), (1, 1))

    assert len(clean_cache("triton", meddle).failures) == 2
    assert (first / "add.llir").exists() and (second / "add.ptx").read_text() == "edited"


def test_folders_swapped_for_symlinks_during_the_delete(home, at_every_entry):
    write(home / "project/train.py")
    for name in ("file", "a/file", "b/file"):
        write(home / "doomed" / name)
    calls = []

    def swap(freed):
        calls.append(freed)
        for name in "ab" if len(calls) == 4 else "":  # by now the top has been listed
            (home / "doomed" / name).rename(home / name)
            (home / "doomed" / name).symlink_to(home / "project")

    remove_tree(home / "doomed", swap)

    assert (home / "a").exists() and (home / "project/train.py").exists()


def test_a_folder_that_is_rescued_during_the_delete_loses_no_further_large_file(home):
    for number in range(20):
        write(home / "doomed/inner" / str(number), MIB)

    def rescue(freed):
        if freed and not (home / "rescued").exists():
            (home / "doomed/inner").rename(home / "rescued")

    remover = remove_tree(home / "doomed", rescue)

    assert len(os.listdir(home / "rescued")) == 19
    assert "moved" in remover.failures[0].reason


@pytest.mark.parametrize("steps", range(2, 7))
def test_stopped_at_any_point_triton_sees_a_miss_and_a_second_run_finishes(
    triton_cache, at_every_entry, steps
):
    kernel = planting.triton_kernel(triton_cache)
    countdown = iter(range(steps, -1, -1))

    remover = clean_cache("triton", should_stop=lambda freed: not next(countdown))

    assert remover.stopped and remover.removed_entries == steps - 1
    assert not (kernel / "__grp__add.json").exists()
    clean_cache("triton")
    assert not kernel.exists()


@given(trees, st.booleans())
def test_nothing_outside_the_chosen_tree_ever_changes(steps, is_helped):
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        chosen = top / "chosen"
        for each in (chosen, top / "outside"):
            each.mkdir()
        grow(chosen, steps, [top / "outside"])
        before, size = snapshot(top, without=[chosen]), du(top)

        helped = remove_tree(chosen, is_helper=True).freed_bytes if is_helped else 0
        remover = remove_tree(chosen)

        assert snapshot(top) == before
        assert helped + remover.freed_bytes == size - du(top)


def test_no_other_module_deletes():
    deleting = {"unlink", "rmdir", "rmtree", "removedirs", "truncate", "ftruncate"}
    package = Path(jupyter_gpuws.__file__).parent
    users = {
        path.name
        for path in package.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Attribute)
        and (node.attr in deleting or ast.unparse(node) == "os.remove")
    }
    assert users == {"remove.py"}
