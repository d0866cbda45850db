"""The one screen that the command and the magic give when no subject is named."""

from jupyter_gpuws.gpu.sampler import read_gpus
from jupyter_gpuws.render.disk import describe_disk
from jupyter_gpuws.render.document import Heading
from jupyter_gpuws.render.gpus import describe_gpus
from jupyter_gpuws.render.limit import describe_limit
from jupyter_gpuws.render.versions import describe_versions
from jupyter_gpuws.subjects.answer import Answer
from jupyter_gpuws.workspace.core import Workspace
from jupyter_gpuws.workspace.software import find_versions
from jupyter_gpuws.workspace.storage import home_limit, scan

_ENTRIES = 5


def with_scan(workspace: Workspace) -> Answer:
    from jupyter_gpuws.render.caches import summarise_caches  # a cell does not wait for these
    from jupyter_gpuws.workspace.cleaning import Cleaning

    usage = scan(workspace, top=_ENTRIES)
    caches = Cleaning(workspace).inventory().caches
    gpus = read_gpus()
    versions = find_versions(gpus)
    return Answer(
        {"disk": usage, "caches": caches, "gpu": gpus, "versions": versions},
        describe_disk(usage)
        + summarise_caches(caches)
        + describe_gpus(gpus)
        + describe_versions(versions, brief=True),
        not usage.problem_count,
    )


def without_scan(workspace: Workspace) -> Answer:
    gpus = read_gpus()
    versions, limit = find_versions(gpus), home_limit()
    return Answer(
        {"gpu": gpus, "versions": versions, "limit": limit},
        [
            *describe_gpus(gpus),
            *describe_versions(versions, brief=True),
            Heading("Storage", "%diskinfo shows what fills it"),
            describe_limit(limit),
        ],
    )
