"""What the doctor says. Every string is plain text."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "info"]


@dataclass(frozen=True)
class Finding:
    """`fix` is in words. `command`, if there is one, carries it out in a shell."""

    code: str
    severity: Severity
    title: str
    evidence: str
    fix: str
    command: str | None = None


@dataclass(frozen=True)
class Diagnosis:
    """`findings` has the most likely first. `problems` says what could not be looked at."""

    findings: tuple[Finding, ...]
    problems: tuple[str, ...] = ()
