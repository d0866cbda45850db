"""From an error text, log, job script or build file to its likely causes."""

from jupyter_gpuws.doctor.explain import build_files, user_site
from jupyter_gpuws.doctor.explain.live import Live
from jupyter_gpuws.doctor.explain.matching import clues_in
from jupyter_gpuws.doctor.explain.pasted import MAX_TEXT_BYTES, cleaned
from jupyter_gpuws.doctor.explain.ranking import findings_from
from jupyter_gpuws.doctor.types import Diagnosis

__all__ = ["MAX_TEXT_BYTES", "Live", "explain"]


def explain(text: str | bytes, live: Live | None = None) -> Diagnosis:
    """The text alone decides which causes are given. `live` orders them and adds evidence.

    Raises `BadRequest` for more than `MAX_TEXT_BYTES`.
    """
    plain = cleaned(text)
    clues = [*clues_in(plain), *user_site.clues_in(plain), *build_files.clues_in(plain)]
    return Diagnosis(findings_from(clues, live or Live()))
