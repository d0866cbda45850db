"""One row of the catalogue, and the places that it names."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from string import Template

from jupyter_gpuws.cleanup.shapes import Rule
from jupyter_gpuws.cleanup.types import Risk

Environment = Mapping[str, str]
# A path such as "$XDG_CACHE_HOME/pip", or a function that reads paths from a tool's own settings.
Place = str | Callable[[Environment], Iterable[str]]


@dataclass(frozen=True, kw_only=True)
class Entry:
    """All `places` are looked at, since an old cache may lie where the default was."""

    key: str
    tool: str
    title: str
    risk: Risk
    note: str
    places: tuple[Place, ...]
    layout: tuple[Rule, ...] = ()
    source: str

    def paths(self, environment: Environment) -> Iterator[str]:
        for place in self.places:
            for text in [place] if isinstance(place, str) else place(environment):
                if path := expand(text, environment):
                    yield path


def in_cache_home(name: str) -> tuple[str, str]:
    return f"$XDG_CACHE_HOME/{name}", f"~/.cache/{name}"


def in_data_home(name: str) -> tuple[str, str]:
    return f"$XDG_DATA_HOME/{name}", f"~/.local/share/{name}"


def expand(text: str, environment: Environment) -> str | None:
    """`None` if a variable is unset, or the path is relative to a folder that we cannot know."""
    try:
        path = Template(text).substitute({name: v for name, v in environment.items() if v})
    except (KeyError, ValueError):
        return None
    if path == "~" or path.startswith("~/"):
        path = (environment.get("HOME") or os.path.expanduser("~")) + path[1:]
    return path if path.startswith("/") and "\0" not in path else None
