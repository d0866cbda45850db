"""The versions of a Python's GPU stack, read in a child so that no dead mount holds the caller."""

from functools import partial

from jupyter_gpuws.errors import WorkspaceError
from jupyter_gpuws.host import child
from jupyter_gpuws.host.platform import require_linux
from jupyter_gpuws.stack.environment import Environment, current_environment
from jupyter_gpuws.stack.survey import survey
from jupyter_gpuws.stack.types import NAMES, Component, Versions

# The child gives up on slow folders first, which leaves it time to report the others.
SEARCH_SECONDS = 5.0
DEADLINE_SECONDS = 8.0


def read_versions(environment: Environment | None = None) -> Versions:
    """Of the current Python by default. On Linux this never raises: failures are `problems`."""
    require_linux()
    environment = environment or current_environment()
    try:
        found, problems = child.call(
            partial(survey, environment, SEARCH_SECONDS), deadline=DEADLINE_SECONDS
        )
    except (WorkspaceError, OSError) as error:
        found, problems = [], [f"Could not read the versions. {error}"]
    components = []
    for name in NAMES:
        components += [each for each in found if each.name == name] or [Component(name)]
    return Versions(environment.python, environment.executable, tuple(components), tuple(problems))
