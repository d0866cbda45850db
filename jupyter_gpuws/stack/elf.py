"""What a shared library asks of the loader. Only its headers are read, however large it is."""

from dataclasses import dataclass

from elftools.common.exceptions import ELFError
from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile


@dataclass(frozen=True)
class Elf:
    needed: tuple[str, ...]
    rpath: str | None  # None beside a RUNPATH, because the loader then ignores it
    runpath: str | None


def read_elf(path: str) -> Elf | None:
    """None for a file that is not a shared library."""
    try:
        with open(path, "rb") as file:
            elf = ELFFile(file)
            # By its header alone: making the other sections would parse their hash tables.
            headers = map(elf._get_section_header, range(elf.num_sections()))
            index = next((n for n, h in enumerate(headers) if h["sh_type"] == "SHT_DYNAMIC"), None)
            section = None if index is None else elf.get_section(index)
            if not isinstance(section, DynamicSection):
                return None
            tags = [vars(tag) for tag in section.iter_tags()]
    except (OSError, ELFError, ValueError):
        return None

    def values(name: str) -> list[str]:
        return [tag[name] for tag in tags if name in tag]

    runpath = next(iter(values("runpath")), None)
    rpath = next(iter(values("rpath")), None) if runpath is None else None
    return Elf(tuple(values("needed")), rpath, runpath)
