"""Findings in words."""

from jupyter_gpuws.doctor.types import Diagnosis, Finding
from jupyter_gpuws.render.document import Document, Heading, Line, Notice
from jupyter_gpuws.render.words import counted, short_paths


def describe_findings(diagnosis: Diagnosis, *, brief: bool = False) -> Document:
    """`brief` gives only the titles."""
    severities: list[str] = [finding.severity for finding in diagnosis.findings]
    counts = [counted(n, name) for name in ("error", "warning") if (n := severities.count(name))]
    document: Document = [Heading("Findings", ", ".join(counts))]
    if not counts:
        document.append(Line("Nothing wrong was found.", "plain" if diagnosis.problems else "good"))
    return document + _listed(diagnosis, brief)


def describe_causes(diagnosis: Diagnosis, nothing: str) -> Document:
    """They are rival explanations of one error, so they are not counted as errors."""
    document: Document = [Heading("Likely causes")]
    if not diagnosis.findings:
        document.append(Line(nothing))
    return document + _listed(diagnosis, brief=False)


def _listed(diagnosis: Diagnosis, brief: bool) -> Document:
    document: Document = [_notice(finding, brief) for finding in diagnosis.findings]
    return document + [Line(short_paths(problem), "warning") for problem in diagnosis.problems]


def _notice(finding: Finding, brief: bool) -> Notice:
    if brief:
        return Notice(finding.severity, finding.title)
    lines = [short_paths(text) for text in (finding.evidence, finding.fix) if text]
    return Notice(finding.severity, finding.title, finding.code, lines, finding.command)
