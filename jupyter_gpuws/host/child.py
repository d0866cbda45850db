"""Runs our own functions in child processes, which can be abandoned when they hang."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, cast

from jupyter_gpuws.errors import Unresponsive, WorkspaceError
from jupyter_gpuws.host.connection import Connection, connected_pair
from jupyter_gpuws.host.launching import launch
from jupyter_gpuws.host.platform import require_linux

T = TypeVar("T")

_TICK_SECONDS = 0.1
_STOP_SECONDS = 10.0

_chores: list[Callable[[], object]] = []


@dataclass(frozen=True)
class _Progress:
    value: Any


class Child:
    """A child process that runs `main(connection)`, and our end of that connection."""

    def __init__(self, main: Callable[[Connection], None]) -> None:
        require_linux()
        self._connection, theirs = connected_pair()
        with theirs:
            try:
                self._process = launch(theirs.fileno(), serve)
            except OSError as error:
                self._connection.close()
                raise WorkspaceError(f"Could not start a helper process: {error}") from error
        self.send(main)

    def send(self, message: object) -> None:
        with suppress(OSError):  # the next receive() reports a dead child
            self._connection.send(message)

    def poll(self, seconds: float | None) -> bool:
        """Whether `receive` would return at once, as it does when the child has gone."""
        while _chores:
            _chores.pop()()
        try:
            return self._connection.poll(seconds)
        except OSError:
            return True

    def receive(self) -> Any:
        """The child's next message. An exception that it sends is raised here."""
        try:
            message = self._connection.recv()
        except (EOFError, OSError):
            raise WorkspaceError(
                "A helper process ended unexpectedly: it crashed or was killed."
            ) from None
        if isinstance(message, WorkspaceError):
            raise message
        return message

    def discard(self) -> None:
        with suppress(WorkspaceError):
            self.receive()

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        """Safe from any thread: whoever waits for a message gets an error."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._connection.close()
        give_up_at = time.monotonic() + _TICK_SECONDS
        while self.is_alive() and time.monotonic() < give_up_at:
            time.sleep(0.001)
        if self.is_alive():  # stuck in a driver or a dead mount: it dies when that call returns
            threading.Thread(target=self._process.wait, daemon=True).start()


class Task:
    """How work in a child reports progress and learns that it should stop."""

    def __init__(self, connection: Connection | None = None) -> None:
        self._connection = connection
        self._reported_at = 0.0
        self.stopping = False

    def report(self, progress: Callable[[], object]) -> None:
        """Cheap enough for an inner loop: `progress` is called a few times a second at most."""
        if time.monotonic() - self._reported_at >= _TICK_SECONDS:
            self.report_now(progress())

    def report_now(self, progress: object) -> None:
        self._reported_at = time.monotonic()
        if self._connection:
            with suppress(OSError):
                self._connection.send(_Progress(progress))
            self.check()

    def check(self) -> None:
        """Brings `stopping` up to date."""
        # The parent only ever writes to say stop; a dead parent reads the same.
        self.stopping = self._connection is not None and self._connection.poll()


def while_waiting(chore: Callable[[], object]) -> None:
    """Has a short command do this once its first child is at work, and so on another core."""
    _chores.append(chore)


def call(function: Callable[[], T], *, deadline: float) -> T:
    """Returns `function()`, run in a child. Raises `Unresponsive` after `deadline` seconds."""
    child = Child(partial(_answer, function))
    try:
        if not child.poll(deadline):
            raise Unresponsive(f"No answer within {deadline:g} seconds.")
        return cast(T, child.receive())
    finally:
        child.close()


def run(
    work: Callable[[Task], T],
    *,
    on_progress: Callable[[Any], None] | None = None,
    stop: threading.Event | None = None,
) -> T:
    """Returns `work(task)`, run in a child for as long as it takes.

    `stop` asks the work to end early, so that it can still say what it did. Ctrl-C sets `stop`;
    a caller that gave none gets the interrupt once the work has ended.
    """
    child = Child(partial(_work, work))
    watched = stop is not None
    stop = stop or threading.Event()
    give_up_at = None
    try:
        while True:
            if stop.is_set() and give_up_at is None:
                child.send("stop")
                give_up_at = time.monotonic() + _STOP_SECONDS
            if give_up_at is not None and time.monotonic() > give_up_at:
                raise Unresponsive("The work did not stop when asked, and was abandoned.")
            try:
                if not child.poll(_TICK_SECONDS):
                    continue
            except KeyboardInterrupt:
                if stop.is_set():
                    raise
                stop.set()
                continue
            message = child.receive()
            if not isinstance(message, _Progress):
                if stop.is_set() and not watched:
                    raise KeyboardInterrupt
                return cast(T, message)
            if on_progress:
                on_progress(message.value)
    finally:
        child.close()


def serve(descriptor: int) -> None:
    """The child's main function."""
    connection = Connection(descriptor)
    with suppress(EOFError, ConnectionError):  # the parent has gone
        try:
            connection.recv()(connection)
        except (EOFError, ConnectionError):
            raise
        except WorkspaceError as error:
            connection.send(error)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            connection.send(WorkspaceError(f"Internal error: {error!r}"))
        # Closing with a request unread would reset the connection and lose our last message.
        while True:
            connection.recv()


def _answer(function: Callable[[], object], connection: Connection) -> None:
    connection.send(function())


def _work(work: Callable[[Task], object], connection: Connection) -> None:
    connection.send(work(Task(connection)))
