"""A `quota` on PATH by which the user has taken 1 GiB of 50."""

import os
import shlex

import pytest

from jupyter_gpuws.host.mounts import mount_of
from tests.disk.quota_output import table
from tests.files import write

GIB = 2**30


def fake_quota(scratch, monkeypatch, first="true") -> None:
    """`first` is a shell command that it runs before it answers for the user."""
    if mount_of(str(scratch)).filesystem not in ("ext4", "xfs"):
        pytest.skip("quota is not asked about this filesystem")
    answer = shlex.quote(table("/home 1048576 0 52428800 0 1 0 0 0"))
    script = f'#!/bin/sh\ncase " $* " in *" -u "*) {first}; printf %s {answer};; esac\n'
    write(scratch / "bin/quota", script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{scratch / 'bin'}{os.pathsep}{os.environ['PATH']}")
