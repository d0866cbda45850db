"""CUDA packages in a conda environment. Its frameworks are found on the import path."""

import os
import re
from collections.abc import Iterator

from jupyter_gpuws.stack.files import names_in
from jupyter_gpuws.stack.install import Install, known
from jupyter_gpuws.stack.types import CUDNN, NCCL, TOOLKIT

# Not `cuda-version`: it pins a release, but installs none of it.
_PACKAGES = {
    TOOLKIT: ("cuda-toolkit", "cudatoolkit", "cuda-cudart", "cuda-nvcc"),
    CUDNN: ("libcudnn", "cudnn"),
    NCCL: ("nccl",),
}
_RECORD = re.compile(r"(.+)-([^-]+)-[^-]+\.json")


def installs(prefix: str) -> Iterator[Install]:
    versions = _versions(prefix)
    for name, packages in _PACKAGES.items():
        yield Install(name, prefix, "conda", [known(versions.get(p)) for p in packages])


def compilers(prefix: str) -> Iterator[Install]:
    """An environment may hold an nvcc of another release than its runtime."""
    yield Install(TOOLKIT, prefix, "conda", [known(_versions(prefix).get("cuda-nvcc"))])


def _versions(prefix: str) -> dict[str, str]:
    records = map(_RECORD.fullmatch, names_in(os.path.join(prefix, "conda-meta")))
    return {record[1]: record[2] for record in records if record}
