"""A save that runs out of room must leave the file and its checkpoint as they were."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.services.contents.filecheckpoints import AsyncFileCheckpoints
from jupyter_server.services.contents.fileio import path_to_intermediate

from jupyter_gpuws.server.rescue.failures import not_saved
from jupyter_gpuws.server.rescue.probe import is_out_of_room


def guard_saving(contents: Any) -> None:
    if getattr(contents, "use_atomic_writing", False):
        contents.atomic_writing = partial(_writing, contents.atomic_writing)
    if isinstance(contents.checkpoints, AsyncFileCheckpoints):
        checkpoints: Any = contents.checkpoints
        checkpoints.list_checkpoints = partial(_list_checkpoints, checkpoints.list_checkpoints)
        checkpoints.create_checkpoint = partial(_create_checkpoint, checkpoints.create_checkpoint)
        checkpoints._copy = partial(_copy, checkpoints, checkpoints._copy)


@contextmanager
def _writing(
    write: Callable[..., AbstractContextManager[object]], os_path: str, *args: Any, **kwargs: Any
) -> Iterator[object]:
    """Jupyter copies the file aside and overwrites it, but does not restore it if closing fails.

    The next autosave would then copy the stump over the only good version.
    """
    path = os_path
    if os.path.islink(path):  # one step, as Jupyter does
        path = os.path.join(os.path.dirname(path), os.readlink(path))
    existed, is_copied = os.path.isfile(path), False
    try:
        with write(os_path, *args, **kwargs) as file:
            is_copied = existed
            yield file
    except OSError as error:
        if not is_out_of_room(error):
            raise
        if is_copied:
            with suppress(OSError):  # Jupyter may have put it back already
                os.replace(path_to_intermediate(path), path)  # type: ignore[no-untyped-call]
        raise not_saved() from error


async def _list_checkpoints(list_them: Callable[[str], Any], path: str) -> Any:
    try:
        return await ensure_async(list_them(path))
    except OSError as error:
        if not is_out_of_room(error):
            raise
        return []  # Jupyter could not create the folder that it looks in


async def _create_checkpoint(
    create: Callable[[Any, str], Any], contents_mgr: Any, path: str
) -> Any:
    try:
        return await ensure_async(create(contents_mgr, path))
    except OSError as error:
        if not is_out_of_room(error):
            raise
        raise not_saved(403) from error  # which Lab takes as a read-only disk, and carries on


async def _copy(
    checkpoints: Any, copy: Callable[[str, str], Any], source: str, target: str
) -> None:
    """Jupyter copies straight over the last checkpoint. "Revert" would restore a stump."""
    folder = os.path.dirname(target)
    if not folder.endswith(os.path.normpath(checkpoints.checkpoint_dir)):
        await copy(source, target)  # a restoration: if it fails, the checkpoint is still whole
        return
    with tempfile.TemporaryDirectory(prefix=".gpuws-", dir=folder) as drafts:
        await copy(source, os.path.join(drafts, "draft"))
        os.replace(os.path.join(drafts, "draft"), target)
