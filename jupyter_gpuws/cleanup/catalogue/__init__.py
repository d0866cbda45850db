"""Everything that cleanup knows. To add a cache, add one `Entry` to one of these modules."""

import re

from jupyter_gpuws.cleanup.catalogue import (
    compilers,
    conda,
    experiments,
    extra,
    huggingface,
    models,
    packages,
    personal,
    platforms,
    uv,
)
from jupyter_gpuws.cleanup.entry import Entry
from jupyter_gpuws.settings import Settings

_MODULES = (packages, uv, conda, compilers, huggingface, models, experiments, platforms)
BUILT_IN = (*personal.ENTRIES, *(entry for module in _MODULES for entry in module.ENTRIES))


def catalogue(settings: Settings) -> tuple[Entry, ...]:
    return (*BUILT_IN, *map(extra.entry_for, settings.extra_caches))


def is_of(entry: Entry, item_id: str) -> bool:
    return re.match(rf"{entry.key}-[0-9a-f]{{8}}(-|$)", item_id) is not None
