"""The one screen that the command and the magic give when no subject is named."""

from jupyter_gpuws.disk.types import DiskLimit
from jupyter_gpuws.errors import WorkspaceError
from jupyter_gpuws.gpu.sampler import read_gpus
from jupyter_gpuws.render.disk import describe_disk
from jupyter_gpuws.render.doctor import describe_findings
from jupyter_gpuws.render.document import Document, Heading, Line
from jupyter_gpuws.render.gpus import describe_gpus
from jupyter_gpuws.render.limit import describe_limit
from jupyter_gpuws.render.versions import describe_versions
from jupyter_gpuws.subjects.allowance import summarise
from jupyter_gpuws.subjects.answer import Answer
from jupyter_gpuws.workspace.core import Workspace
from jupyter_gpuws.workspace.diagnosis import THIS_PROCESS, versions_and_diagnosis
from jupyter_gpuws.workspace.limits import home_limit
from jupyter_gpuws.workspace.storage import scan

_ENTRIES = 5


def with_scan(workspace: Workspace) -> Answer:
    from jupyter_gpuws.render.caches import summarise_caches  # a cell does not wait for these
    from jupyter_gpuws.workspace.cleaning import Cleaning

    usage = scan(workspace, top=_ENTRIES)
    caches = Cleaning(workspace).inventory().caches
    results, document = _machine(workspace, usage.limit, "gpuws doctor")
    stored = usage.bytes if usage.complete else None  # a full disk cannot keep this scan
    allowance, spent = summarise(workspace.settings, stored)
    return Answer(
        {"disk": usage, "caches": caches, **results, **allowance},
        describe_disk(usage) + summarise_caches(caches) + document + spent,
        not usage.problem_count,
    )


def without_scan(workspace: Workspace) -> Answer:
    limit = home_limit(workspace.settings)
    results, document = _machine(workspace, limit, "%gpuinfo doctor")
    storage = Heading("Storage", "%diskinfo shows what fills it")
    allowance, spent = summarise(workspace.settings, None)
    return Answer(
        {**results, "limit": limit, **allowance},
        [*document, storage, describe_limit(limit), *spent],
    )


def _machine(
    workspace: Workspace, limit: DiskLimit, doctor: str
) -> tuple[dict[str, object], Document]:
    gpus = read_gpus()
    results: dict[str, object] = {"gpu": gpus}
    document = describe_gpus(gpus)
    try:
        versions, found = versions_and_diagnosis(THIS_PROCESS, gpus, limit)
    except WorkspaceError as error:
        failure = Line(f"Could not read the versions. {error}", "warning")
        return results | {"versions": None, "doctor": None}, [*document, failure]
    document += describe_versions(versions, brief=True) + describe_findings(found, brief=True)
    if found.findings:
        document.append(Line(f"{doctor} gives the evidence and the fixes.", "quiet"))
    return results | {"versions": versions, "doctor": found}, document
