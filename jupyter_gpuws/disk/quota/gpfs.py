"""What `mmlsquota` prints, with -Y and without. Some sites' own `quota` prints the same table."""

import re
from urllib.parse import unquote

from jupyter_gpuws.disk.quota.figures import KIB, amount, grace_end
from jupyter_gpuws.disk.quota.types import Allowance, Quota, Scope, Unreadable

_HEADER = re.compile(
    r"^(Filesystem|Name)( +Fileset)?( +type)? +(blocks|[KMGT]B) +quota +limit +in_doubt +grace *\|"
    r" *files +quota +limit +in_doubt +grace.*$",
    re.MULTILINE,
)
_GRACE = r"\d+ [a-z]+|\S+"
_HALF = rf"(\S+) +(\S+) +(\S+) +(\S+) +({_GRACE})"
_UNITS = {"blocks": KIB, "KB": KIB, "MB": KIB**2, "GB": KIB**3, "TB": KIB**4}
_SCOPES: dict[str, Scope] = {"USR": "user", "GRP": "group", "FILESET": "project"}
_COLUMNS = ("Usage", "Quota", "Limit", "InDoubt", "Grace")


def parse_gpfs(text: str, now: float) -> list[Quota]:
    return _from_fields(text, now) if ":HEADER:" in text else _from_table(text, now)


def _from_fields(text: str, now: float) -> list[Quota]:
    """By the header's names, because releases add fields in the middle."""
    header: list[str] = []
    quotas = []
    for line in text.splitlines():
        fields = line.split(":")
        if fields[2:3] == ["HEADER"]:
            header = fields
        elif header and fields[0] == header[0]:
            row = dict(zip(header, map(unquote, fields), strict=False))
            try:
                space, files = (
                    [row[kind + each] for each in _COLUMNS] for kind in ("block", "files")
                )
                name = row.get("filesetname") or row["filesystemName"]
                quotas.append(_quota(name, row["quotaType"], space, files, KIB, now))
            except KeyError as missing:
                raise Unreadable(f"its answer has no {missing}") from None
    return quotas


def _from_table(text: str, now: float) -> list[Quota]:
    header = _HEADER.search(text)
    if not header:
        raise Unreadable("its table is not one that we know")
    labels = 1 + bool(header[2]) + bool(header[3])
    quotas = []
    for line in text[header.end() :].splitlines():
        words = line.split(None, labels)
        if not words or " no limits" in line:
            continue
        halves = re.match(rf"{_HALF} *\| *{_HALF}", words[-1])
        if not halves or len(words) <= labels:
            raise Unreadable("a row of its table is incomplete")
        name, kind = words[bool(header[2])], words[labels - 1] if header[3] else "USR"
        figures = list(halves.groups())
        quotas.append(_quota(name, kind, figures[:5], figures[5:], _UNITS[header[4]], now))
    return quotas


def _quota(
    name: str, kind: str, space: list[str], files: list[str], unit: int, now: float
) -> Quota:
    def allowance(words: list[str], unit: int, step: int) -> Allowance:
        used, soft, hard, in_doubt = (amount(word, unit, step) for word in words[:4])
        grace = grace_end(words[4], now, none_is_expired=False)
        return Allowance(used, soft or None, hard or None, grace, in_doubt)

    scope = _SCOPES.get(kind, "user")
    return Quota(name, allowance(space, unit, 1024), allowance(files, 1, 1000), scope)
