"""The subjects that delete or restore. Without --yes, those that delete only propose."""

from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

from jupyter_gpuws.cleanup.apply import STALE
from jupyter_gpuws.cleanup.inventory import Focus
from jupyter_gpuws.cleanup.types import CleanResult, Trash
from jupyter_gpuws.host.figures import size
from jupyter_gpuws.render import next_steps
from jupyter_gpuws.render.changes import describe_clean, describe_restore
from jupyter_gpuws.render.cost import describe_saving
from jupyter_gpuws.render.document import Line
from jupyter_gpuws.render.trash import warn_of_emptying
from jupyter_gpuws.render.words import counted
from jupyter_gpuws.subjects.answer import Answer, Proposal
from jupyter_gpuws.workspace.cleaning import Cleaning
from jupyter_gpuws.workspace.core import Workspace
from jupyter_gpuws.workspace.roots import as_typed

_DECLINED = Answer(CleanResult(False, 0, ()), [Line("Nothing was deleted.")])


def clean(workspace: Workspace, arguments: Namespace) -> Answer | Proposal:
    def with_hint(answer: Answer) -> Answer:
        hint = [] if arguments.ids else next_steps.after_safe_caches(arguments.program)
        if any(item.reason == STALE for item in cast(CleanResult, answer.result).items):
            hint = next_steps.after_unknown_id(arguments.program)
        return replace(answer, document=answer.document + hint)

    first = _clean(workspace, arguments)
    if isinstance(first, Proposal):
        return replace(first, accept=lambda later: with_hint(first.accept(later)))
    return with_hint(first)


def _clean(workspace: Workspace, arguments: Namespace) -> Answer | Proposal:
    # A cache that is in use is no failure, unless it was asked for by name.
    named = bool(arguments.ids)
    ids = arguments.ids or Cleaning(workspace).safe_ids()
    if _is_decided(arguments):
        return delete_items(ids, workspace, named=named)
    preview = workspace.run(Cleaning(workspace).cleanup(ids, dry_run=True))
    planned = [item.id for item in preview.items if item.status == "planned"]
    label = f"Delete {counted(len(planned), 'item')} ({size(preview.freed_bytes)})"
    accept = partial(delete_items, planned, named=named)
    return _propose(
        arguments, _answer(workspace, preview, named), label, accept if planned else None
    )


def empty_trash(workspace: Workspace, arguments: Namespace) -> Answer | Proposal:
    # With --yes nobody reads the sizes, and counting them takes a third as long as deleting.
    focus = Focus("trash", arguments.older_than, measured=not _is_decided(arguments))
    listing = Cleaning(workspace).inventory(focus).trash(limit=0)
    if _is_decided(arguments):
        return delete_items(listing.ids, workspace)
    preview = workspace.run(Cleaning(workspace).cleanup(listing.ids, dry_run=True))
    if arguments.dry_run or not any(item.status == "planned" for item in preview.items):
        return _answer(workspace, preview)
    proposal = propose_emptying(listing)
    saving = describe_saving(workspace.settings, preview.freed_bytes)
    return replace(proposal, preview=Answer(preview, proposal.preview.document + saving))


def propose_emptying(listing: Trash) -> Proposal:
    label = f"Delete {counted(listing.item_count, 'item')}"
    preview = Answer(listing, warn_of_emptying(listing))
    return Proposal(preview, label, partial(delete_items, listing.ids), _DECLINED)


def restore(workspace: Workspace, arguments: Namespace) -> Answer:
    result = workspace.run(Cleaning(workspace).restoration(arguments.ids))
    succeeded = all(item.status == "restored" for item in result.items)
    return Answer(result, describe_restore(result), succeeded)


def delete(workspace: Workspace, arguments: Namespace) -> Answer | Proposal:
    path = as_typed(arguments.path)
    preview = workspace.run(Cleaning(workspace).deletion(path))
    [item] = preview.items

    def accept(workspace: Workspace) -> Answer:
        _require_not_interrupted(workspace)
        return _answer(workspace, workspace.run(Cleaning(workspace).deletion(path, item.id)))

    if _is_decided(arguments):
        return accept(workspace)
    label = f"Delete {counted(item.files or 0, 'file')} ({size(item.freed_bytes)})"
    return _propose(arguments, _answer(workspace, preview), label, accept)


def delete_items(ids: Sequence[str], workspace: Workspace, *, named: bool = True) -> Answer:
    _require_not_interrupted(workspace)
    return _answer(workspace, workspace.run(Cleaning(workspace).cleanup(ids, confirm=True)), named)


def _require_not_interrupted(workspace: Workspace) -> None:
    if workspace.stop and workspace.stop.is_set():  # Ctrl-C while we were still looking
        raise KeyboardInterrupt


def _is_decided(arguments: Namespace) -> bool:
    return bool(arguments.yes and not arguments.dry_run)


def _propose(
    arguments: Namespace, preview: Answer, label: str, accept: Callable[[Workspace], Answer] | None
) -> Answer | Proposal:
    if arguments.dry_run or accept is None:
        return preview
    return Proposal(preview, label, accept, _DECLINED)


def _answer(workspace: Workspace, result: CleanResult, named: bool = True) -> Answer:
    unwelcome = ("failed", "partial", "skipped") if named else ("failed", "partial")
    succeeded = not any(item.status in unwelcome for item in result.items)
    return Answer(
        result,
        describe_clean(result) + describe_saving(workspace.settings, result.freed_bytes),
        succeeded,
    )
