"""Makes files, and says exactly what a tree holds."""

import hashlib
import os
import stat
import subprocess
from pathlib import Path

KIB = 1024
MIB = 1024 * KIB


def write(path: Path, content: int | str | bytes = 100) -> Path:
    """A number gives that many bytes that no filesystem can compress."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, int):
        content = hashlib.shake_128(os.fsencode(path.name)).digest(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def du(path) -> int:
    output = subprocess.run(["du", "-sxB1", path], capture_output=True).stdout
    return int(output.split()[0])


def snapshot(root: Path, *, without=()) -> dict[str, object]:
    """Every name below `root`, with its mode and its content or target."""
    found = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if Path(folder, name) not in without]
        for name in folders + files:
            path = Path(folder, name)
            mode = path.lstat().st_mode
            if stat.S_ISLNK(mode):
                content = os.readlink(path)
            else:
                content = hashlib.sha256(path.read_bytes()).digest() if stat.S_ISREG(mode) else None
            if path not in without:
                found[str(path.relative_to(root))] = (mode, content)
    return found


def nest(top: Path, levels: int, file_bytes: int = 10) -> None:
    """A chain of folders too long for any path, with a file and a side folder at each level."""
    top.mkdir(parents=True, exist_ok=True)
    folder = os.open(top, os.O_RDONLY)
    for _ in range(levels):
        for name in ("deeper", "aside"):
            os.mkdir(name, dir_fd=folder)
        file = os.open("file", os.O_WRONLY | os.O_CREAT, dir_fd=folder)
        os.write(file, b"x" * file_bytes)
        os.close(file)
        folder, parent = os.open("deeper", os.O_RDONLY, dir_fd=folder), folder
        os.close(parent)
    os.close(folder)
