"""The figures and grace periods in the tables of quota tools."""

import re
from decimal import Decimal

from jupyter_gpuws.disk.quota.types import EXPIRED, Unreadable

KIB = 1024

# A star marks a figure that is over its limit, and brackets one that may be too low.
FIGURE = re.compile(r"\[?(\d[\d,]{0,30}(?:\.\d{1,20})?)([kmgtpe]?)\*?\]?\*?", re.IGNORECASE)

_PERIOD = re.compile(r"(\d{1,9}) ?(w|d|h|m|s)(?:eeks?|ays?|ours?|inutes?|econds?)?")
_SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}


def amount(word: str, unit: int = 1, step: int = 1000) -> int:
    """`unit` is that of a bare number. Suffixes go by `step`: 1024 for space, 1000 for files."""
    found = FIGURE.fullmatch(word)
    if not found:
        raise Unreadable(f"{word[:40]!r} is not a figure")
    scale = step ** ("kmgtpe".index(found[2].lower()) + 1) if found[2] else unit
    return round(Decimal(found[1].replace(",", "")) * scale)


def grace_end(word: str, now: float, *, none_is_expired: bool) -> float | None:
    if word == "expired" or (word == "none" and none_is_expired):
        return EXPIRED
    if word in ("", "-", "0", "none"):
        return None
    if re.fullmatch(r"[0-9]{9,11}", word):
        return float(word)
    if clock := re.fullmatch(r"([0-9]{1,3}):([0-9]{2})", word):
        return now + int(clock[1]) * 3600 + int(clock[2]) * 60
    if _PERIOD.sub("", word).strip():
        raise Unreadable(f"{word[:40]!r} is not a grace period")
    return now + sum(int(count) * _SECONDS[unit] for count, unit in _PERIOD.findall(word))
