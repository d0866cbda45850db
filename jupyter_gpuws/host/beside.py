"""A call that may be slow or hang, made while the caller does something else."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Beside(Generic[T]):
    """Only for a child process: a thread that hangs is left behind, and ends with the process."""

    def __init__(self, function: Callable[[], T], seconds: float, otherwise: T) -> None:
        self._give_up_at = time.monotonic() + seconds
        self._ended = threading.Event()
        self._value = otherwise
        self._failure: Exception | None = None
        try:
            threading.Thread(target=self._run, args=(function,), daemon=True).start()
        except RuntimeError:  # the user's limit on processes
            self._run(function)

    @property
    def has_ended(self) -> bool:
        return self._ended.is_set()

    def result(self) -> T:
        """`otherwise`, if the call has not ended `seconds` after it began."""
        self._ended.wait(max(self._give_up_at - time.monotonic(), 0))
        if self._failure:
            raise self._failure
        return self._value

    def _run(self, function: Callable[[], T]) -> None:
        try:
            self._value = function()
        except Exception as error:
            self._failure = error
        self._ended.set()
