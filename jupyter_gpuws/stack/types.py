"""The GPU software of one Python environment."""

from dataclasses import dataclass

DRIVER = "Driver"
TOOLKIT = "CUDA toolkit"
CUDNN = "cuDNN"
NCCL = "NCCL"
PYTORCH = "PyTorch"
TENSORFLOW = "TensorFlow"
JAX = "JAX"

NAMES = (DRIVER, TOOLKIT, CUDNN, NCCL, PYTORCH, TENSORFLOW, JAX)


@dataclass(frozen=True)
class Component:
    """One install. Not found: only a name. Found but unreadable: all except a version."""

    name: str
    version: str | None = None
    path: str | None = None
    source: str | None = None


@dataclass(frozen=True)
class Versions:
    """`components` has each of `NAMES` in order, once per install, the most relevant first."""

    python: str
    executable: str
    components: tuple[Component, ...]
    problems: tuple[str, ...]
