"""What this server costs, and how long Slurm lets it run."""

from argparse import Namespace

from jupyter_gpuws.host.slurm import read_job
from jupyter_gpuws.render.cost import describe_cost, describe_job
from jupyter_gpuws.render.document import Document, Line
from jupyter_gpuws.settings import Settings
from jupyter_gpuws.subjects.answer import Answer
from jupyter_gpuws.workspace.core import Workspace
from jupyter_gpuws.workspace.cost import estimate_here


def cost(workspace: Workspace, arguments: Namespace) -> Answer:
    found = estimate_here(workspace.settings)
    return Answer(found, describe_cost(found))


def job(workspace: Workspace, arguments: Namespace) -> Answer:
    found = read_job()
    return Answer(
        {"job": found}, describe_job(found) if found else [Line("This is not part of a Slurm job.")]
    )


def summarise(settings: Settings, stored: int | None) -> tuple[dict[str, object], Document]:
    """Only where there is a job, or a price."""
    found, spent = read_job(), estimate_here(settings, stored)
    document = describe_job(found) if found else []
    if spent.running_cost is not None or spent.storage_monthly_cost is not None:
        document += describe_cost(spent)
    return {"job": found, "cost": spent}, document
