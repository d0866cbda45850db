"""What a cell did with the GPUs, in words."""

from jupyter_gpuws.gpu.recording import GpuUse, Usage
from jupyter_gpuws.host.figures import UNKNOWN, long_duration, size
from jupyter_gpuws.render.document import Cell, Column, Document, Heading, Line, Row, Table

_COLUMNS = (Column("GPU"), Column("Peak memory", "figure"), Column("Mean busy", "figure"))
_MOVE_TO_GPU = (
    "If you meant it to, move the model and its data there, as with .to('cuda') in PyTorch."
)
_WAITING = (
    "The GPU was mostly waiting. The usual causes are slow data loading, small batches, "
    "and copying results to the CPU at every step."
)


def describe_usage(usage: Usage, *, has_failed: bool = False) -> Document:
    document: Document = [Heading(f"The cell took {_time(usage.seconds)}")]
    if usage.gpus:
        document.append(Table(_COLUMNS, [_row(use) for use in usage.gpus]))
    if usage.verdict == "unused":
        kept = "It only kept memory from earlier cells. " if usage.gpus else ""
        advice = usage.reason or kept + ("" if has_failed else _MOVE_TO_GPU)
        document.append(Line(f"It never used the GPU. {advice}".strip(), "warning"))
    elif usage.verdict == "waiting":
        document.append(Line(_WAITING, "warning"))
    elif usage.verdict == "brief":
        document.append(Line("That is too short to tell how busy it kept the GPU.", "quiet"))
    elif usage.verdict == "unknown":
        document.append(Line(f"Its use of the GPU is unknown. {usage.reason}", "warning"))
    return document


def _row(use: GpuUse) -> Row:
    notes = ["memory of the whole GPU"] if use.memory_is_of_whole_gpu else []
    notes += ["busy may include others' work"] if use.shared else []
    peak = size(use.peak_memory_bytes)
    busy = use.mean_utilization_percent
    return [
        Cell(f"{use.index} · {use.name or 'Unknown GPU'}", " · ".join(notes)),
        f"{peak} of {size(use.memory_total_bytes)}" if use.memory_total_bytes else peak,
        UNKNOWN if busy is None else f"{busy:.0f}%",
    ]


def _time(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    minutes, rest = divmod(int(seconds), 60)
    if minutes >= 60:
        return long_duration(seconds)
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.1f} s"
