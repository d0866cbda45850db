"""Modules and search paths that select different major versions of CUDA. It may still work."""

from collections.abc import Iterator

from jupyter_gpuws.doctor.compatibility import major
from jupyter_gpuws.doctor.facts import Facts
from jupyter_gpuws.doctor.toolkits import Selected
from jupyter_gpuws.doctor.types import Finding


def check(facts: Facts) -> Iterator[Finding]:
    real = _one_of_each([each for each in facts.selections if each.exists])
    named = _one_of_each(list(facts.selections))
    if facts.has_only_amd or len(named) < 2:
        return
    shown = real if len(real) > 1 else named
    has_modules = any(each.by == "module" for each in shown)
    yield Finding(
        "mixed-cuda-versions",
        "warning" if len(real) > 1 else "info",
        "This session mixes CUDA versions",
        " ".join(map(_sentence, shown)),
        "Keep one CUDA version: "
        + ("load only modules that were built for it, and " if has_modules else "")
        + "take the others out of these variables, in your job script or your shell's start-up "
        "file. Then start Jupyter again.",
    )


def _one_of_each(selections: list[Selected]) -> list[Selected]:
    first: dict[int | None, Selected] = {}
    for each in selections:
        first.setdefault(major(each.release), each)
    return list(first.values())


def _sentence(each: Selected) -> str:
    where = f"The module {each.name}" if each.by == "module" else f"{each.name} in {each.by}"
    return f"{where} is for CUDA {each.release}{'' if each.exists else ', but does not exist'}."
