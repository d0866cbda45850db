from jupyter_gpuws import find_caches
from jupyter_gpuws.cleanup.catalogue import entry_of
from jupyter_gpuws.workspace.core import Workspace


def items(key):
    """The items of one catalogue entry."""
    return [each for each in find_caches().items if entry_of(each.id).key == key]


def item(key):
    [found] = items(key)
    return found


def trash_listing():
    return Workspace.load().inventory(trash_only=True).trash()
