"""Reads `c.GPUWorkspace.*` in the same way for the server, the command and the magics.

A mistake never raises. It is told in `problems`, and turns off whatever it was meant to restrain.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from jupyter_gpuws.settings.sources import (
    SECTION,
    Source,
    disabled_files,
    hand_on,
    standing_sources,
)
from jupyter_gpuws.settings.types import ExtraCache, Settings
from jupyter_gpuws.settings.values import READERS

__all__ = ["ExtraCache", "Settings", "hand_on", "load_settings"]

_ANY = "any"
_RESTRAIN_DELETING = (_ANY, "read_only", "protected_paths", "roots", "cache_roots")
_RESTRAIN_IDLE_ACTION = (_ANY, "idle_minutes", "idle_warning_minutes", "idle_action")


class _Mistake(NamedTuple):
    setting: str | None  # the one that was meant, as far as can be told
    message: str


def load_settings(*overrides: Mapping[str, Any]) -> Settings:
    """Later sources win, except that none can lift `read_only` or drop a protected path."""
    merged: dict[str, Any] = {}
    mistakes = [
        _Mistake(None, f"{path} is ignored: this Hub has turned users' own settings off.")
        for path in disabled_files()
    ]
    options = [("the server's options", config.copy) for config in map(dict, overrides)]
    for source in (*standing_sources(), *options):
        for name, value in _read(source, mistakes):
            if name == "read_only":
                value = value or merged.get(name, False)
            elif name in ("protected_paths", "extra_caches"):
                value = tuple(dict.fromkeys((*merged.get(name, ()), *value)))
            merged[name] = value
    for setting, message in mistakes:
        if setting in _RESTRAIN_DELETING:
            merged |= {"read_only": True, "locked_by": message}
        if setting in _RESTRAIN_IDLE_ACTION:
            merged["idle_action"] = None
        if setting in ("trash_expiry_days", "clean_above_percent"):
            merged[setting] = None
        if setting == "roots":
            merged[setting] = ()
    return Settings(**merged, problems=tuple(mistake.message for mistake in mistakes))


def _read(source: Source, mistakes: list[_Mistake]) -> Iterator[tuple[str, Any]]:
    origin, load = source
    try:
        config = load()
        section = {**config.get(SECTION, {})}
    except (Exception, SystemExit) as error:
        mistakes.append(_Mistake(_ANY, f"Cannot read the settings in {origin}: {error}."))
        return
    for key in config.keys() - {SECTION}:
        if key in READERS or _nearest(key, [SECTION.lower()], 0.75):
            message = f"In {origin}, {key!r} has no effect: settings go under {SECTION}."
            mistakes.append(_Mistake(_ANY, message))
    for name, value in section.items():
        if name not in READERS:  # unless it is misspelt, it may be a newer release's
            near = _nearest(name, list(READERS), 0.6)
            advice = f"Did you mean {near!r}?" if near else "It is ignored."
            mistakes.append(_Mistake(near, f"Unknown setting {name!r} in {origin}. {advice}"))
            continue
        try:
            yield name, READERS[name](value)
        except (ValueError, TypeError) as error:
            mistakes.append(_Mistake(name, f"Bad {name} in {origin}: {error}."))


def _nearest(name: str, known: list[str], likeness: float) -> str | None:
    import difflib

    return next(iter(difflib.get_close_matches(name.lower(), known, 1, likeness)), None)
