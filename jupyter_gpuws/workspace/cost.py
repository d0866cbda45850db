"""Estimates from the operator's prices. Nothing here knows the real bill."""

import time
from dataclasses import dataclass

from jupyter_gpuws.disk.totals import kept_totals
from jupyter_gpuws.host.ownership import server_above
from jupyter_gpuws.host.paths import home_folder
from jupyter_gpuws.settings import Settings

_GIB = 2**30


@dataclass(frozen=True)
class Cost:
    """An amount is None without its price. Only the server knows `idle_seconds`."""

    currency: str
    gpu_hourly_price: float | None
    storage_monthly_price: float | None
    running_seconds: float | None
    running_cost: float | None
    idle_seconds: float | None
    idle_cost: float | None
    storage_bytes: int | None
    storage_monthly_cost: float | None


def estimate(
    settings: Settings, running: float | None, idle: float | None, stored: int | None
) -> Cost:
    hourly = settings.gpu_hourly_price

    def for_time(seconds: float | None) -> float | None:
        return None if hourly is None or seconds is None else hourly * seconds / 3600

    return Cost(
        settings.currency,
        hourly,
        settings.storage_monthly_price,
        running,
        for_time(running),
        idle,
        for_time(idle),
        stored,
        monthly_cost(settings, stored),
    )


def monthly_cost(settings: Settings, stored: int | None) -> float | None:
    price = settings.storage_monthly_price
    return None if price is None or stored is None else price * stored / _GIB


def estimate_here(settings: Settings, stored: int | None = None) -> Cost:
    """For a command or a cell: of the server above it, and of `stored` or the kept scan of home."""
    if stored is None and (totals := kept_totals(home_folder())):
        stored = totals[0]
    server = server_above()
    running = time.time() - server.started_at if server else None
    return estimate(settings, running, None, stored)
