"""What `beegfs-ctl --getquota` prints. Its files are chunks: a striped file has several."""

import re

from jupyter_gpuws.disk.quota.figures import amount
from jupyter_gpuws.disk.quota.types import Allowance, Quota, Unreadable

_ROW = re.compile(r"([^|]*)\| *\d+ *\|\|([^|]+)\|([^|]+)\|\|([^|]+)\|([^|]+)")


def parse_beegfs(text: str, *, copies: int = 1) -> list[Quota]:
    """Mirrored storage counts each of its `copies`, in usage and in the limit."""

    def figure(cell: str) -> int | None:
        word = re.sub(r" (?:Bytes?|([KMGTPE])iB)$", r"\1", cell.strip())
        return None if word == "unlimited" else amount(word, step=1024) // copies

    rows = [row for row in map(_ROW.fullmatch, text.splitlines()) if row]
    if not rows:
        raise Unreadable("its table is not one that we know")
    return [
        Quota(
            row[1].strip(),
            Allowance(figure(row[2]), hard=figure(row[3])),
            Allowance(figure(row[4]), hard=figure(row[5])),
        )
        for row in rows
    ]
