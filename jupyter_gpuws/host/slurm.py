"""The Slurm job that this process runs in."""

import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from jupyter_gpuws.host.programs import output_of

WARNING_SECONDS = 600

_DEADLINE_SECONDS = 3.0
_TIME_LEFT = re.compile(r"(?:(?:([0-9]{1,5})-)?([0-9]{1,2}):)?([0-9]{1,2}):([0-9]{2})")
# Such as gres:gpu:2, gres/gpu:a100:2 or gres/gpu. A type may begin with a digit, as 1g.5gb does.
_GPUS = re.compile(r"\bgpu(?::[^:=,]+)??(?:[:=]([0-9]{1,4}))?(?:,|$)")


@dataclass(frozen=True)
class SlurmJob:
    """`node_gpus` are the node's own numbers. Inside the job, they may be counted from 0 again."""

    id: str
    gpu_count: int
    node_gpus: tuple[str, ...]
    ends_at: float | None
    unlimited: bool


class _Row(NamedTuple):
    time_left: str = ""
    end: str = ""
    resources: str = ""


def read_job() -> SlurmJob | None:
    job_id = os.environ.get("SLURM_JOB_ID", "")
    if not re.fullmatch("[0-9]{1,20}", job_id):
        return None
    listed = os.environ.get("SLURM_STEP_GPUS") or os.environ.get("SLURM_JOB_GPUS", "")
    gpus = tuple(filter(None, listed.split(",")))
    row = _ask_squeue(job_id)
    # The shell that salloc opens is on no node of the job, so only the request is known there.
    requested = _count_gpus(row.resources) or _number("SLURM_GPUS") or 0
    count = len(gpus) or _number("SLURM_GPUS_ON_NODE") or requested
    if row.time_left == "UNLIMITED":
        return SlurmJob(job_id, count, gpus, None, unlimited=True)
    # The variable is from the job's start, and an administrator may have moved the end since.
    ends_at = _end_of(row) or _number("SLURM_JOB_END_TIME")
    return SlurmJob(job_id, count, gpus, ends_at or None, unlimited=False)


def parse_time_left(text: str) -> int | None:
    """As squeue writes it: [[days-]hours:]minutes:seconds."""
    if not (found := _TIME_LEFT.fullmatch(text)):
        return None
    days, hours, minutes, seconds = (int(part or 0) for part in found.groups())
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def _end_of(row: _Row) -> float | None:
    if (left := parse_time_left(row.time_left)) is not None:
        return time.time() + left
    # The time left is "INVALID" both in overtime and with more than a year to go.
    return int(row.end) if re.fullmatch("[0-9]{1,11}", row.end) else None


def _count_gpus(resources: str) -> int:
    return sum(int(count or 1) for count in _GPUS.findall(resources))


def _ask_squeue(job_id: str) -> _Row:
    # A user's defaults, such as SQUEUE_PARTITION, would filter the job out.
    unset = [f"--unset={name}" for name in os.environ if name.startswith("SQUEUE_")]
    question = ["squeue", "--noheader", f"--jobs={job_id}", "--format=%A %L %e %b"]
    with suppress(OSError):
        output = output_of(["env", *unset, "SLURM_TIME_FORMAT=%s", *question], _DEADLINE_SECONDS)
        # The id of a job array's last task also stands for all of its others.
        if found := re.search(rf"(?m)^{job_id} (.+)$", output or ""):
            return _Row(*found[1].split()[:3])
    return _Row()


def _number(variable: str) -> int | None:
    text = os.environ.get(variable, "")
    return int(text) if re.fullmatch("[0-9]{1,11}", text) else None
