"""Builds the JupyterLab panel. An sdist carries it prebuilt, so only a checkout needs Node."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HOW_TO_GET_NODE = """\
Building jupyter-gpuws from a checkout needs Node.js 20.19+ or 22.12+ with npm, but {problem}.
Get one, with no need for root, and install again:
    conda install -c conda-forge nodejs
or download it from https://nodejs.org and put its bin folder on PATH.
A wheel or sdist of jupyter-gpuws installs without Node."""


class PanelBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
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
