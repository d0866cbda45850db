"""Sizes as people type them in a setting."""

import re
from decimal import Decimal

_SIZE = re.compile(r"([0-9][0-9.,_ ]{0,30}?) ?(?:([kmgtp])(i)?)?(b|bytes?)?", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([,_ ][0-9]{3})+")


def parse_size(value: object) -> int:
    """ "50G" and "50 GiB" go by 1024, as du does; "50 GB" goes by 1000. Raises `ValueError`."""
    found = _SIZE.fullmatch(" ".join(str(value).split()))
    if isinstance(value, bool) or not found:
        raise ValueError(f'{value!r} is not a size such as "50G", "50 GiB" or "1.5 TB"')
    digits, prefix, binary, unit = found.groups()
    if prefix and re.fullmatch(r"[1-9][0-9]{0,2},[0-9]{3}", digits):
        raise ValueError(f"the comma in {value!r} could mean two things: write it without one")
    digits = (
        re.sub(r"[,_ ]", "", digits) if _GROUPED.fullmatch(digits) else digits.replace(",", ".")
    )
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", digits):
        raise ValueError(f"the number in {value!r} cannot be read")
    power = "kmgtp".index(prefix.lower()) + 1 if prefix else 0
    count = int(Decimal(digits) * (1000 if unit and not binary else 1024) ** power)
    if not 2**20 <= count < 2**53:
        raise ValueError(f'{value!r} is {count:,} bytes: give a unit, as in "50G"')
    return count
