"""Reads several things at once, under one deadline. For a child: it abandons its threads."""

import threading
import time
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Attempt(threading.Thread, Generic[T]):
    """One read has one thread, so that a dead mount costs only what is on it."""

    def __init__(self, subject: str, read: Callable[[], T]) -> None:
        super().__init__(daemon=True)
        self.subject = subject
        self.result: T | None = None
        self.problem: str | None = None
        self._read = read
        self.start()

    def run(self) -> None:
        try:
            self.result = self._read()
        except OSError as error:
            self.problem = f"Could not look in {self.subject}: {error.strerror}."
        except Exception as error:  # a file in a shape that no reader foresaw
            self.problem = f"Could not make sense of {self.subject}: {error}."


def finish(attempts: Iterable[Attempt[Any]], seconds: float) -> list[str]:
    """Waits for them all, and returns the problems."""
    give_up_at = time.monotonic() + seconds
    problems = []
    for attempt in attempts:
        attempt.join(max(0, give_up_at - time.monotonic()))
        if attempt.is_alive():
            problems.append(f"{attempt.subject} did not answer in time, and was skipped.")
        elif attempt.problem:
            problems.append(attempt.problem)
    return problems
