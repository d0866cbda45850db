"""Random trees with links, for property tests."""

import os
from contextlib import suppress
from pathlib import Path

from hypothesis import strategies as st

from tests.files import write

_NAMES = ["a", "b", ".hidden", "with space", "é", os.fsdecode(b"\xff"), "new\nline", "-rf"]
_KINDS = ["folder", "folder", "file", "file", "sparse", "hard link", "symlink"]
_PICK = st.integers(0, 50)

trees = st.lists(
    st.tuples(st.sampled_from(_KINDS), _PICK, st.sampled_from(_NAMES), _PICK),
    min_size=10,
    max_size=60,
)


def grow(top: Path, steps, folders=()) -> list[Path]:
    """Adds entries to `top` and `folders`, with links between any of them. Returns all folders."""
    folders, files = [top, *folders], []
    for kind, where, name, other in steps:
        path = folders[where % len(folders)] / name
        if os.path.lexists(path):
            continue
        if kind == "folder":
            path.mkdir()
            folders.append(path)
        elif kind == "file":
            files.append(write(path, other * 700))
        elif kind == "sparse":
            os.truncate(write(path, 10), other * 100_000)
        elif kind == "symlink":
            path.symlink_to((folders + files)[other % len(folders + files)])
        else:
            with suppress(ZeroDivisionError):
                os.link(files[other % len(files)], path)
    return folders
