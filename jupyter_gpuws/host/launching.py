"""Starts a child: as a new Python, or, in a process that is all ours, as a copy of this one.

Either way it gets a session of its own. Ctrl-C must reach only the parent, which then stops the
child in order.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, Protocol

_NICENESS = 10
_may_fork = False


class Process(Protocol):
    def poll(self) -> int | None: ...
    def wait(self) -> object: ...
    def kill(self) -> None: ...


def allow_forking() -> None:
    """Spares each child a fifth of a second of imports. Never for a server or a kernel."""
    global _may_fork
    _may_fork = True


def launch(descriptor: int, serve: Callable[[int], None]) -> Process:
    """Runs `serve(descriptor)` in a child."""
    if _may_fork and threading.active_count() == 1:
        if pid := os.fork():
            return _Forked(pid)
        _become_child(descriptor, serve)
    import subprocess  # a child has no need of it

    bootstrap = (
        "import sys; sys.path[:] = sys.argv[2:]; "
        f"from {serve.__module__} import {serve.__name__} as serve; serve(int(sys.argv[1]))"
    )
    # -S keeps the environment's start-up hooks out; -B, because the disk may be full.
    python = [sys.executable, "-S", "-B", f"-Xutf8={sys.flags.utf8_mode}"]
    return subprocess.Popen(
        [*python, "-c", bootstrap, str(descriptor), *_import_path()],
        pass_fds=[descriptor],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    )


def give_way() -> None:
    """For a child. Linux may share the processors by session first, and it has one of its own."""
    os.nice(_NICENESS)
    with suppress(OSError), open("/proc/self/autogroup", "w") as group:
        group.write(str(_NICENESS))


class _Forked:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._status: int | None = None

    def poll(self) -> int | None:
        return self._reap(os.WNOHANG)

    def wait(self) -> int | None:
        return self._reap(0)

    def kill(self) -> None:
        if self.poll() is None:  # once it is reaped, its pid may be another's
            os.kill(self._pid, signal.SIGKILL)

    def _reap(self, options: int) -> int | None:
        if self._status is None:
            try:
                pid, status = os.waitpid(self._pid, options)
            except ChildProcessError:  # whoever started us ignores SIGCHLD
                pid, status = self._pid, 0
            self._status = status if pid else None
        return self._status


def _become_child(descriptor: int, serve: Callable[[int], None]) -> NoReturn:
    try:
        os.setsid()
        # Above all the other ends of connections: each side learns of a death when its end closes.
        for inherited in set(map(int, os.listdir("/proc/self/fd"))) - {0, 1, 2, descriptor}:
            with suppress(OSError):  # the listing's own
                os.close(inherited)
        sys.path[:] = _import_path()
        os.chdir("/")
        nothing = os.open(os.devnull, os.O_RDWR)
        for standard in {0, 1} - {descriptor}:
            os.dup2(nothing, standard)
        serve(descriptor)
    finally:
        os._exit(0)


def _import_path() -> list[str]:
    """Ours, without the working folder: a user's `random.py` must not run in the child."""
    working = None
    with suppress(OSError):
        working = os.getcwd()
    package_parent = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    return [*(p for p in sys.path if os.path.isabs(p) and p != working), package_parent]
