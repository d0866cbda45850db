"""Reads `c.GPUWorkspace.*` in the same way for the server, the command and the magics."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from jupyter_gpuws.errors import BadSettings

if TYPE_CHECKING:
    from traitlets.config import Config

CONFIG_NAME = "jupyter_gpuws_config"
SECTION = "GPUWorkspace"
INHERITED_VARIABLE = "JUPYTER_GPUWS_INHERITED"

_handed_on: set[str] = set()


@dataclass(frozen=True)
class ExtraCache:
    """`units` are shell patterns below `path`. One that ends in a slash takes whole folders."""

    title: str
    path: str
    risk: Literal["safe", "redownload", "irreversible", "keep"] = "keep"
    units: tuple[str, ...] = ()
    note: str = ""


@dataclass(frozen=True)
class Settings:
    """Paths are absolute. `None` means the default, which is not the same as an empty list."""

    roots: tuple[str, ...] | None = None
    cache_roots: tuple[str, ...] | None = None
    read_only: bool = False
    protected_paths: tuple[str, ...] = ()
    extra_caches: tuple[ExtraCache, ...] = ()
    rescue: bool = True
    scan_threads: int | None = None
    disk_limit: int | None = None


def load_settings(*overrides: Config) -> Settings:
    """Later sources win, except that none can lift `read_only` or drop a protected path."""
    sources = [*_config_files(), *_inherited()]
    sources += [("the server's options", config) for config in overrides]
    merged: dict[str, Any] = {}
    for origin, config in sources:
        for name, value in _validate(origin, config).items():
            if name == "read_only":
                value = value or merged.get(name, False)
            elif name in ("protected_paths", "extra_caches"):
                value = tuple(dict.fromkeys((*merged.get(name, ()), *value)))
            merged[name] = value
    return Settings(**merged)


def hand_on(settings: Settings) -> None:
    """Binds the kernels and terminals that this process starts to its protections."""
    values: dict[str, object] = {
        "read_only": settings.read_only,
        "protected_paths": settings.protected_paths,
    }
    if settings.cache_roots is not None:
        values["cache_roots"] = settings.cache_roots
    if settings.disk_limit is not None:
        values["disk_limit"] = settings.disk_limit
    text = json.dumps(values)
    if os.environ.get(INHERITED_VARIABLE) != text:
        os.environ[INHERITED_VARIABLE] = text
        _handed_on.add(text)


def _traits() -> Any:
    # Declared here because child processes unpickle Settings and should not pay for traitlets.
    from traitlets import Any as Anything
    from traitlets import Bool, Dict, Int, List, Unicode
    from traitlets.config import Configurable

    class Paths(List):  # type: ignore[type-arg]
        def from_string(self, s: str) -> Any:
            # List reads a flag that is given once, with a bare path, as None: the default.
            return self.from_string_list([s])

    class GPUWorkspace(Configurable):
        roots = Paths(Unicode(), default_value=None, allow_none=True, config=True)
        cache_roots = Paths(Unicode(), default_value=None, allow_none=True, config=True)
        read_only = Bool(False, config=True)
        protected_paths = List(Unicode(), config=True)
        extra_caches = List(Dict(), config=True)
        rescue = Bool(True, config=True)
        disk_limit = Anything(None, allow_none=True, config=True)
        scan_threads = Int(None, allow_none=True, min=1, max=256, config=True)

    return GPUWorkspace


def _config_files() -> Iterator[tuple[str, Config]]:
    from jupyter_core.paths import jupyter_config_path
    from traitlets.config.loader import JSONFileConfigLoader, PyFileConfigLoader

    for folder in reversed(jupyter_config_path()):
        for suffix, loader in ((".py", PyFileConfigLoader), (".json", JSONFileConfigLoader)):
            path = os.path.join(folder, CONFIG_NAME + suffix)
            if not os.path.lexists(path):
                continue
            try:
                config = loader(CONFIG_NAME + suffix, path=folder).load_config()
            except Exception as error:
                raise BadSettings(f"Cannot read the settings in {path}: {error}") from error
            yield path, config


def _inherited() -> Iterator[tuple[str, Config]]:
    from traitlets.config import Config

    text = os.environ.get(INHERITED_VARIABLE)
    if not text or text in _handed_on:
        return
    try:
        config = Config({SECTION: dict(json.loads(text))})
    except (TypeError, ValueError) as error:
        raise BadSettings(f"Cannot read the variable {INHERITED_VARIABLE}: {error}") from error
    yield INHERITED_VARIABLE, config


def _validate(origin: str, config: Config) -> dict[str, Any]:
    """The settings that one source gives, and only those."""
    from logging import getLogger

    from traitlets.config import Config

    traits = _traits()
    known = traits.class_trait_names(config=True)
    for key in config:
        if key != SECTION and (key in known or _nearest(key, [SECTION.lower()], 0.75)):
            raise BadSettings(f"In {origin}, {key!r} has no effect: settings go under {SECTION}.")
    section = config.get(SECTION, {})
    if not isinstance(section, dict):
        raise BadSettings(f"In {origin}, {SECTION} must hold names and values.")
    for name in section.keys() - set(known):
        # A misspelt protection would lose files; any other name may be a newer release's.
        if near := _nearest(name, known, 0.6):
            raise BadSettings(f"Unknown setting {name!r} in {origin}. Did you mean {near!r}?")
        getLogger("jupyter_gpuws").warning("Ignoring the unknown setting %r in %s", name, origin)
    given = {name: section[name] for name in known if name in section}
    try:
        parsed = traits(config=Config({SECTION: given}))
        return {name: _freeze(name, getattr(parsed, name)) for name in given}
    except Exception as error:
        raise BadSettings(f"Bad setting in {origin}: {error}") from error


def _nearest(name: str, known: list[str], likeness: float) -> str | None:
    import difflib

    return next(iter(difflib.get_close_matches(name.lower(), known, 1, likeness)), None)


def _extra_cache(fields: dict[str, Any]) -> ExtraCache:
    def require(holds: object, what: str) -> None:
        if not holds:
            raise ValueError(f"an entry of extra_caches {what}: {fields!r}")

    known = ExtraCache.__dataclass_fields__.keys()
    require(fields.keys() <= known, f"may have only {', '.join(known)}")
    require(fields.get("title") and fields.get("path"), "needs a title and a path")
    extra = ExtraCache(**fields)
    require(isinstance(extra.units, list | tuple), "needs a list for units")
    texts = (extra.title, extra.path, extra.note, *extra.units)
    require(all(isinstance(text, str) for text in texts), "holds something that is not text")
    risks = ("safe", "redownload", "irreversible", "keep")
    require(extra.risk in risks, f"needs one of the risks {', '.join(risks)}")
    require(extra.units or extra.risk == "keep", "needs units, the patterns of what may be deleted")
    for unit in extra.units:
        names = unit.removesuffix("/").split("/")
        require(not {"", ".", "..", "**"} & set(names), "needs units below its path, without **")
        require(unit.strip("*?/"), "needs units that say more than 'everything'")
    [path] = _absolute("extra_caches", [extra.path])
    return replace(extra, path=path, units=tuple(extra.units))


def _freeze(name: str, value: Any) -> Any:
    if name == "disk_limit" and value is not None:
        from jupyter_gpuws.sizes import parse_size

        try:
            return parse_size(value)
        except ValueError as error:
            raise ValueError(f"for {name}, {error}") from None
    if name == "extra_caches":
        return tuple(map(_extra_cache, value))
    return tuple(_absolute(name, value)) if isinstance(value, list) else value


def _absolute(name: str, paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        expanded = os.path.expanduser(os.path.expandvars(path))
        if not os.path.isabs(expanded) or "\0" in expanded:
            raise ValueError(f"{name} needs absolute paths (or ~/...), not {path!r}")
        if "$" in expanded and not os.path.lexists(expanded):
            raise ValueError(f"{name} names a variable that is not set, in {path!r}")
        if set("*?[") & set(expanded) and not os.path.lexists(expanded):
            raise ValueError(f"{name} takes paths, not patterns such as {path!r}")
        yield os.path.normpath(expanded)
