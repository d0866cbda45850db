"""Costs and the Slurm job in words. `labextension/src/views/server.tsx` says the same."""

import time

from jupyter_gpuws.host.figures import long_duration, size
from jupyter_gpuws.host.slurm import WARNING_SECONDS, SlurmJob
from jupyter_gpuws.render.document import Document, Heading, Line
from jupyter_gpuws.render.words import counted
from jupyter_gpuws.settings import Settings
from jupyter_gpuws.workspace.cost import Cost, monthly_cost

_LEAST_SAVING = 0.01


def describe_cost(cost: Cost) -> Document:
    has_prices = cost.gpu_hourly_price is not None or cost.storage_monthly_price is not None
    document: Document = [
        Heading("Time and cost", "estimates" if has_prices else "no prices are set")
    ]
    if cost.running_seconds is None:
        document.append(Line("The running time is known only inside Jupyter.", "quiet"))
    else:
        price = "" if cost.running_cost is None else f": {money(cost.running_cost, cost.currency)}"
        document.append(Line(f"Running for {long_duration(cost.running_seconds)}{price}"))
    if cost.storage_monthly_cost is not None:
        price = money(cost.storage_monthly_cost, cost.currency)
        document.append(Line(f"{size(cost.storage_bytes)} at the last scan: {price} a month"))
    elif cost.storage_monthly_price is not None:
        document.append(Line("What your storage costs is known after a scan of home.", "quiet"))
    return document


def describe_saving(settings: Settings, freed_bytes: int) -> Document:
    saving = monthly_cost(settings, freed_bytes)
    if not saving or saving < _LEAST_SAVING:
        return []
    return [Line(f"Saves an estimated {money(saving, settings.currency)} a month.", "quiet")]


def describe_job(job: SlurmJob) -> Document:
    gpus = counted(job.gpu_count, "GPU") if job.gpu_count else "no GPU"
    gpus += f", numbered {', '.join(job.node_gpus)} on the node" if job.node_gpus else ""
    heading = Heading(f"Slurm job {job.id}", gpus)
    if job.ends_at is None:
        return [heading, Line("No time limit" if job.unlimited else "Its time left is unknown.")]
    left = max(job.ends_at - time.time(), 0)
    if left > WARNING_SECONDS:
        return [heading, Line(f"{long_duration(left)} left")]
    return [heading, Line(f"{long_duration(left)} left. Save your work now.", "warning")]


def money(amount: float, currency: str) -> str:
    return f"under 0.01 {currency}" if 0 < amount < 0.005 else f"{amount:,.2f} {currency}"
