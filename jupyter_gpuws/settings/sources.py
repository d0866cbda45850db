"""Where settings come from: Jupyter's config folders, and the server that started this process."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from jupyter_gpuws.settings.types import Settings

CONFIG_NAME = "jupyter_gpuws_config"
SECTION = "GPUWorkspace"
INHERITED_VARIABLE = "JUPYTER_GPUWS_INHERITED"

# Its name, and the function that reads it, which may raise anything.
Source = tuple[str, Callable[[], Mapping[str, Any]]]

_INHERITED = (
    *("read_only", "protected_paths", "cache_roots", "disk_limit"),
    *("gpu_hourly_price", "storage_monthly_price", "currency"),
)
_handed_on: set[str] = set()


def standing_sources() -> Iterator[Source]:
    """The weakest first."""
    from jupyter_core.paths import jupyter_config_path

    for folder in reversed(dict.fromkeys(jupyter_config_path())):
        for suffix in (".py", ".json"):
            if os.path.lexists(path := os.path.join(folder, CONFIG_NAME + suffix)):
                yield path, partial(_read_file, folder, suffix)
    text = os.environ.get(INHERITED_VARIABLE)
    if text and text not in _handed_on:
        yield f"the variable {INHERITED_VARIABLE}", lambda: {SECTION: json.loads(text)}


def hand_on(settings: Settings) -> None:
    """Binds the kernels and terminals that this process starts to its protections and prices."""
    values = {name: getattr(settings, name) for name in _INHERITED}
    text = json.dumps({n: value for n, value in values.items() if value != getattr(Settings, n)})
    if os.environ.get(INHERITED_VARIABLE) != text:
        os.environ[INHERITED_VARIABLE] = text
        _handed_on.add(text)


def _read_file(folder: str, suffix: str) -> Mapping[str, Any]:
    if suffix == ".json":  # as bytes, so that a byte order mark or UTF-16 is no obstacle
        with open(os.path.join(folder, CONFIG_NAME + suffix), "rb") as file:
            return {**json.loads(file.read())}
    from traitlets.config.loader import PyFileConfigLoader  # slow to import

    return PyFileConfigLoader(CONFIG_NAME + suffix, path=folder).load_config()
