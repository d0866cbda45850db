"""The one place that asks which operating system this is."""

import sys

from jupyter_gpuws.errors import Unsupported


def require_linux() -> None:
    if not sys.platform.startswith("linux"):
        raise Unsupported(
            "GPU Workspace scans disks, cleans caches and reads GPUs only on Linux. "
            f"This machine runs {sys.platform}."
        )
