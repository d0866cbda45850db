"""Takes the tools' own locks, and ours. None of them creates a file."""

import errno
import os
import sys
from collections.abc import Iterable
from contextlib import ExitStack, suppress

from jupyter_gpuws.cleanup.guard import Fence, Kept
from jupyter_gpuws.cleanup.plan import Parts

if sys.platform != "win32":  # there the magics must still load, to say what they cannot do
    import fcntl
    import resource

_HELD = (errno.EAGAIN, errno.EACCES)


def lock_out_other_cleanups(fence: Fence) -> None:
    """Until the fence closes. Where folders have no locks, as on NFS, two runs share the work."""
    try:
        fcntl.flock(fence.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in _HELD:
            raise Kept("another cleanup is working there") from None


def take_locks(fence: Fence, locks: Iterable[Parts], held: ExitStack) -> None:
    # A data set has a lock for each of its files.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    for *folder, name in dict.fromkeys(locks):
        try:
            with fence.inside(folder):
                flags = os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK
                descriptor = os.open(name, flags, dir_fd=fence.descriptor)
        except FileNotFoundError:
            continue
        held.callback(os.close, descriptor)
        try:
            _lock(descriptor)
        except OSError as error:
            if error.errno in _HELD:
                raise Kept(f"a process holds its lock, {fence.path(*folder, name)}") from None
            # Otherwise this filesystem has no locks, and the tool cannot hold one either.


def _lock(descriptor: int) -> None:
    # Tools use either kind, and locally the two do not see each other. On NFS they do, and would
    # conflict if we held both, so the record lock is tried first and retaken only if it can be.
    fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    fcntl.lockf(descriptor, fcntl.LOCK_UN)
    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno not in _HELD:
            raise
