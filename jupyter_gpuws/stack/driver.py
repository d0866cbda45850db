"""The version of the NVIDIA kernel module, which stays readable when NVML fails."""

import os
from collections.abc import Iterator
from functools import partial

from jupyter_gpuws.stack.files import search_file
from jupyter_gpuws.stack.install import Install
from jupyter_gpuws.stack.types import DRIVER

_FILES = {
    # "... x86_64 Kernel Module  550.54.15 ..." or "... Open Kernel Module for x86_64  565.77 ..."
    "proc/driver/nvidia/version": r"^NVRM version:.*?[ \t](\d+(?:\.\d+)+)(?!\S)",
    "sys/module/nvidia/version": r"^(\d+(?:\.\d+)+)$",
}


def installs(root: str) -> Iterator[Install]:
    patterns = {os.path.join(root, file): pattern for file, pattern in _FILES.items()}
    present = [path for path in patterns if os.path.exists(path)]
    if present:
        clues = [partial(search_file, path, patterns[path]) for path in present]
        yield Install(DRIVER, present[0], "kernel module", clues)
