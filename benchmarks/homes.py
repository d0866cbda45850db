"""Seeded trees shaped like the home of someone who trains models.

They take minutes to make, so they stay in the folder that GPUWS_BENCHMARK_TREES names, if any.
"""

import os
import random
import shutil
from collections.abc import Callable
from pathlib import Path

# Read on import, before the fence clears the environment.
_KEPT_IN = os.environ.get("GPUWS_BENCHMARK_TREES")
FLAT_FOLDER, FLAT_FILES = "images", 100_000


def home(scratch: Path, times: int = 1) -> Path:
    """About 372,000 entries, `times` over: 28,000 folders and 168,000 names of hard links."""

    def plant(top: Path) -> None:
        for number in range(times):
            _plant(top / f"part-{number}", random.Random(number), 1)

    return _once(scratch, f"home-{times}", plant)


def small_home(scratch: Path) -> Path:
    """A fiftieth of that, for filesystems on which every call is slow."""
    return _once(scratch, "small", lambda top: _plant(top, random.Random(0), 1 / 50))


def _once(scratch: Path, name: str, plant: Callable[[Path], None]) -> Path:
    top = Path(_KEPT_IN or scratch).resolve() / name
    if not top.exists():
        unfinished = top.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        plant(unfinished)
        unfinished.rename(top)
        os.sync()
    return top


def _plant(top: Path, chance: random.Random, scale: float) -> None:
    # A package cache, and two environments that are hard links into it.
    places = [f"{top}/{name}" for name in (".conda/pkgs", ".conda/envs/train", ".conda/envs/old")]
    folders = _folders(chance, int(6_500 * scale))
    for place in places:
        for folder in folders:
            os.makedirs(place + folder)
    for number in range(int(55_950 * scale)):
        name = f"{chance.choice(folders)}/module_{number}.py"
        _file(places[0] + name, chance)
        for place in places[1:]:
            os.link(places[0] + name, place + name)

    folders = _folders(chance, int(8_650 * scale))
    for folder in folders:
        os.makedirs(f"{top}/projects{folder}")
    for number in range(int(76_270 * scale)):
        _file(f"{top}/projects{chance.choice(folders)}/result-{number}.json", chance)

    os.makedirs(top / FLAT_FOLDER)
    for _ in range(int(FLAT_FILES * scale)):
        _file(f"{top}/{FLAT_FOLDER}/{chance.getrandbits(64):016x}.jpg", chance)


def _folders(chance: random.Random, count: int) -> list[str]:
    """Each hangs below any earlier one, which gives a few wide folders and a depth of about 8."""
    folders = [""]
    for number in range(1, count):
        folders.append(f"{chance.choice(folders)}/package_{number}")
    return folders


def _file(path: str, chance: random.Random) -> None:
    """Most are empty: a scan reads no contents, and the trees must fit on any disk."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o644)
    if chance.random() < 0.02:
        os.posix_fallocate(descriptor, 0, min(int(4096 * chance.paretovariate(0.9)), 2**24))
    os.close(descriptor)
