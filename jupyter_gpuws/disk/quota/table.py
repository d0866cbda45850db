"""The table that `quota` and `lfs quota` share. Its rows wrap anywhere, and grace may be blank."""

import re
from collections.abc import Iterator

from jupyter_gpuws.disk.quota.figures import FIGURE, KIB, amount, grace_end
from jupyter_gpuws.disk.quota.types import Allowance, Quota, Unreadable

_HEADER = re.compile(
    r"^[ \t]*Filesystem +(blocks|space|kbytes|used) +b?quota +b?limit +b?grace"
    r" +files +i?quota +i?limit +i?grace *$",
    re.MULTILINE,
)
_REMARK = re.compile(r"^([ugp]id \d|Some errors|Total alloc|Disk quotas)", re.MULTILINE)
_VALUE = re.compile(rf"{FIGURE.pattern}|-|none|expired|\d+days?|\d+:\d\d|(\d+[wdhms])+", re.I)


def is_table(text: str) -> bool:
    return bool(_HEADER.search(text))


def parse_table(text: str, now: float) -> list[Quota]:
    header = _HEADER.search(text)
    if not header:
        raise Unreadable("its table is not one that we know")
    body = _REMARK.split(text[header.end() :], maxsplit=1)[0]
    # With -v, Lustre adds a row for each of its servers.
    rows = [(name, values) for name, values in _rows(body.split()) if not name.endswith("_UUID")]
    return [_quota(name, values, now) for name, values in rows]


def _rows(words: list[str]) -> Iterator[tuple[str, list[str]]]:
    name: list[str] = []
    values: list[str] = []
    for word in words:
        if name and _VALUE.fullmatch(word):
            values.append(word)
            continue
        if values:
            yield " ".join(name), values
            name, values = [], []
        name.append(word)
    if name:
        yield " ".join(name), values


def _quota(name: str, values: list[str], now: float) -> Quota:
    if len(values) not in (6, 7, 8):
        raise Unreadable("a row of its table is incomplete")
    if len(values) < 8 and FIGURE.fullmatch(values[3]):
        values = [*values[:3], "", *values[3:]]
    if len(values) < 7 or not all(map(FIGURE.fullmatch, values[4:7])):
        raise Unreadable("a row of its table is incomplete")

    def allowance(words: list[str], unit: int, step: int) -> Allowance:
        used, soft, hard = (amount(word, unit, step) for word in words[:3])
        grace = grace_end("".join(words[3:]), now, none_is_expired=True)
        return Allowance(used, soft or None, hard or None, grace)

    space, files = allowance(values[:4], KIB, 1024), allowance(values[4:], 1, 1000)
    return Quota(name, space, files, is_inexact=any("[" in word for word in values))
