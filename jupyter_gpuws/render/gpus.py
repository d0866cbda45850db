"""GPUs and their owners in words. `labextension/src/models/holdings.ts` groups them alike."""

import time
from collections.abc import Iterator, Sequence

from jupyter_gpuws.gpu.history import SECONDS, Series
from jupyter_gpuws.gpu.types import STATES_WITHOUT_GPU, Gpu, GpuProcess, GpuSlice, GpuStatus
from jupyter_gpuws.host.figures import UNKNOWN, duration, size
from jupyter_gpuws.render.document import (
    Bar,
    Cell,
    Column,
    Document,
    Heading,
    Line,
    Row,
    Spark,
    Table,
)

_COLUMNS = (
    Column("GPU"),
    Column("Memory", "figure"),
    Column("", "code"),
    Column("Busy", "figure"),
    Column("Temp", "figure"),
    Column("Power", "figure"),
)
_HIDDEN = "hidden by CUDA_VISIBLE_DEVICES"
_LOST_BY_ENDING = (
    "Ending it, with its workers, loses whatever it has not saved, such as a model in training."
)
_NAMED_PIDS = 3
_SPARK_POINTS = 60


def describe_gpus(status: GpuStatus, history: Sequence[Series] | None = None) -> Document:
    facts = [f"driver {status.driver_version}"] if status.driver_version else []
    facts += [f"up to CUDA {status.cuda_version}"] if status.cuda_version else []
    document: Document = [Heading("GPUs", ", ".join(facts))]
    if status.reason:
        calm = status.state in STATES_WITHOUT_GPU
        document.append(Line(status.reason, "plain" if calm else "warning"))
    columns = _COLUMNS if history is None else (*_COLUMNS, Column("Busy lately", "code"))
    rows = []
    for gpu in status.gpus:
        series = [
            each for each in history or () if (each.index, each.uuid) == (gpu.index, gpu.uuid)
        ]
        rows += [[*_gpu(gpu), *map(_spark, series)], *_below(gpu)]
    if rows:
        document.append(Table(columns, [[*row, *[""] * (len(columns) - len(row))] for row in rows]))
    for gpu in status.gpus:
        document += [Line(f"GPU {gpu.index}: {words}", "warning") for words in gpu.warnings]
    return document + [Line(note, "quiet") for note in status.notes]


def warn_of_ending(process: GpuProcess) -> Document:
    facts = [f"holds {size(process.memory_bytes)}"] if process.memory_bytes else ["has a GPU open"]
    if process.started_at:
        facts.append(f"started {duration(time.time() - process.started_at)} ago")
    return [
        Heading(f"{process.name} (pid {process.pid})", ", ".join(facts)),
        Line(process.command or "", "quiet"),
        Line(_LOST_BY_ENDING, "warning"),
    ]


def _gpu(gpu: Gpu) -> Row:
    notes = ["shares the system's memory"] if gpu.unified_memory else []
    if gpu.visible is False:
        notes.append(_HIDDEN if gpu.vendor == "nvidia" else "hidden from this process")
    elif gpu.cuda_index not in (None, gpu.index):
        notes.append(f"cuda:{gpu.cuda_index} here")
    return [
        Cell(f"{gpu.index} · {gpu.name or 'Unknown GPU'}", " · ".join(notes), gpu.problem),
        *_memory(gpu),
        _figure(gpu.utilization_percent, "%"),
        _figure(gpu.temperature_celsius, " °C"),
        _figure(gpu.power_watts, " W"),
    ]


def _below(gpu: Gpu) -> Iterator[Row]:
    for part in gpu.slices:
        hidden = _HIDDEN if part.visible is False and gpu.visible else None
        title = " · ".join(filter(None, (f"Slice {part.index}", part.name)))
        yield [Cell(title, hidden, indent=1), *_memory(part)]
        yield from _holdings([each for each in gpu.processes if each.slice_index == part.index], 2)
    yield from _holdings([each for each in gpu.processes if each.slice_index is None], 1)


def _holdings(processes: Sequence[GpuProcess], indent: int) -> Iterator[Row]:
    groups: dict[object, list[GpuProcess]] = {}
    for each in processes:
        alone = each.pid if each.owner in ("user", "server") else None
        groups.setdefault((each.owner, each.kernel_id, each.terminal, alone), []).append(each)
    totals = {key: sum(each.memory_bytes or 0 for each in group) for key, group in groups.items()}
    for key in sorted(groups, key=lambda key: -totals[key]):
        group = groups[key]
        is_known = any(each.memory_bytes is not None for each in group)
        memory = "has it open" if all(each.only_open for each in group) else UNKNOWN
        cell = Cell(_title(group[0]), _details(group), indent=indent)
        yield [cell, size(totals[key]) if is_known else memory]


def _title(process: GpuProcess) -> str:
    return {
        "notebook": process.notebook or "Notebook",
        "console": process.notebook or "Console",
        "kernel": f"Kernel {(process.kernel_id or '')[:8]}",
        "terminal": f"Terminal {process.terminal}",
        "server": "Jupyter server",
        "user": process.name or "Process",
        "other-user": "Other users",
        "unattributed": "Unattributed",
    }[process.owner]


def _details(group: Sequence[GpuProcess]) -> str:
    first = group[0]
    pids = ", ".join(str(each.pid) for each in group[:_NAMED_PIDS])
    more = f" and {len(group) - _NAMED_PIDS} more" if len(group) > _NAMED_PIDS else ""
    details = [f"{'host ' * (first.owner == 'unattributed')}pid {pids}{more}"]
    if first.owner == "user":
        details.append(f"left by {first.notebook}" if first.notebook else "no notebook")
    return " · ".join(details)


def _memory(device: Gpu | GpuSlice) -> Row:
    used, total = device.memory_used_bytes, device.memory_total_bytes
    return [
        f"{size(used)} of {size(total)}" if total else size(used),
        Bar(min(used / total, 1)) if used is not None and total else "",
    ]


def _spark(series: Series) -> Spark:
    """The newest on the right. It covers more time as there is more, up to the whole history."""
    width = min(max(series.at[-1] - series.at[0], _SPARK_POINTS), SECONDS) / _SPARK_POINTS
    buckets: list[list[int]] = [[] for _ in range(_SPARK_POINTS)]
    for at, percent in zip(series.at, series.utilization_percent, strict=True):
        if percent is not None:
            buckets[-1 - min(int((series.at[-1] - at) / width), _SPARK_POINTS - 1)].append(percent)
    return Spark(tuple(sum(each) / len(each) / 100 if each else None for each in buckets))


def _figure(value: float | None, unit: str) -> str:
    return UNKNOWN if value is None else f"{int(value + 0.5)}{unit}"
