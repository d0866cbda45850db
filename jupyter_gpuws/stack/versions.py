"""The versions of a Python's GPU stack, read in a child so that no dead mount holds the caller."""

from collections.abc import Callable
from functools import partial

from jupyter_gpuws.errors import WorkspaceError
from jupyter_gpuws.host import child
from jupyter_gpuws.host.platform import require_linux
from jupyter_gpuws.stack.environment import Environment, current_environment
from jupyter_gpuws.stack.survey import listed, survey
from jupyter_gpuws.stack.target import THIS_PROCESS, Target, locator
from jupyter_gpuws.stack.types import Versions

# The child gives up on slow folders first, which leaves it time to report the others.
SEARCH_SECONDS = 5.0
DEADLINE_SECONDS = 9.0


def read_versions(target: Target | Environment = THIS_PROCESS) -> Versions:
    """Raises only if it cannot tell which Python is meant. Other failures are `problems`."""
    require_linux()
    target = current_environment() if target == THIS_PROCESS else target
    read = partial(_read, locator(target), SEARCH_SECONDS)
    try:
        return child.call(read, deadline=DEADLINE_SECONDS)
    except (WorkspaceError, OSError) as error:
        if isinstance(target, Target):
            raise
        return listed(target, [], [f"Could not read the versions. {error}"])


def _read(locate: Callable[[], Environment], seconds: float) -> Versions:
    return survey(locate(), seconds).versions
