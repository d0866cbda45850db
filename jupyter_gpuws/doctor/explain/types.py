"""What a text can point to, and how strongly."""

from dataclasses import dataclass
from enum import IntEnum

from jupyter_gpuws.doctor.types import Severity


class Strength(IntEnum):
    HINT = 1  # many things end this way
    LIKELY = 2  # the first cause is the usual one
    SURE = 3  # the words name the first cause
    ROOT = 4  # they name it, and other sure errors follow from it


@dataclass(frozen=True)
class Cause:
    """`check` tells this cause from the other candidates."""

    title: str
    fix: str
    check: str


@dataclass(frozen=True)
class Meaning:
    """`codes` has the most likely first. `title` and `fix` replace those of that first one.

    A meaning that is less than sure is dropped where the text is sure of one of its codes, or of
    one that it `follows` from.
    """

    codes: tuple[str, ...]
    strength: Strength
    severity: Severity = "error"
    note: str | None = None
    title: str | None = None
    fix: str | None = None
    follows: tuple[str, ...] = ()


@dataclass(frozen=True)
class Signature:
    """One kind of message, in any of its `phrases` (see `phrases.py`).

    One of `near` must be within a line or two of it, and none of `unless`. One of `given` must be
    somewhere in the text, and none of `absent`. `source` is a public report that shows the kind,
    as `owner/repository#number` on GitHub; it is None where no report was read.
    """

    meaning: Meaning
    phrases: tuple[str, ...]
    source: str | None
    near: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    absent: tuple[str, ...] = ()


@dataclass(frozen=True)
class Clue:
    """A meaning that the text has, with the lines that show it and where the first begins.

    `frameworks` are those that the whole text names. `is_declared` marks what a script or build
    file asks for, which only an edit of that file mends.
    """

    meaning: Meaning
    quotes: tuple[str, ...]
    position: int
    frameworks: frozenset[str] = frozenset()
    is_declared: bool = False
