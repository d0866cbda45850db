"""The whole `gpuws doctor` on an environment with PyTorch, against importing PyTorch there.

GPUWS_BENCHMARK_PYTHON names that environment's Python. By default it is this one.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.comparison import Comparison

_PAIRS = 9
# Read now, because a benchmark runs in a cleared environment.
_PYTHON = os.environ.get("GPUWS_BENCHMARK_PYTHON", sys.executable)


def against_import(scratch: Path) -> Iterator[Comparison]:
    peer = [_PYTHON, "-c", "import torch"]
    ours = [sys.executable, "-m", "jupyter_gpuws", "doctor", "--python", _PYTHON]
    if subprocess.run(peer, capture_output=True).returncode:  # this also warms the caches
        print("Doctor: skipped. Set GPUWS_BENCHMARK_PYTHON to a Python that has PyTorch.")
        return
    first = subprocess.run(ours, capture_output=True, text=True)
    if "Findings" not in first.stdout:  # its status is also 1 when it finds an error
        raise RuntimeError(f"The doctor did not answer: {first.stderr}")
    pairs = [(_seconds(peer), _seconds(ours)) for _ in range(_PAIRS)]
    medians = map(statistics.median, zip(*pairs, strict=True))
    yield Comparison("gpuws doctor, against import torch", *medians, most_ratio=0.5)


def _seconds(command: list[str]) -> float:
    started = time.perf_counter()
    subprocess.run(command, capture_output=True)
    return time.perf_counter() - started
