"""Asks NVML for one figure at a time, so that each fails on its own."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

import pynvml

from jupyter_gpuws.gpu import reasons

Query = Callable[[], Any]

_CAUSES: dict[int | None, str] = {
    pynvml.NVML_ERROR_NOT_SUPPORTED: reasons.NOT_REPORTED,
    pynvml.NVML_ERROR_NO_PERMISSION: reasons.NOT_ALLOWED,
    pynvml.NVML_ERROR_FUNCTION_NOT_FOUND: reasons.TOO_OLD,
    pynvml.NVML_ERROR_GPU_IS_LOST: reasons.GPU_LOST,
    pynvml.NVML_ERROR_RESET_REQUIRED: reasons.GPU_NEEDS_RESET,
}
# The binding decodes names itself, and some WSL drivers return bytes that are not text.
_FAILURES = (pynvml.NVMLError, UnicodeDecodeError)


class Figures:
    """Remembers why each missing figure is missing."""

    def __init__(self) -> None:
        self._missing: dict[str, list[str]] = {}

    def read(self, label: str, *queries: Query) -> Any:
        """The first answer, or None."""
        causes = []
        for ask in queries:
            try:
                return ask()
            except _FAILURES as error:
                causes.append(_cause(error))
        # That one variant of a call is absent says less than how another one failed.
        self.note(label, next((c for c in causes if c != reasons.TOO_OLD), reasons.TOO_OLD))
        return None

    def note(self, label: str, cause: str) -> None:
        self._missing.setdefault(cause, []).append(label)

    @property
    def problem(self) -> str | None:
        return reasons.problem_text(self._missing) if self._missing else None


def if_any(*queries: Query) -> Any:
    """For a figure that many healthy GPUs lack."""
    for ask in queries:
        with suppress(*_FAILURES):
            return ask()
    return None


def query(function: str, *arguments: object) -> Query:
    """By name, because older bindings lack some calls, just as older drivers do."""
    return partial(getattr(pynvml, function, _not_found), *arguments)


def _not_found(*arguments: object) -> NoReturn:
    raise pynvml.NVMLError(pynvml.NVML_ERROR_FUNCTION_NOT_FOUND)


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return reasons.GARBLED
    return _CAUSES.get(getattr(error, "value", None)) or reasons.read_failed(str(error))
