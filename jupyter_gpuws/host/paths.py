"""Small facts about paths that every layer needs."""

import os
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """Something that was left out, left alone or failed, and why."""

    path: str
    reason: str


def home_folder() -> str:
    return os.path.realpath(os.path.expanduser("~"))


def is_within(path: str, folder: str) -> bool:
    """By name alone, so both must be normalised. A folder is within itself."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def parts_below(path: str, folder: str) -> tuple[str, ...]:
    return tuple(part for part in path[len(folder) :].split("/") if part)


def reason_of(error: OSError) -> str:
    text = error.strerror or str(error)
    return text[:1].lower() + text[1:]


def outermost(paths: Iterable[str]) -> tuple[str, ...]:
    """Without those that lie inside another of them."""
    kept: list[str] = []
    for path in sorted(paths, key=lambda path: path.split("/")):
        if not (kept and is_within(path, kept[-1])):
            kept.append(path)
    return tuple(kept)
