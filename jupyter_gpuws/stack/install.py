"""What a reader hands back: an install that may be there, and the ways to learn its version."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from jupyter_gpuws.stack.files import Unreadable
from jupyter_gpuws.stack.types import Component

Clue = Callable[[], str | None]


@dataclass(frozen=True)
class Install:
    name: str
    folder: str  # two readers that name the same folder have found the same install
    source: str
    clues: Sequence[Clue]  # the most trustworthy first
    file: str | None = None  # shown instead of a folder as crowded as /usr

    def identify(self, problems: list[str]) -> Component | None:
        """None if it is not there after all. Each damaged file is added to `problems`."""
        version, damaged = None, False
        for clue in self.clues:
            try:
                version = clue()
            except Unreadable as error:
                problems.append(f"{self.name}: {error}")
                damaged = True
            if version:
                break
        if not (version or damaged):
            return None
        return Component(self.name, version, self.file or self.folder, self.source)


def known(version: str | None) -> Clue:
    return lambda: version
