import statistics
import subprocess
import time
from collections.abc import Callable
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


@dataclass(frozen=True)
class Figure:
    """One whose target needs no peer."""

    title: str
    value: float
    unit: str
    most: float | None = None

    @property
    def is_met(self) -> bool:
        return self.most is None or self.value <= self.most

    def __str__(self) -> str:
        target = "no target" if self.most is None else f"target {self.most:g} {self.unit}"
        missed = "" if self.is_met else ": MISSED"
        return f"{self.title}: {self.value:.1f} {self.unit} ({target}{missed})"


def interleaved(rounds: int, *work: Callable[[], object]) -> list[float]:
    """The median seconds of each, after a round that warms the caches."""
    times: list[list[float]] = [[] for _ in work]
    for _ in range(rounds + 1):
        for each, taken in zip(work, times, strict=True):
            started = time.perf_counter()
            each()
            taken.append(time.perf_counter() - started)
    return [statistics.median(taken[1:]) for taken in times]


def command(*words: object) -> Callable[[], object]:
    return lambda: subprocess.run([*map(str, words)], stdout=subprocess.DEVNULL, check=True)
