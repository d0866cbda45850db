"""Holds a text against the signatures."""

from collections.abc import Iterator

from jupyter_gpuws.doctor.explain.pasted import quote
from jupyter_gpuws.doctor.explain.phrases import Letters, Span, has_any, phrase
from jupyter_gpuws.doctor.explain.signatures import SIGNATURES
from jupyter_gpuws.doctor.explain.source_code import without_code
from jupyter_gpuws.doctor.explain.types import Clue, Signature

_NEARBY = 160


def clues_in(text: str) -> Iterator[Clue]:
    text = without_code(text)
    letters = Letters(text)
    for signature in SIGNATURES:
        if span := _first_span(signature, letters):
            start, end = letters.origin(span[0]), letters.origin(span[1] - 1) + 1
            yield Clue(signature.meaning, (quote(text, start, end),), start)


def _first_span(signature: Signature, letters: Letters) -> Span | None:
    firsts = (next(_spans(signature, wording, letters), None) for wording in signature.phrases)
    span = min(filter(None, firsts), default=None)
    if span is None or has_any(letters.all, signature.absent):
        return None
    return span if not signature.given or has_any(letters.all, signature.given) else None


def _spans(signature: Signature, wording: str, letters: Letters) -> Iterator[Span]:
    judged = 0
    for start, end in phrase(wording).spans(letters.all, letters.runs):
        if start < judged:
            continue  # its surroundings are nearly those of the one just refused
        around = letters.all[max(0, start - _NEARBY) : end + _NEARBY]
        is_placed = not signature.near or has_any(around, signature.near)
        if is_placed and not has_any(around, signature.unless):
            yield start, end
        judged = start + _NEARBY // 4
