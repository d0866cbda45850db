"""Findings in words."""

from jupyter_gpuws.doctor.types import Diagnosis, Finding
from jupyter_gpuws.render.document import Document, Heading, Line, Notice
from jupyter_gpuws.render.words import counted, short_paths


def describe_findings(
    diagnosis: Diagnosis,
    *,
    title: str = "Findings",
    nothing: str = "Nothing wrong was found.",
    brief: bool = False,
) -> Document:
    """`nothing` is said where there is no error and no warning. `brief` gives only the titles."""
    severities: list[str] = [finding.severity for finding in diagnosis.findings]
    counts = [counted(n, name) for name in ("error", "warning") if (n := severities.count(name))]
    document: Document = [Heading(title, ", ".join(counts))]
    if not counts and nothing:
        document.append(Line(nothing, "plain" if diagnosis.problems else "good"))
    document += [_notice(finding, brief) for finding in diagnosis.findings]
    return document + [Line(short_paths(problem), "warning") for problem in diagnosis.problems]


def _notice(finding: Finding, brief: bool) -> Notice:
    if brief:
        return Notice(finding.severity, finding.title)
    lines = [short_paths(text) for text in (finding.evidence, finding.fix) if text]
    return Notice(finding.severity, finding.title, finding.code, lines, finding.command)
