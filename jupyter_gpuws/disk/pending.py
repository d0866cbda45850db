"""Listings under way. Each has a thread, so that a huge or slow folder holds up no other answer."""

import time
from collections.abc import Callable, Hashable

from jupyter_gpuws.disk.types import DiskUsage
from jupyter_gpuws.host.beside import Beside

_MOMENT_SECONDS = 0.005
_MOST_AT_ONCE = 8
# An answer for which nobody has come back by then may be out of date.
_FORGOTTEN_SECONDS = 2.0


class Pending:
    def __init__(self) -> None:
        self._listings: dict[Hashable, tuple[Beside[DiskUsage | None], float]] = {}

    def collect(self, question: Hashable, answer: Callable[[], DiskUsage]) -> DiskUsage | None:
        """None if it takes more than a moment. The work goes on, and the caller asks again."""
        now = time.monotonic()
        self._listings = {
            each: (listing, asked_at)
            for each, (listing, asked_at) in self._listings.items()
            if not listing.has_ended or now - asked_at < _FORGOTTEN_SECONDS
        }
        if question in self._listings:
            listing, _ = self._listings.pop(question)
        elif sum(not each.has_ended for each, _ in self._listings.values()) < _MOST_AT_ONCE:
            listing = Beside(answer, _MOMENT_SECONDS, None)
        else:
            return None
        if (usage := listing.result()) is None:
            self._listings[question] = listing, now
        return usage
