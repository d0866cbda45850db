"""Searches every place at once and merges the results. For a child: it abandons its threads."""

import os
import threading
import time

from jupyter_gpuws.stack.environment import Environment
from jupyter_gpuws.stack.places import Place, places
from jupyter_gpuws.stack.types import Component


class _Search(threading.Thread):
    """One place has one thread, so that a dead mount costs only what is on it."""

    def __init__(self, place: Place) -> None:
        super().__init__(daemon=True)
        self.place = place
        self.found: list[tuple[str, Component]] = []  # each with its real folder
        self.problems: list[str] = []

    def run(self) -> None:
        try:
            for install in self.place.installs():
                if component := install.identify(self.problems):
                    self.found.append((os.path.realpath(install.folder), component))
        except OSError as error:
            self.problems.append(f"Could not look in {self.place.folder}: {error.strerror}.")


def survey(environment: Environment, seconds: float) -> tuple[list[Component], list[str]]:
    """The installs found within `seconds`, the most relevant first, and the problems met."""
    searches = [_Search(place) for place in places(environment)]
    for search in searches:
        search.start()
    give_up_at = time.monotonic() + seconds
    components: list[Component] = []
    problems: list[str] = []
    seen: set[tuple[str, str]] = set()
    for search in searches:
        search.join(max(0, give_up_at - time.monotonic()))
        if search.is_alive():
            problems.append(f"{search.place.folder} did not answer in time, and was skipped.")
        problems += search.problems
        # Variables and symlinks lead to one install by many names. The first one counts.
        new: dict[tuple[str, str, str | None], Component] = {}
        for folder, component in list(search.found):
            if (component.name, folder) not in seen:
                new.setdefault((component.name, folder, component.version), component)
        seen.update(key[:2] for key in new)
        components += new.values()
    return components, list(dict.fromkeys(problems))
