from dataclasses import dataclass


@dataclass(frozen=True)
class Comparison:
    """Two times in seconds, and the most that ours may exceed the peer's by."""

    title: str
    peer: float
    ours: float
    most_added: float | None = None
    most_ratio: float | None = None

    @property
    def is_met(self) -> bool:
        return (self.most_added is None or self.ours - self.peer <= self.most_added) and (
            self.most_ratio is None or self.ours / self.peer <= self.most_ratio
        )

    def __str__(self) -> str:
        target = "no target"
        if self.most_added is not None:
            target = f"target +{self.most_added * 1000:g} ms"
        elif self.most_ratio is not None:
            target = f"target {self.most_ratio:g}x"
        return (
            f"{self.title}: {self.ours * 1000:.1f} ms against {self.peer * 1000:.1f} ms, "
            f"{(self.ours - self.peer) * 1000:+.1f} ms, {self.ours / self.peer:.2f}x "
            f"({target}{'' if self.is_met else ': MISSED'})"
        )
