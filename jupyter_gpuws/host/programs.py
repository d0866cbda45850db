"""Runs another program under a deadline."""

import os
import signal
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress


def output_of(command: Sequence[str], seconds: float) -> str | None:
    """All that it printed, errors too, in English. None if it had to be abandoned."""
    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd="/",
        env=os.environ | {"LC_ALL": "C"},
        start_new_session=True,
    )
    try:
        return process.communicate(timeout=max(seconds, 0))[0].decode(errors="replace")
    except subprocess.TimeoutExpired:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        # One that is stuck on a dead mount ends only when that call returns.
        threading.Thread(target=process.communicate, daemon=True).start()
        return None
