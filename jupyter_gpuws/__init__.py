"""Disk usage, safe cleanup and GPU status for Jupyter.

The names in `__all__` are the public interface; every submodule is internal. They load on first
use, because Jupyter, IPython and each of our child processes import this module as they start.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    raise AttributeError(name)
