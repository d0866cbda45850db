"""What having the package installed adds to the start of a server and of a kernel.

A kernel's start varies by more than our target, so our own step is also timed inside the process.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.comparison import Comparison
from tests.jupyter import jupyter

_PAIRS = 21

_START_KERNEL = """
import os, sys, time
started = time.perf_counter()
from IPython.core import shellapp
from ipykernel.kernelapp import IPKernelApp
if sys.argv[1] == "without":
    shellapp.ENV_CONFIG_DIRS.clear()  # where our startup file lies
run_startup_files = IPKernelApp._run_startup_files
def timed(app):
    global step
    before = time.perf_counter()
    run_startup_files(app)
    step = time.perf_counter() - before
IPKernelApp._run_startup_files = timed
app = IPKernelApp.instance(capture_fd_output=False, quiet=True)
app.initialize([])
assert ("gpuinfo" in app.shell.magics_manager.lazy_magics) == (sys.argv[1] == "with")
os.write(1, f"\\n{time.perf_counter() - started} {step}".encode())
os._exit(0)
"""


def server(scratch: Path) -> Iterator[Comparison]:
    def start(enabled: bool) -> list[float]:
        flag = f"--ServerApp.jpserver_extensions=jupyter_gpuws={enabled}"
        started = time.perf_counter()
        with jupyter(scratch / "log", flag, app="jupyter_server"):
            took = time.perf_counter() - started
        loaded = (
            "jupyter_gpuws | extension was successfully loaded" in (scratch / "log").read_text()
        )
        assert loaded == enabled
        return [took]

    [whole] = _paired(start)
    yield Comparison("Server start, against the extension off", *whole, most_added=0.1)


def kernel(scratch: Path) -> Iterator[Comparison]:
    def start(enabled: bool) -> list[float]:
        command = [sys.executable, "-c", _START_KERNEL, "with" if enabled else "without"]
        return [float(word) for word in subprocess.check_output(command).splitlines()[-1].split()]

    whole, step = _paired(start)
    yield Comparison("Kernel start, against no startup file", *whole)
    yield Comparison("Its startup-file step alone", *step, most_added=0.01)


def _paired(start: Callable[[bool], list[float]]) -> list[tuple[float, float]]:
    """For each figure: the median without us, and that plus the median difference of a pair."""
    start(True)  # warms the caches
    pairs = [{on: start(on) for on in (n % 2 == 0, n % 2 == 1)} for n in range(_PAIRS)]
    results = []
    for figure in range(len(pairs[0][True])):
        peer = statistics.median(pair[False][figure] for pair in pairs)
        added = statistics.median(pair[True][figure] - pair[False][figure] for pair in pairs)
        results.append((peer, peer + added))
    return results
