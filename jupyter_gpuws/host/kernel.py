"""What the core knows about a notebook's kernel. Only the server can make these records."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kernel:
    id: str
    pid: int | None
    notebook: str | None
    last_activity: float | None
