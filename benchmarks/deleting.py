"""Emptying a Trash of 100,000 files, as a whole command, against `rm -rf`."""

import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.comparison import Comparison
from tests.planting import trash

_ROUNDS = 3
_FILES = 100_000
_FOLDERS = 100


def against_rm(scratch: Path) -> Iterator[Comparison]:
    data = scratch / "home/data"
    commands = {"rm": ["rm", "-rf", data], "ours": ["gpuws", "trash", "empty", "--yes"]}
    # Freeing blocks waits for the disk, for both alike. Empty files show our own cost.
    for size in (0, 2000):
        times = {name: [] for name in commands}
        for round_ in range(_ROUNDS):
            for name in sorted(commands, reverse=round_ % 2 == 1):
                _fill(data, size)
                if name == "ours":
                    trash(data)
                os.sync()
                started = time.perf_counter()
                subprocess.run(commands[name], check=True, capture_output=True)
                times[name].append(time.perf_counter() - started)
                assert not data.exists() and not list(
                    scratch.glob("home/.local/share/Trash/files/*")
                )
        medians = (statistics.median(times[name]) for name in commands)
        title = f"Deleting {_FILES:,} files of {size} bytes, against rm -rf"
        yield Comparison(title, *medians, most_ratio=1.3)


def _fill(top: Path, size: int) -> None:
    for folder in range(_FOLDERS):
        (top / str(folder)).mkdir(parents=True)
    for number in range(_FILES):
        with open(f"{top}/{number % _FOLDERS}/{number}.jpg", "wb", buffering=0) as file:
            file.write(b"x" * size)
