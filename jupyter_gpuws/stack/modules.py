"""Recognises the folders that a cluster's `module load` has put in the environment."""

import os
from collections.abc import Mapping


def loaded_modules(variables: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(filter(None, variables.get("LOADEDMODULES", "").split(":")))


def from_module(folder: str, variables: Mapping[str, str]) -> bool:
    inside = os.path.join(folder, "").lower()
    for name, value in variables.items():
        is_easybuild_root = name.startswith("EBROOT") and os.path.isabs(value)
        if is_easybuild_root and inside.startswith(os.path.join(value, "").lower()):
            return True
    # Other sites leave only names such as cuda/12.1, and install to cuda/12.1 or cuda-12.1.
    for module in loaded_modules(variables):
        name, _, version = module.lower().rpartition("/")
        name = os.path.basename(name)
        if name and any(f"/{name}{joint}{version}" in inside for joint in "/-"):
            return True
    return False
