"""The frameworks and NVIDIA wheels in one folder of the import path."""

import ast
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from jupyter_gpuws.stack import headers
from jupyter_gpuws.stack.files import Unreadable, names_in, parse_file, read_text
from jupyter_gpuws.stack.install import Clue, Install, known
from jupyter_gpuws.stack.modules import from_module
from jupyter_gpuws.stack.types import CUDNN, JAX, NCCL, PYTORCH, TENSORFLOW, TOOLKIT

_METADATA = re.compile(r"([\w.]+)-(\d[^-]*)(?:-py[\d.]+)?\.(?:dist|egg)-info")
_SOURCES = {"conda": "conda", "debian": "system", "dpkg": "system", "rpm": "system"}
_TENSORFLOW = r"(intel_)?tensorflow(_(cpu|gpu|rocm|aarch64|cpu_aws))?|tf_nightly(_(cpu|gpu))?"


@dataclass(frozen=True)
class _Distribution:
    name: str
    version: str
    metadata: str


def installs(site: str, variables: Mapping[str, str]) -> Iterator[Install]:
    listed = [
        _Distribution(match[1].lower().replace(".", "_"), match[2], os.path.join(site, match[0]))
        for match in map(_METADATA.fullmatch, names_in(site))
        if match
    ]

    def matching(pattern: str) -> list[_Distribution]:
        found = [entry for entry in listed if re.fullmatch(pattern, entry.name)]
        # Where several claim one folder, the last to be installed has overwritten the others.
        return sorted(found, key=_installed_at, reverse=True)

    def install(name: str, package: str, found: list[_Distribution], *clues: Clue) -> Install:
        folder = os.path.join(site, package)
        source = "pip"
        if found:
            clues = (*clues, known(found[0].version))
            source = _source(found[0])
            if not os.path.isdir(folder):  # an editable install keeps its code elsewhere
                folder = found[0].metadata
        return Install(name, folder, "module" if from_module(site, variables) else source, clues)

    # Unlike the libraries below, the runtimes of CUDA 12 and 13 have separate folders.
    if found := matching(r"nvidia_cuda_runtime"):
        yield install(TOOLKIT, f"nvidia/cu{found[0].version.partition('.')[0]}", found)
    if found := matching(r"nvidia_cuda_runtime_cu\d+"):
        yield install(TOOLKIT, "nvidia/cuda_runtime", found)
    for name, library, header in (
        (CUDNN, "cudnn", headers.cudnn_version),
        (NCCL, "nccl", headers.nccl_version),
    ):
        clue = partial(header, os.path.join(site, "nvidia", library, "include"))
        yield install(name, f"nvidia/{library}", matching(rf"nvidia_{library}(_cu\d+)?"), clue)
    # The metadata says 2.14.1; only this file says whether that is +cpu or +cu130.
    clue = partial(parse_file, os.path.join(site, "torch", "version.py"), _assigned_version)
    yield install(PYTORCH, "torch", matching("torch"), clue)
    yield install(TENSORFLOW, "tensorflow", matching(_TENSORFLOW))
    yield install(JAX, "jax", matching("jax") or matching("jaxlib"))


def _installed_at(distribution: _Distribution) -> float:
    try:
        return os.stat(distribution.metadata).st_mtime
    except OSError:  # pip is removing it right now
        return 0.0


def _source(distribution: _Distribution) -> str:
    installer = None
    with suppress(Unreadable):
        installer = read_text(os.path.join(distribution.metadata, "INSTALLER"))
    return _SOURCES.get((installer or "").strip(), "pip")


def _assigned_version(code: str) -> str | None:
    for statement in ast.parse(code).body:
        match statement:
            case ast.Assign([ast.Name("__version__")], ast.Constant(str(version))):
                return version
            case ast.AnnAssign(ast.Name("__version__"), _, ast.Constant(str(version))):
                return version
    return None
