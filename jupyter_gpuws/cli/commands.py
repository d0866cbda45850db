"""What each command does. Each returns whether all of it succeeded."""

from argparse import Namespace
from collections.abc import Callable, Sequence

from jupyter_gpuws.cleanup.types import CleanResult
from jupyter_gpuws.cli.terminal import Terminal
from jupyter_gpuws.render.cleanup import (
    describe_caches,
    describe_clean,
    describe_trash,
    summarise_caches,
    trash_warning,
)
from jupyter_gpuws.render.disk import describe_disk
from jupyter_gpuws.render.document import Document, Line
from jupyter_gpuws.render.machine import describe_gpus, describe_versions
from jupyter_gpuws.workspace.core import Workspace

_OVERVIEW_ENTRIES = 5
_DISK_ENTRIES = 20
_WHOSE = "of this Python"


def overview(workspace: Workspace, terminal: Terminal, arguments: Namespace) -> bool:
    usage = workspace.disk(top=_OVERVIEW_ENTRIES)
    found = workspace.inventory().caches
    gpus = workspace.gpus()
    stack = workspace.versions(gpus)
    terminal.show(
        {"disk": usage, "caches": found, "gpu": gpus, "versions": stack},
        describe_disk(usage)
        + summarise_caches(found, "gpuws clean", "gpuws trash empty")
        + describe_gpus(gpus)
        + describe_versions(stack, _WHOSE, brief=True),
    )
    return not usage.problem_count


def disk(workspace: Workspace, terminal: Terminal, arguments: Namespace) -> bool:
    top = _DISK_ENTRIES if arguments.top is None and not terminal.as_json else arguments.top
    usage = workspace.disk(arguments.path, arguments.depth, top)
    terminal.show(usage, describe_disk(usage))
    return not usage.problem_count


def caches(workspace: Workspace, terminal: Terminal, arguments: Namespace) -> bool:
    found = workspace.inventory().caches
    terminal.show(found, describe_caches(found))
    return True


def clean(workspace: Workspace, terminal: Terminal, arguments: Namespace) -> bool:
    _require_a_way_to_consent(workspace, terminal, arguments)
    ids = arguments.ids or workspace.safe_ids()
    result = _delete(workspace, terminal, arguments, ids, [])
    # A cache that is in use is no failure, unless it was asked for by name.
    unwelcome = ("failed", "partial", "skipped") if arguments.ids else ("failed", "partial")
    return not any(item.status in unwelcome for item in result.items)


def trash(workspace: Workspace, terminal: Terminal, arguments: Namespace) -> bool:
    if arguments.action == "empty":
        return _empty_trash(workspace, terminal, arguments)
    listing = workspace.inventory(trash_only=True).trash()
    terminal.show(listing, describe_trash(listing))
    return True


def gpu(workspace: Workspace, terminal: Terminal, arguments: Namespace) -> bool:
    status = workspace.gpus()
    terminal.show(status, describe_gpus(status))
    return status.state not in ("unresponsive", "error")


def versions(workspace: Workspace, terminal: Terminal, arguments: Namespace) -> bool:
    stack = workspace.versions()
    terminal.show(stack, describe_versions(stack, _WHOSE))
    return not stack.problems


def _empty_trash(workspace: Workspace, terminal: Terminal, arguments: Namespace) -> bool:
    _require_a_way_to_consent(workspace, terminal, arguments)
    listing = workspace.inventory(trash_only=True).trash(limit=0)
    result = _delete(workspace, terminal, arguments, listing.ids, [Line(trash_warning(listing))])
    return all(item.status in ("cleaned", "planned") for item in result.items)


def _require_a_way_to_consent(
    workspace: Workspace, terminal: Terminal, arguments: Namespace
) -> None:
    if not arguments.dry_run:
        workspace.require_writable()
        if not arguments.yes:
            terminal.require_interactive()


def _delete(
    workspace: Workspace,
    terminal: Terminal,
    arguments: Namespace,
    ids: Sequence[str],
    warning: Document,
) -> CleanResult:
    if terminal.stop.is_set():  # Ctrl-C while we were still looking
        raise KeyboardInterrupt
    if arguments.yes and not arguments.dry_run:
        result = workspace.clean(ids, confirm=True)
    else:
        result = workspace.clean(ids, dry_run=True)
        planned = [item.id for item in result.items if item.status == "planned"]
        if planned and not arguments.dry_run:
            if not terminal.confirm(describe_clean(result) + warning, "Delete?"):
                nothing = CleanResult(dry_run=False, freed_bytes=0, items=())
                terminal.show(nothing, [Line("Nothing was deleted.")])
                return nothing
            result = workspace.clean(planned, confirm=True)
    terminal.show(result, describe_clean(result))
    return result


COMMANDS: dict[str | None, Callable[[Workspace, Terminal, Namespace], bool]] = {
    None: overview,
    "disk": disk,
    "caches": caches,
    "clean": clean,
    "trash": trash,
    "gpu": gpu,
    "versions": versions,
}
