"""The Hub's users. Under root each has a uid of its own, which needs no account."""

import os
import shlex
import stat
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import jupyter_gpuws
from tests.fakes.nvml import no_library_environment
from tests.fence import fenced_environment, write_settings
from tests.running import in_namespaces

UIDS = {"first": 64_101, "second": 64_102}
HAVE_OWN_UIDS = os.geteuid() == 0


@dataclass
class User:
    """`folder` is this user's fence. It lies in the test's own."""

    name: str
    folder: Path
    environment: dict[str, str]

    @classmethod
    def within(cls, scratch: Path, name: str) -> "User":
        folder = scratch / name
        environment = without_proxies(fenced_environment(folder))
        environment |= no_library_environment(folder / "nvml") | {"USER": name, "LOGNAME": name}
        return cls(name, folder, environment)

    @property
    def home(self) -> Path:
        return self.folder / "home"

    def configure(self, **settings) -> None:
        write_settings(self.folder, **settings)

    def take_over(self) -> list[str]:
        """Gives the folder to this user, and returns a prefix that runs a command as them."""
        if not HAVE_OWN_UIDS:
            return []
        uid = UIDS[self.name]
        subprocess.run(["chown", "-RP", f"{uid}:{uid}", self.folder], check=True)
        needed = [sys.prefix, sys.base_prefix, *jupyter_gpuws.__path__, self.folder.parent]
        setup = _within_reach([Path(path).resolve() for path in needed])
        become = ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]
        return [*in_namespaces("--mount", setup=setup), *become]


def without_proxies(environment: dict[str, str]) -> dict[str, str]:
    return {k: value for k, value in environment.items() if not k.lower().endswith("_proxy")}


def _within_reach(paths: list[Path]) -> str:
    """Python and the scratch folder may lie in folders that only root can enter.

    In a mount namespace, these shell lines cover each with an open one that holds just `paths`.
    """
    below = defaultdict(list)
    for path in paths:
        closed = [folder for folder in path.parents if not folder.stat().st_mode & stat.S_IXOTH]
        if closed:
            below[closed[-1]].append(path)
    lines = ["staged=$(mktemp -d -p /dev/shm)"]
    for folder, inside in below.items():
        lines.append("mount -t tmpfs -o mode=755 tmpfs $staged")
        for path in inside:
            twin = f"$staged/{shlex.quote(str(path.relative_to(folder)))}"
            lines += [f"mkdir -p {twin}", f"mount --rbind {shlex.quote(str(path))} {twin}"]
        lines.append(f"mount --move $staged {shlex.quote(str(folder))}")
    return "\n".join([*lines, "rmdir $staged", 'cd "$PWD"'])
