"""What to type next. `program` is `gpuws` in a terminal, and `%gpuinfo` in a cell."""

from jupyter_gpuws.render.document import Document, Line


def after_disk(program: str) -> Document:
    return _hint(f"To see what can be freed: {program} caches")


def after_items(program: str) -> Document:
    return _hint(f"To delete one, give the id under its name: {program} clean ID")


def after_safe_caches(program: str) -> Document:
    return _hint(f"The Trash and models are left alone. To see them: {program} caches")


def after_unknown_id(program: str) -> Document:
    return _hint(f"To see the ids as they are now: {program} caches")


def after_trash(program: str) -> Document:
    return _hint(
        f"To put one back, give the id under its name: {program} trash restore ID",
        f"To empty the whole Trash: {program} trash empty",
    )


def after_orphans(program: str) -> Document:
    return _hint(f"To end a process that has no notebook: {program} end PID")


def _hint(*lines: str) -> Document:
    return [Line(line, "quiet") for line in lines]
