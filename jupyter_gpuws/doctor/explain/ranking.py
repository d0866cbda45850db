"""From clues to findings: one for each cause, the most likely first."""

from dataclasses import dataclass

from jupyter_gpuws.doctor.explain.causes import CAUSES
from jupyter_gpuws.doctor.explain.libraries import advice_for
from jupyter_gpuws.doctor.explain.live import Fact, Live, fact_about
from jupyter_gpuws.doctor.explain.types import Clue, Strength
from jupyter_gpuws.doctor.types import Finding
from jupyter_gpuws.stack.types import FRAMEWORKS

_SEVERITIES = ("error", "warning", "info")


@dataclass(frozen=True)
class _Candidate:
    clue: Clue
    place: int  # among the clue's codes

    @property
    def code(self) -> str:
        return self.clue.meaning.codes[self.place]

    @property
    def is_sure(self) -> bool:
        return self.place == 0 and self.clue.meaning.strength >= Strength.SURE

    def is_confirmed_by(self, finding: Finding) -> bool:
        """A fault of another framework is another fault, and its command would not help."""
        if finding.code != self.code or self.clue.is_declared:
            return False
        about = {name for name in FRAMEWORKS if name in f"{finding.title} {finding.evidence}"}
        return not (about and self.clue.frameworks) or bool(about & self.clue.frameworks)

    def order(self, lean: int = 0) -> tuple[int, ...]:
        """Of equals the earliest comes first: later errors tend to follow from it."""
        meaning = self.clue.meaning
        weight = meaning.strength if self.place == 0 else Strength.HINT
        gravity = _SEVERITIES.index(meaning.severity)
        return gravity, -weight - lean, -meaning.strength, self.clue.position, self.place


def findings_from(clues: list[Clue], live: Live) -> tuple[Finding, ...]:
    candidates = _candidates(clues)
    confirmed = {
        finding.code: finding
        for finding in reversed(live.findings)
        if any(each.is_confirmed_by(finding) for each in candidates)
    }
    facts = {each.code: fact_about(each.code, live) for each in candidates}
    candidates.sort(key=lambda c: (c.code not in confirmed, c.order(facts[c.code].lean)))
    return tuple(_finding(c, facts[c.code], confirmed.get(c.code)) for c in candidates)


def _candidates(clues: list[Clue]) -> list[_Candidate]:
    meanings = (clue.meaning for clue in clues)
    sure = {m.codes[0] for m in meanings if m.strength >= Strength.SURE and m.severity == "error"}
    standing = [
        _Candidate(clue, place)
        for clue in clues
        if clue.meaning.strength >= Strength.SURE
        or sure.isdisjoint(clue.meaning.codes + clue.meaning.follows)
        for place in range(len(clue.meaning.codes))
    ]
    best: dict[str, _Candidate] = {}
    for candidate in sorted(standing, key=_Candidate.order):
        best.setdefault(candidate.code, candidate)
    return list(best.values())


def _finding(candidate: _Candidate, fact: Fact, confirmed: Finding | None) -> Finding:
    clue, code = candidate.clue, candidate.code
    meaning, cause = clue.meaning, CAUSES[code]
    is_first = candidate.place == 0
    title = meaning.title if is_first and meaning.title else cause.title
    fix = meaning.fix if is_first and meaning.fix else cause.fix
    if code == "missing-cuda-library":
        fix = advice_for(clue.quotes[0]) or fix
    said = "The text says " + " and ".join(f"“{quote}”" for quote in clue.quotes) + "."
    is_repeated = confirmed and code == "no-gpu"
    evidence = [said, meaning.note if is_first else None, None if is_repeated else fact.words]
    if confirmed:
        evidence.append(f"Found here too: {confirmed.title}. {confirmed.evidence}")
        return Finding(
            code, meaning.severity, title, _joined(evidence), confirmed.fix, confirmed.command
        )
    severity = meaning.severity
    if not candidate.is_sure:
        title = f"{title} ({'likely' if is_first and meaning.strength > 1 else 'possible'})"
        evidence.append(f"To tell: {cause.check}")
        if not is_first and severity == "error":
            severity = "warning"
    return Finding(code, severity, title, _joined(evidence), _joined([fact.fix, fix]))


def _joined(sentences: list[str | None]) -> str:
    return " ".join(filter(None, sentences))
