"""conda and mamba. Only archives and indexes go: environments may link to unpacked packages."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from jupyter_gpuws.cleanup.catalogue.packages import DOWNLOADED_AGAIN
from jupyter_gpuws.cleanup.entry import Entry
from jupyter_gpuws.cleanup.places import (
    Computed,
    Environment,
    Place,
    in_config_home,
    in_data_home,
    listed_in,
    literal,
    paths_of,
    set_in,
    yaml_list,
)
from jupyter_gpuws.cleanup.shapes import (
    THE_REST,
    File,
    Leave,
    Lock,
    Rule,
    Shelf,
    Show,
    has,
    hex_digits,
)
from jupyter_gpuws.host.cursor import Cursor
from jupyter_gpuws.host.files import open_quietly

_USUAL_INSTALLS = (
    *(f"~/{name}" for name in (".conda", ".mamba", "micromamba", "mambaforge")),
    *(f"~/{name}" for name in ("anaconda3", "miniconda", "miniconda3", "miniforge3")),
    *in_data_home("mamba"),
    "$MAMBA_ROOT_PREFIX",
    "$CONDA_ROOT",
    "$CONDA_PREFIX",
)


def _installs(environment: Environment) -> Iterator[str]:
    yield from paths_of(_USUAL_INSTALLS, environment)
    for program in paths_of(["$CONDA_EXE"], environment):
        yield os.path.dirname(os.path.dirname(program))
    for prefix in paths_of(["$CONDA_PREFIX"], environment):
        if "/envs/" in prefix:
            yield prefix.rpartition("/envs/")[0]


def in_installs(*names: str) -> Computed:
    def find(environment: Environment) -> list[str]:
        return [f"{literal(root)}/{name}" for root in _installs(environment) for name in names]

    return Computed(f"{names[0]} of conda's and mamba's installs", find)


_RC_NAMES = (".condarc", "condarc", "condarc.d/*.y*ml", ".mambarc", "mambarc")
_RC_FOLDERS = ("/etc/conda", "/var/lib/conda", *in_config_home("conda"), *in_config_home("mamba"))
SETTINGS: tuple[Place, ...] = (
    "~/.condarc",
    "~/.mambarc",
    "$CONDARC",
    "$MAMBARC",
    in_installs(*_RC_NAMES),
    *(f"{folder}/{name}" for folder in _RC_FOLDERS for name in _RC_NAMES),
)
_PLACES = (
    in_installs("pkgs"),
    listed_in("CONDA_PKGS_DIRS", ","),
    set_in(".condarc", SETTINGS, yaml_list("pkgs_dirs")),
)


def _was_downloaded(cursor: Cursor, name: str) -> bool:
    """An archive that conda neither fetched nor unpacked may be the only copy."""
    stem = name.removesuffix(".conda").removesuffix(".tar.bz2")
    if cursor.has(f"{stem}/info/index.json"):
        return True
    with suppress(OSError):
        status = cursor.lstat("urls.txt")
        return name in _fetched(cursor.descriptor, status.st_dev, status.st_ino, status.st_mtime_ns)
    return False


@lru_cache(1)
def _fetched(folder: int, *identity: int) -> set[str]:
    with open(open_quietly("urls.txt", folder), errors="replace") as urls:
        return {url.strip().rpartition("/")[2] for url in urls if url.startswith("http")}


def _in_conda_cache(cursor: Cursor, name: str) -> bool:
    return cursor.has("../urls.txt") or cursor.has("../urls")


def _by_channel(levels: int, *rules: Rule) -> tuple[Rule, ...]:
    """micromamba 2.9 keeps packages under scheme, host, channel and platform."""
    below = (Shelf(r"[^.].*", _by_channel(levels - 1, *rules)),) if levels else ()
    return (*rules, *below, THE_REST)


def _layout(*rules: Rule) -> tuple[Rule, ...]:
    return (*rules, Shelf("https?|file|oci|s3", _by_channel(6, *rules)), THE_REST)


_PACKAGE = r".+-[^-]+-[^-]+"
_UNPACKED = has("info/index.json", "info/repodata_record.json")
_INDEX = rf"(?P<stem>{hex_digits(8)})1?"

ENTRIES = (
    Entry(
        key="conda",
        tool="conda",
        title="conda's archives and indexes",
        risk="safe",
        note=DOWNLOADED_AGAIN,
        places=_PLACES,
        layout=(
            Shelf(
                "cache",
                (
                    Lock(r".+\.lock"),
                    File(rf"{_INDEX}\.(info|state)\.json", _in_conda_cache),
                    File(rf"{_INDEX}\.(json|solv|q|msgpack\.zst)", _in_conda_cache),
                    THE_REST,
                ),
            ),
            *_layout(
                Lock(r".+\.lock"),
                Leave(_PACKAGE, _UNPACKED),
                File(rf"{_PACKAGE}\.(conda|tar\.bz2)", _was_downloaded),
            ),
        ),
        source="conda 26.7.3, gateways/repodata; micromamba 2.9.0, as it writes them",
    ),
    Entry(
        key="conda-packages",
        tool="conda",
        title="conda's unpacked packages",
        risk="keep",
        group="environment",
        note="Environments share these files, or link to them, and would break without them.",
        places=_PLACES,
        layout=_layout(Show(_PACKAGE, _UNPACKED)),
        source="conda, cli/main_clean.py",
    ),
)
