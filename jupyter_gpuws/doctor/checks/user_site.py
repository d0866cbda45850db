"""Packages from `pip install --user` are imported instead of an environment's own."""

import os
import re
from collections.abc import Iterator

from jupyter_gpuws.doctor.facts import Facts
from jupyter_gpuws.doctor.types import Finding
from jupyter_gpuws.doctor.wording import together
from jupyter_gpuws.stack.types import Package
from jupyter_gpuws.stack.wheels import KNOWN

# Compiled against each other. A second copy of anything else is rarely why a GPU fails.
# nvidia-ml-py is plain Python, and `pip install --user` of this package puts it there.
_BESIDE = r"nvidia-(?!ml-py|pyindex).+|jaxlib|jax-(cuda|rocm).+|triton|numpy"
_STACK = re.compile("|".join([*(entry.packages for entry in KNOWN.values()), _BESIDE]))
_NAMED = 4


def check(facts: Facts) -> Iterator[Finding]:
    user = facts.stack.environment.user_site
    first: dict[str, Package] = {}
    hidden: dict[str, Package] = {}
    for package in facts.stack.packages:
        winner = first.setdefault(package.name, package)
        is_hidden = user and winner.site == os.path.normpath(user) and package.site != winner.site
        if is_hidden and winner.version != package.version and _STACK.fullmatch(package.name):
            hidden.setdefault(package.name, package)
    if not hidden:
        return
    names = sorted(hidden, key=lambda name: name.startswith("nvidia"))
    pairs = [f"{name} {first[name].version} hides {hidden[name].version}" for name in names]
    pairs[_NAMED:] = [f"{len(pairs) - _NAMED} more do the same"] if pairs[_NAMED:] else []
    # Where the environment cannot be changed, this is the way to get another version.
    is_only_way = facts.installer.into != "environment" and not facts.installer.conda
    yield Finding(
        "user-site-shadowing",
        "info" if is_only_way else "warning",
        "Your own packages hide those of this environment",
        f"In {user}, {together(pairs)}.",
        "If you did not mean that, set PYTHONNOUSERSITE=1 before Jupyter starts, or in the "
        "kernel's kernel.json. Or remove your copies with the command: other environments with "
        "this Python version lose them too. Then restart the kernel.",
        facts.installer.uninstall_from_user(*names),
    )
