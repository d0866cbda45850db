"""In a pid namespace, where no other process of this user can be at work."""

import os
import pty
import subprocess
import sys
import time

import pytest

from jupyter_gpuws.host.activity import last_keystroke
from tests.fakes.holding import in_a_container

WATCH = """
import subprocess, sys, time
from jupyter_gpuws.host.activity import Workload
job = subprocess.Popen(["sh", "-c", sys.argv[1]])
time.sleep(0.5)
workload = Workload()
first = workload.has_worked()
time.sleep(1)
print(first, workload.has_worked())
"""


@pytest.mark.parametrize(
    ("job", "works"),
    [
        ("sleep 60", False),
        ("while :; do :; done", True),
        ("while :; do /bin/true; done", True),
        ("while :; do head -c 200000 /dev/zero >/dev/null; sleep 0.2; done", True),
    ],
)
def test_a_job_works_the_cpu_or_moves_data(job, works):
    command = [*in_a_container(), sys.executable, "-c", WATCH, job]
    assert subprocess.check_output(command, text=True).split() == ["True", str(works)]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_a_job_under_another_name_is_still_theirs():
    job = "exec setpriv --reuid=65534 sh -c 'while :; do :; done'"
    command = [*in_a_container(), sys.executable, "-c", WATCH, job]
    assert subprocess.check_output(command, text=True).split() == ["True", "True"]


def test_typing_in_any_terminal_is_seen():
    ours, theirs = pty.openpty()
    os.utime(theirs, (0, 0))
    os.write(ours, b"ls\n")
    os.read(theirs, 10)
    assert time.time() - last_keystroke() < 60
    os.close(ours), os.close(theirs)
