"""Our own failures, which must stop nothing, and how a full disk is reported to the browser."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from tornado import web


@contextmanager
def survived(log: logging.Logger) -> Iterator[None]:
    try:
        yield
    except Exception:
        log.warning("A step of GPU Workspace's full-disk rescue failed", exc_info=True)


def not_saved(status: int = 507) -> web.HTTPError:
    advice = "The disk is full. Free space in the GPU Workspace panel, then save again."
    return web.HTTPError(status, advice)
