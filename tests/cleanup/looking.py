from jupyter_gpuws import clean, find_caches
from jupyter_gpuws.cleanup.caches import plan_cache
from jupyter_gpuws.cleanup.catalogue import BUILT_IN, is_of
from jupyter_gpuws.cleanup.discovery import find_sites
from jupyter_gpuws.cleanup.inventory import Focus
from jupyter_gpuws.cleanup.remove import Remover
from jupyter_gpuws.cleanup.site import Scope, Surroundings
from jupyter_gpuws.host.child import Task
from jupyter_gpuws.settings import load_settings
from jupyter_gpuws.workspace.cleaning import Cleaning
from jupyter_gpuws.workspace.core import Workspace


def items(key):
    """The items of one catalogue entry."""
    [entry] = [each for each in BUILT_IN if each.key == key]
    return [each for each in find_caches().items if is_of(entry, each.id)]


def item(key):
    [found] = items(key)
    return found


def trash_listing():
    return Cleaning(Workspace.load()).inventory(Focus("trash")).trash()


def clean_everything():
    """Asks for every listed item, even those that are only shown, and confirms."""
    return clean([each.id for each in find_caches().items], confirm=True)


def clean_cache(key, between=lambda: None, should_stop=lambda freed: False):
    """In this process, so that a test can step in between planning and deleting, or stop it."""
    [site] = [
        *find_sites(Surroundings(Scope(load_settings()), Task()), lambda entry: entry.key == key)
    ]
    with site.open() as fence:
        [plan] = plan_cache(site, fence)
        between()
        remover = Remover(fence, should_stop)
        remover.remove(plan.units)
    return remover
