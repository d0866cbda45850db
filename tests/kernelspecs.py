"""A kernel whose environment lacks this package."""

import json
import sysconfig
from pathlib import Path

from tests.stack.staging import VirtualEnvironment


def kernel_of_its_own(scratch: Path, name: str = "vision", **variables: str) -> VirtualEnvironment:
    """It borrows ipykernel by a path entry, which does not bring our editable install with it."""
    environment = VirtualEnvironment(scratch / name)
    environment.write(environment.site / "borrowed.pth", sysconfig.get_path("purelib"))
    command = [str(environment.executable), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {"argv": command, "display_name": name, "language": "python", "env": variables}
    folder = scratch / "home/.local/share/jupyter/kernels" / name
    folder.mkdir(parents=True)
    (folder / "kernel.json").write_text(json.dumps(spec))
    return environment
