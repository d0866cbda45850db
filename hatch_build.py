"""Builds the JupyterLab panel, and the native walker where there is a C compiler.

An sdist carries the panel prebuilt, so only a checkout needs Node.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HOW_TO_GET_NODE = """\
Building jupyter-gpuws from a checkout needs Node.js 20.19+ or 22.12+ with npm, but {problem}.
Get one, with no need for root, and install again:
    conda install -c conda-forge nodejs
or download it from https://nodejs.org and put its bin folder on PATH.
A wheel or sdist of jupyter-gpuws installs without Node."""

WALKER_SOURCE = "jupyter_gpuws/disk/_native.c"
WALKER = "jupyter_gpuws/disk/_native.abi3.so"


class BuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        self._build_panel(root)
        if self.target_name != "wheel":
            return
        if problem := compile_walker(root / WALKER_SOURCE, root / WALKER):
            self.app.display_warning(f"Scans will use the slower Python walker: {problem}")
        elif version != "editable":  # which imports it from the checkout
            platform = re.sub(r"[-.]", "_", sysconfig.get_platform())
            build_data.update(pure_python=False, tag=f"cp310-abi3-{platform}")
            build_data["artifacts"].append(f"/{WALKER}")

    def _build_panel(self, root: Path) -> None:
        panel = root / "labextension"
        if (root / "PKG-INFO").exists() and (panel / "dist" / "package.json").exists():
            return
        if problem := _node_problem():
            self.app.abort(HOW_TO_GET_NODE.format(problem=problem))
        installed = panel / "node_modules" / ".package-lock.json"
        locked = panel / "package-lock.json"
        if not installed.exists() or installed.stat().st_mtime < locked.stat().st_mtime:
            subprocess.run(
                ["npm", "ci", "--include=dev", "--ignore-scripts"], cwd=panel, check=True
            )
        subprocess.run(["npm", "run", "build"], cwd=panel, check=True)


def compile_walker(source: Path, target: Path, *flags: str) -> str | None:
    """Returns why it could not."""
    target.unlink(missing_ok=True)  # a running server keeps the old one, and no wheel gets it
    if sys.platform != "linux" or sys.implementation.name != "cpython":
        return "the native one is for CPython on Linux"
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "a free-threaded Python has no stable ABI"
    command = [*shlex.split(os.environ.get("CC") or "cc"), "-O2", "-shared", "-fPIC", "-pthread"]
    command += ["-std=gnu11", "-I", sysconfig.get_path("include"), *flags]
    try:
        done = subprocess.run([*command, source, "-o", target], capture_output=True, text=True)
    except OSError:
        return f"there is no C compiler ({command[0]})"
    return f"the compiler said: {done.stderr.strip()}" if done.returncode else None


def _node_problem() -> str | None:
    for program in ("node", "npm"):
        if shutil.which(program) is None:
            return f"there is no {program} on PATH"
    answer = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout.strip()
    found = re.match(r"v(\d+)\.(\d+)", answer)
    if not found:
        return "the node on PATH does not run"
    release = int(found[1]), int(found[2])
    if (20, 19) <= release < (21, 0) or release >= (22, 12):
        return None
    return f"the one on PATH is {answer}"
