"""The last ten minutes of each GPU."""

from collections import deque
from dataclasses import dataclass

from jupyter_gpuws.gpu.types import GpuStatus

SECONDS = 600


@dataclass(frozen=True)
class Series:
    """The three lists run in step. There are no samples for a time in which nobody looked."""

    index: int
    uuid: str | None
    at: tuple[float, ...]
    utilization_percent: tuple[int | None, ...]
    memory_used_bytes: tuple[int | None, ...]


class GpuHistory:
    def __init__(self) -> None:
        self._points: dict[tuple[int, str | None], deque[tuple[float, int | None, int | None]]] = {}

    def add(self, status: GpuStatus) -> None:
        for gpu in status.gpus:
            point = (status.sampled_at, gpu.utilization_percent, gpu.memory_used_bytes)
            self._points.setdefault((gpu.index, gpu.uuid), deque()).append(point)
        for key, points in list(self._points.items()):
            while points and points[0][0] < status.sampled_at - SECONDS:
                points.popleft()
            if not points:
                del self._points[key]

    def series(self) -> list[Series]:
        return [Series(*key, *zip(*points, strict=True)) for key, points in self._points.items()]
