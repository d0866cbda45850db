"""The variables of a Slurm job, and an squeue that gives a set answer."""

import os
import shlex

from tests.files import write


def in_a_job(folder, answer, **variables):
    if answer is not None:
        # As the real one, it lists nothing when a variable filters for other jobs.
        script = f"#!/bin/sh\nenv | grep -q ^SQUEUE_ || echo {shlex.quote(answer)}\n"
        write(folder / "slurm/squeue", script).chmod(0o755)
    path = os.pathsep.join([str(folder / "slurm"), os.environ["PATH"]])
    return {"SLURM_JOB_ID": "4711", "PATH": path, **variables}
