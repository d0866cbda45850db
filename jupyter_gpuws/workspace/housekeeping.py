"""The cleanups that an operator has asked to be made unattended."""

from jupyter_gpuws.cleanup.inventory import Focus
from jupyter_gpuws.cleanup.types import CleanResult
from jupyter_gpuws.disk.types import DiskLimit
from jupyter_gpuws.workspace.cleaning import Cleaning
from jupyter_gpuws.workspace.core import Work


def trash_expiry(cleaning: Cleaning) -> Work[CleanResult] | None:
    """An item without a date has no age, and so never expires."""
    days = cleaning.workspace.settings.trash_expiry_days
    if days is None:
        return None
    ids = cleaning.inventory(Focus("trash", days, measured=False)).trash(limit=0).ids
    return cleaning.cleanup(ids, confirm=True, action="housekeeping") if ids else None


def cache_cleanup(cleaning: Cleaning, limit: DiskLimit) -> Work[CleanResult] | None:
    threshold = cleaning.workspace.settings.clean_above_percent
    if threshold is None or limit.percent is None or limit.percent < threshold:
        return None
    ids = cleaning.safe_ids()
    return cleaning.cleanup(ids, action="housekeeping") if ids else None
