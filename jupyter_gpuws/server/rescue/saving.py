"""A save that runs out of room must leave the file and its checkpoint as they were."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.services.contents.filecheckpoints import AsyncFileCheckpoints
from jupyter_server.services.contents.fileio import path_to_intermediate

from jupyter_gpuws.server.rescue.failures import not_saved
from jupyter_gpuws.server.rescue.probe import NEEDED_BYTES, is_out_of_room, probe


def guard_saving(contents: Any) -> None:
    if getattr(contents, "use_atomic_writing", False):
        contents.atomic_writing = partial(_writing, contents.atomic_writing)
    if isinstance(contents.checkpoints, AsyncFileCheckpoints):
        checkpoints: Any = contents.checkpoints
        checkpoints.list_checkpoints = partial(_list_checkpoints, checkpoints.list_checkpoints)
        checkpoints.create_checkpoint = partial(_create_checkpoint, checkpoints.create_checkpoint)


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
    """Lab makes one as it opens a file. An empty one would wipe that file on "Revert"."""
    source = contents_mgr._get_os_path(path)
    if os.path.isfile(source) and probe(source, min(os.path.getsize(source), NEEDED_BYTES), 2):
        raise not_saved(403)  # which Lab takes as a read-only disk, and carries on
    return await ensure_async(create(contents_mgr, path))
