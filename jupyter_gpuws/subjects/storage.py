"""What fills the disk."""

from argparse import Namespace

from jupyter_gpuws.render import next_steps
from jupyter_gpuws.render.data import fields_of
from jupyter_gpuws.render.disk import describe_disk, describe_walker
from jupyter_gpuws.subjects.answer import Answer
from jupyter_gpuws.workspace.core import Workspace
from jupyter_gpuws.workspace.storage import scan_and_list

_ENTRIES = 20


def disk(workspace: Workspace, arguments: Namespace) -> Answer:
    top = _ENTRIES if arguments.top is None and not arguments.json else arguments.top
    wanted = ["largest_files"] * arguments.largest + ["most_files"] * arguments.most_files
    if arguments.grown or arguments.since is not None:
        wanted += ["grown", "grown_since"]
    usage, lists = scan_and_list(
        workspace,
        arguments.path,
        arguments.depth,
        top,
        quick=arguments.quick,
        listed=(_ENTRIES if top is None else top) if wanted else None,
        days=1 if arguments.since is None else arguments.since,
    )
    if not (wanted and lists):
        hint = [] if arguments.path else next_steps.after_disk(arguments.program)
        return Answer(
            usage, describe_disk(usage) + hint + describe_walker(usage), not usage.problem_count
        )

    from jupyter_gpuws.render.disk_lists import describe_lists  # a plain scan does not wait for it

    return Answer(
        fields_of(usage) | {name: getattr(lists, name) for name in wanted},
        describe_disk(usage, describe_lists(lists, wanted)) + describe_walker(usage),
        not usage.problem_count,
    )
