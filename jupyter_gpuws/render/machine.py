"""GPUs and versions in words."""

from jupyter_gpuws.gpu.types import Gpu, GpuProcess, GpuStatus
from jupyter_gpuws.render.document import Bar, Cell, Column, Document, Heading, Line, Row, Table
from jupyter_gpuws.render.words import UNKNOWN, short_path, size
from jupyter_gpuws.stack.types import Versions

_GPU_COLUMNS = (
    Column("GPU"),
    Column("Memory", "figure"),
    Column("", "code"),
    Column("Busy", "figure"),
    Column("Temp", "figure"),
    Column("Power", "figure"),
)


def describe_gpus(status: GpuStatus) -> Document:
    facts = [f"driver {status.driver_version}"] if status.driver_version else []
    facts += [f"up to CUDA {status.cuda_version}"] if status.cuda_version else []
    document: Document = [Heading("GPUs", ", ".join(facts))]
    if status.reason:
        calm = status.state in ("no-driver", "no-device")
        document.append(Line(status.reason, "plain" if calm else "warning"))
    rows = [row for gpu in status.gpus for row in (_gpu(gpu), *map(_process, gpu.processes))]
    return [*document, Table(_GPU_COLUMNS, rows)] if rows else document


def describe_versions(versions: Versions, *, brief: bool = False) -> Document:
    rows: list[Row] = [["Python", versions.python, Cell("", short_path(versions.executable))]]
    missing = []
    for component in versions.components:
        if component.source is None:
            missing.append(component.name)
            continue
        where = None if brief or not component.path else short_path(component.path)
        rows.append([component.name, component.version or UNKNOWN, Cell(component.source, where)])
    if brief:
        rows[0][2] = ""
    columns = (Column(""), Column("", "code"), Column(""))
    document: Document = [Heading("Versions", "of this Python"), Table(columns, rows)]
    if missing:
        document.append(Line(f"Not found: {', '.join(missing)}", "quiet"))
    return document + [Line(problem, "warning") for problem in versions.problems]


def _gpu(gpu: Gpu) -> Row:
    used, total = gpu.memory_used_bytes, gpu.memory_total_bytes
    hidden = "hidden by CUDA_VISIBLE_DEVICES" if gpu.visible is False else None
    return [
        Cell(f"{gpu.index} · {gpu.name or 'Unknown GPU'}", hidden, gpu.problem),
        f"{size(used)} of {size(total)}" if total else size(used),
        Bar(min(used / total, 1)) if used is not None and total else "",
        _figure(gpu.utilization_percent, "%"),
        _figure(gpu.temperature_celsius, " °C"),
        _figure(gpu.power_watts, " W"),
    ]


def _process(process: GpuProcess) -> Row:
    name = Cell(process.notebook or process.name or "Process", f"pid {process.pid}", indent=1)
    return [name, size(process.memory_bytes), "", "", "", ""]


def _figure(value: float | None, unit: str) -> str:
    return UNKNOWN if value is None else f"{int(value + 0.5)}{unit}"
