"""One row of the catalogue."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jupyter_gpuws.cleanup.places import Environment, Place, paths_of
from jupyter_gpuws.cleanup.shapes import Rule
from jupyter_gpuws.cleanup.types import Group, Risk

if TYPE_CHECKING:
    from jupyter_gpuws.cleanup.guard import Fence
    from jupyter_gpuws.cleanup.plan import Plan
    from jupyter_gpuws.cleanup.site import Site


@dataclass(frozen=True, kw_only=True)
class Entry:
    key: str
    tool: str
    title: str
    risk: Risk
    note: str
    source: str
    group: Group = "cache"

    # Where it lies. All `places` are looked at, since an old cache may lie where the default was.
    places: tuple[Place, ...] = ()
    # Or anywhere in the roots: beside a name like `sought`, or in a folder that holds a `marker`.
    sought: str | None = None
    marker: str | None = None
    # A folder in the roots that holds such a name is one more of its places.
    site_marker: str | None = None

    # What it is made of. Without a layout the place is only measured.
    layout: tuple[Rule, ...] = ()
    # Makes each unit an item of its own, with a title made from its path below the place.
    name_each: Callable[[str], str] | None = None
    # The units depend on each other: they go in order, and if one must stay they all do.
    whole: bool = False
    # A last word on each plan, for what shapes cannot say.
    refine: Callable[[Site, Fence, Plan], Plan] | None = None

    def paths(self, environment: Environment) -> Iterator[str]:
        return paths_of(self.places, environment)
