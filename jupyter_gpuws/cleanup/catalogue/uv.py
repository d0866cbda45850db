"""uv's cache goes whole or not at all: with one file missing, uv installs a broken package."""

import os
import time

from jupyter_gpuws.cleanup.catalogue.packages import DOWNLOADED_AGAIN
from jupyter_gpuws.cleanup.entry import Entry
from jupyter_gpuws.cleanup.guard import Fence
from jupyter_gpuws.cleanup.link_search import find_kernel_in, find_link_into
from jupyter_gpuws.cleanup.places import (
    in_cache_home,
    in_config_home,
    in_data_home,
    listed_in,
    set_in,
    toml_key,
)
from jupyter_gpuws.cleanup.plan import Plan
from jupyter_gpuws.cleanup.shapes import File, Folder, Leave, Link, Lock, Rule, Tree, hex_digits
from jupyter_gpuws.cleanup.site import Site
from jupyter_gpuws.host.cursor import Cursor

_PREVIEW_SEARCH_SECONDS = 2.0
_SETTINGS = (
    "$UV_CONFIG_FILE",
    *in_config_home("uv/uv.toml"),
    listed_in("XDG_CONFIG_DIRS", ":", "/uv/uv.toml"),
    "/etc/xdg/uv/uv.toml",
    "/etc/uv/uv.toml",
    "$PWD/uv.toml",
    "$PWD/pyproject.toml",
)
_LINK_MODES = set_in(
    "",
    _SETTINGS,
    toml_key("link-mode", "pip.link-mode", "tool.uv.link-mode", "tool.uv.pip.link-mode"),
)

_KEY = hex_digits(16)
_TEMPORARY = r"\.tmp[A-Za-z0-9]{6}"
_SOURCES = "pypi|index|url|path|editable|git"
# With centralized-project-envs, a project's own environment lives here, named for its Python.
_SCRIPT_ENVIRONMENT = rf"(?!(.+-)?[a-z]+\d+\.\d+[\w.]*-{_KEY}$)(.+-)?{_KEY}"


def _bucket(names: str, *members: Rule) -> Folder:
    return Folder(rf"({names})-v\d+", (*members, Tree(_TEMPORARY)), rename_first=True)


def _is_unpacked(cursor: Cursor, name: str) -> bool:
    """A wheel or a throwaway environment. The name alone could be anyone's."""
    with cursor.inside([name]):
        return any(each.endswith(".dist-info") or each == "pyvenv.cfg" for each in cursor.names())


def _unless_linked_to(site: Site, fence: Fence, plan: Plan) -> Plan:
    surroundings = site.surroundings
    if not plan.item.cleanable:
        return plan
    for variables in surroundings.environments:
        if "symlink" in (variables.get("UV_LINK_MODE"), *_LINK_MODES.find(variables)):
            return plan.blocked_by("uv's link mode is symlink, so environments need these files")
    if kernel := find_kernel_in(site.path, surroundings):
        return plan.blocked_by(f"the Jupyter kernel {kernel} is installed in it, and would break")
    # A flag leaves no trace, so every link is looked at. A preview need not wait for them all.
    give_up_at = None if surroundings.deleting else time.monotonic() + _PREVIEW_SEARCH_SECONDS
    if link := find_link_into(site.path, surroundings, give_up_at):
        return plan.blocked_by(f"{os.path.dirname(link)} links into it, and would break")
    return plan


ENTRIES = (
    Entry(
        key="uv",
        tool="uv",
        title="uv's downloads",
        risk="safe",
        note=DOWNLOADED_AGAIN,
        places=(
            *in_cache_home("uv"),
            "$UV_CACHE_DIR",
            set_in("uv.toml", _SETTINGS, toml_key("cache-dir", "tool.uv.cache-dir")),
            *in_cache_home("rattler/cache/uv-cache"),
        ),
        whole=True,
        # What points into the archive goes before it.
        layout=(
            Lock(r"\.lock"),
            Leave(rf"\.gitignore|CACHEDIR\.TAG|{_TEMPORARY}"),
            _bucket("environments", Tree(_SCRIPT_ENVIRONMENT), Link(_KEY), File(r".+\.lock")),
            _bucket("builds"),
            _bucket("wheels|sdists|built-wheels", Tree(_SOURCES), File(r"\.git|\.gitignore")),
            _bucket("archive", Tree(r"[\w-]{16}|[\w-]{21}|[0-9a-z]{24}", _is_unpacked)),
            _bucket("files", Folder(hex_digits(2), (File(hex_digits(64)),))),
            _bucket("simple|flat-index", Tree(f"{_SOURCES}|html|{_KEY}")),
            _bucket("interpreter", Tree(_KEY), File(rf"{_KEY}\.msgpack")),
            _bucket("git", Tree("db|checkouts|locks")),
            Leave(r"(binaries|osv|python)-v\d+"),  # small, and nothing above points into them
        ),
        refine=_unless_linked_to,
        source="uv 0.13.15, the uv-cache and uv-settings crates",
    ),
    Entry(
        key="uv-pythons",
        tool="uv",
        title="uv's Pythons and tools",
        risk="keep",
        group="environment",
        note="Environments need them. See: uv python uninstall, uv tool uninstall",
        places=(
            *in_data_home("uv/python"),
            *in_data_home("uv/tools"),
            "$UV_PYTHON_INSTALL_DIR",
            "$UV_TOOL_DIR",
        ),
        source="uv, docs/reference/storage.md",
    ),
)
