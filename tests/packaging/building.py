"""Builds and installs the project as a user would, away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
# pip and npm need the user's own settings to reach their registries. The product never runs in it.
_INSTALLERS_ENVIRONMENT = dict(os.environ)


def run(*command, cwd=None, without_node=False, check=True):
    environment = dict(_INSTALLERS_ENVIRONMENT)
    if without_node:
        environment["PATH"] = "/nonexistent"
    done = subprocess.run(
        command,
        cwd=cwd,
        env=environment,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert not (check and done.returncode), done.stdout
    return done


def copy_of_checkout(folder: Path) -> Path:
    """A repository with what a commit of the working tree would hold, and nothing built."""
    if not (shutil.which("git") and (CHECKOUT / ".git").exists()):
        pytest.skip("this is not a git checkout")
    listed = run(
        "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT
    )
    for name in filter(None, listed.stdout.split("\0")):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", "--all", cwd=folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run("git", *identity, "commit", "--quiet", "--no-gpg-sign", "--message=Copy", cwd=folder)
    return folder


def install(folder: Path, *requirements: str, without_node=False) -> Path:
    """Gives the Python of a new virtual environment."""
    run(sys.executable, "-m", "venv", folder)
    python = folder / "bin/python"
    run(python, "-m", "pip", "install", "--no-compile", *requirements, without_node=without_node)
    return python
