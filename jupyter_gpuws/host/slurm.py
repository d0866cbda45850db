"""The Slurm job that this process runs in."""

import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass

from jupyter_gpuws.host.programs import output_of

WARNING_SECONDS = 600

_DEADLINE_SECONDS = 3.0
_TIME_LEFT = re.compile(r"(?:(?:([0-9]{1,5})-)?([0-9]{1,2}):)?([0-9]{1,2}):([0-9]{2})")


@dataclass(frozen=True)
class SlurmJob:
    """`node_gpus` are the node's own numbers. Inside the job, they may be counted from 0 again."""

    id: str
    gpu_count: int
    node_gpus: tuple[str, ...]
    ends_at: float | None
    unlimited: bool


def read_job() -> SlurmJob | None:
    job_id = os.environ.get("SLURM_JOB_ID", "")
    if not re.fullmatch("[0-9]{1,20}", job_id):
        return None
    listed = os.environ.get("SLURM_STEP_GPUS") or os.environ.get("SLURM_JOB_GPUS", "")
    gpus = tuple(filter(None, listed.split(",")))
    count = len(gpus) or _number("SLURM_GPUS_ON_NODE") or 0
    # The variable is from the job's start, and an administrator may have moved the end since.
    lines = _ask_time_left(job_id)
    if "UNLIMITED" in lines:
        return SlurmJob(job_id, count, gpus, None, unlimited=True)
    left = next((seconds for line in lines if (seconds := parse_time_left(line)) is not None), None)
    ends_at = _number("SLURM_JOB_END_TIME") if left is None else time.time() + left
    return SlurmJob(job_id, count, gpus, ends_at or None, unlimited=False)


def parse_time_left(text: str) -> int | None:
    """As squeue writes it: [[days-]hours:]minutes:seconds."""
    if text == "INVALID":  # the job is past its limit, and lives on its overtime
        return 0
    if not (found := _TIME_LEFT.fullmatch(text)):
        return None
    days, hours, minutes, seconds = (int(part or 0) for part in found.groups())
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def _ask_time_left(job_id: str) -> list[str]:
    # A user's defaults, such as SQUEUE_PARTITION, would filter the job out.
    unset = [f"--unset={name}" for name in os.environ if name.startswith("SQUEUE_")]
    command = ["env", *unset, "squeue", "--noheader", f"--jobs={job_id}", "--format=%A %L"]
    with suppress(OSError):
        # The id of a job array's last task also stands for all of its others.
        output = output_of(command, _DEADLINE_SECONDS) or ""
        return re.findall(rf"(?m)^{job_id} (\S+)$", output)
    return []


def _number(variable: str) -> int | None:
    text = os.environ.get(variable, "")
    return int(text) if re.fullmatch("[0-9]{1,11}", text) else None
