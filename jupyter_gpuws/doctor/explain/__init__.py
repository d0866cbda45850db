"""From an error text, log, job script or build file to its likely causes."""

from dataclasses import replace

from jupyter_gpuws.doctor.explain import build_files, user_site
from jupyter_gpuws.doctor.explain.live import Live
from jupyter_gpuws.doctor.explain.matching import clues_in
from jupyter_gpuws.doctor.explain.pasted import MAX_TEXT_BYTES, cleaned
from jupyter_gpuws.doctor.explain.ranking import findings_from
from jupyter_gpuws.doctor.explain.types import Clue
from jupyter_gpuws.doctor.types import Diagnosis
from jupyter_gpuws.stack.types import FRAMEWORKS

__all__ = ["MAX_TEXT_BYTES", "Live", "clues_of", "explain", "ranked"]


def explain(text: str | bytes, live: Live | None = None) -> Diagnosis:
    """The text alone decides which causes are given. `live` orders them and adds evidence.

    Raises `BadRequest` for more than `MAX_TEXT_BYTES`.
    """
    return ranked(clues_of(text), live or Live())


def clues_of(text: str | bytes) -> list[Clue]:
    """The slow half, for a caller that gathers live facts only where there is a cause."""
    plain = cleaned(text)
    clues = [*clues_in(plain), *user_site.clues_in(plain), *build_files.clues_in(plain)]
    lower = plain.lower()
    named = frozenset(name for name in FRAMEWORKS if name.removeprefix("Py").lower() in lower)
    return [replace(clue, frameworks=named) for clue in clues]


def ranked(clues: list[Clue], live: Live) -> Diagnosis:
    return Diagnosis(findings_from(clues, live))
