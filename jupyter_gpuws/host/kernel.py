"""What the core knows about a server's kernels and terminals. Only the server can say it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Kernel:
    """`notebook` is a notebook's path, or a console's name."""

    id: str
    pid: int | None
    notebook: str | None
    last_activity: float | None
    kind: Literal["notebook", "console", "kernel"] = "notebook"
    busy: bool = False


@dataclass(frozen=True)
class Terminal:
    name: str
    pid: int


@dataclass(frozen=True)
class Server:
    """The default stands for no server, as in the command and the magics."""

    pid: int | None = None
    kernels: tuple[Kernel, ...] = ()
    terminals: tuple[Terminal, ...] = ()
