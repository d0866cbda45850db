"""Everything that cleanup knows. To add a cache, add one `Entry` to one of these modules."""

import re

from jupyter_gpuws.cleanup.catalogue import compilers, packages
from jupyter_gpuws.cleanup.entry import Entry, in_data_home

TRASH = Entry(
    key="trash",
    tool="Trash",
    title="Trash",
    risk="irreversible",
    note="Files that you deleted in Jupyter. They take space until the Trash is emptied.",
    places=in_data_home("Trash"),
    source="Send2Trash 2.2.0, plat_other.py",
)

CATALOGUE = (TRASH, *packages.ENTRIES, *compilers.ENTRIES)


def entry_of(item_id: str) -> Entry | None:
    return next((e for e in CATALOGUE if re.match(rf"{e.key}-[0-9a-f]{{8}}(-|$)", item_id)), None)
