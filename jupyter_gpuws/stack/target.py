"""Whose stack to read."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from jupyter_gpuws.errors import BadRequest
from jupyter_gpuws.stack import interpreter, process
from jupyter_gpuws.stack.environment import Environment, current_environment


@dataclass(frozen=True)
class Target:
    """Another Python (a path, a name on PATH or an environment's folder), a process, or neither."""

    python: str | None = None
    pid: int | None = None


THIS_PROCESS = Target()


def locator(target: Target | Environment) -> Callable[[], Environment]:
    """Notes what only this process knows. What it returns reads files, so call that in a child."""
    if isinstance(target, Environment):
        return partial(process.with_live_facts, target)
    if target.python is not None and target.pid is not None:
        raise BadRequest("Name a Python or a process, not both.")
    if target.pid is not None:
        return partial(process.environment_of, target.pid)
    if target.python is None:
        return locator(current_environment())
    if not target.python or "\0" in target.python:
        raise BadRequest(f"{target.python!r} is not a path.")
    try:
        working = os.getcwd()
    except OSError:  # it has been deleted
        working = "/"
    return partial(interpreter.environment_named, target.python, dict(os.environ), working)
