"""`%gpuinfo clean`: running the cell deletes nothing, unless it says --yes."""

from argparse import Namespace

from jupyter_gpuws.magics.output import Output
from jupyter_gpuws.render.cleanup import describe_clean
from jupyter_gpuws.render.document import Line
from jupyter_gpuws.workspace.core import Workspace


def show_clean(workspace: Workspace, output: Output, arguments: Namespace) -> None:
    deleting = arguments.yes and not arguments.dry_run
    if output.is_live and not (deleting or arguments.dry_run):
        from jupyter_gpuws.magics.buttons import CleanButtons  # ipywidgets is slow to import

        CleanButtons(workspace, output, arguments.ids).show()
        return
    ids = arguments.ids or workspace.safe_ids()
    result = workspace.clean(ids, confirm=deleting, dry_run=not deleting)
    document = describe_clean(result)
    if result.freed_bytes and not (deleting or arguments.dry_run):
        document.append(Line("Nothing was deleted. Add --yes to delete it.", "quiet"))
    output.show(result, document)
