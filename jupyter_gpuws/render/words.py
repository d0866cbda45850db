"""How counts, dates and names are written. `labextension/src/format.ts` does the same."""

import time
import unicodedata

from jupyter_gpuws.host.figures import UNKNOWN
from jupyter_gpuws.host.paths import home_folder, is_within


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def date(seconds: float | None) -> str:
    return UNKNOWN if seconds is None else time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def last_use(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    days = int((time.time() - seconds) // 86_400)
    return f"not used for {counted(days, 'day')}" if days > 0 else "used today"


def short_path(path: str) -> str:
    home = home_folder()
    return "~" + path[len(home) :] if home != "/" and is_within(path, home) else path


def short_paths(text: str) -> str:
    """For a reason that quotes a path."""
    home = home_folder()
    return text if home == "/" else short_path(text).replace(f" {home}/", " ~/")


def printable(text: str) -> str:
    """Spells out what a terminal would obey, what reorders text, and bytes that are not UTF-8."""
    return text if text.isprintable() else "".join(map(_spell, text))


def _spell(character: str) -> str:
    code = ord(character)
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code - 0xDC00:02x}"
    if unicodedata.category(character) not in ("Cc", "Cf", "Cs", "Zl", "Zp"):
        return character
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"
