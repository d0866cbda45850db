"""What this machine says for or against a cause. The text may be from another, so no more."""

from collections.abc import Callable
from dataclasses import dataclass

from jupyter_gpuws.disk.types import DiskLimit
from jupyter_gpuws.doctor.types import Finding
from jupyter_gpuws.gpu.types import STATES_WITHOUT_GPU, Gpu, GpuProcess, GpuStatus
from jupyter_gpuws.host.figures import duration, size

_NEARLY_FULL = 0.9
_MOST_NAMED = 3
# Below this share of its GPU, stopping a process would not help.
_WORTH_STOPPING = 0.05
_IDLE_SECONDS = 60


@dataclass(frozen=True)
class Live:
    """`kernel_id` is the kernel that asks. `findings` are the doctor's, for its environment."""

    gpus: GpuStatus | None = None
    kernel_id: str | None = None
    limit: DiskLimit | None = None
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Fact:
    """`lean` is 1 for the cause, -1 against it. `fix` goes before the general one."""

    words: str | None = None
    lean: int = 0
    fix: str | None = None


def fact_about(code: str, live: Live) -> Fact:
    if code == "disk-full":
        return _disk(live.limit) if live.limit else Fact()
    if live.gpus is None:
        return Fact()
    if code in ("out-of-memory", "gpu-busy"):
        return _memory(live.gpus, live.kernel_id)
    return _GPU_FACTS[code](live.gpus) if code in _GPU_FACTS else Fact()


def _usable(status: GpuStatus) -> list[Gpu]:
    return [gpu for gpu in status.gpus if gpu.visible is not False]


def _memory(status: GpuStatus, asker: str | None) -> Fact:
    gpus = _usable(status)
    # Where the asker already holds a GPU, what fills the others is beside the point.
    gpus = [g for g in gpus if asker and any(p.kernel_id == asker for p in g.processes)] or gpus
    gpus = sorted(gpus, key=lambda gpu: -_share(gpu.memory_used_bytes, gpu.memory_total_bytes))
    words = [
        f"GPU {gpu.index} has {size(gpu.memory_used_bytes)} of {size(gpu.memory_total_bytes)} "
        "in use now."
        for gpu in gpus[:_MOST_NAMED]
        if gpu.memory_used_bytes is not None and gpu.memory_total_bytes
    ]
    held = [(process, gpu) for gpu in gpus for process in gpu.processes if process.memory_bytes]
    held.sort(key=lambda pair: -(pair[0].memory_bytes or 0))
    words += [_holding(process, asker) for process, _ in held[:_MOST_NAMED]]
    others = [
        process
        for process, gpu in held
        if (asker is None or process.kernel_id != asker)
        and _share(process.memory_bytes, gpu.memory_total_bytes or 1) >= _WORTH_STOPPING
    ]
    others.sort(key=lambda process: not (process.orphaned or _is_idle(process)))
    is_full = any(_share(g.memory_used_bytes, g.memory_total_bytes) >= _NEARLY_FULL for g in gpus)
    fix = next(filter(None, map(_way_to_free, others)), None)
    return Fact(" ".join(words) or None, int(is_full), fix)


def _share(part: int | None, whole: int | None) -> float:
    return part / whole if part and whole else 0.0


def _is_idle(process: GpuProcess) -> bool:
    return (process.idle_seconds or 0) >= _IDLE_SECONDS


def _holding(process: GpuProcess, asker: str | None) -> str:
    holds = f"holds {size(process.memory_bytes)}"
    if asker is not None and process.kernel_id == asker:
        return f"This kernel {holds}."
    if process.notebook:
        who = process.notebook
    elif process.owner == "other-user":
        who = "Another user's process"
    elif process.owner == "unattributed":
        who = "A process that cannot be seen from here"
    else:
        who = f"Process {process.pid}" + (f" ({process.name})" if process.name else "")
    if process.orphaned:
        return f"{who} {holds} and was left behind."
    if _is_idle(process):
        return f"{who} {holds} and has been idle for {duration(process.idle_seconds or 0)}."
    return f"{who} {holds}."


def _way_to_free(process: GpuProcess) -> str | None:
    gain = size(process.memory_bytes)
    if process.orphaned:
        return f"End process {process.pid} to free {gain}."
    if process.notebook:
        return f"If you no longer need its variables, shut down {process.notebook} to free {gain}."
    if process.owner == "other-user":
        return f"Another user holds {gain}: take another GPU, or wait for them."
    return None


def _disk(limit: DiskLimit) -> Fact:
    words, shares = [], []
    if limit.used_bytes is not None and limit.limit_bytes:
        words.append(f"Here {size(limit.used_bytes)} of {size(limit.limit_bytes)} are used.")
        shares.append(limit.used_bytes / limit.limit_bytes)
    if limit.free_bytes is not None:
        words.append(f"{size(limit.free_bytes)} are free.")
        shares.append(1 - _share(limit.free_bytes, limit.limit_bytes or limit.free_bytes))
    if _share(limit.used_files, limit.limit_files) >= _NEARLY_FULL:
        words.append(f"{limit.used_files:,} of {limit.limit_files:,} files (inodes) are used.")
        shares.append(1)
    if not shares:
        return Fact()
    if max(shares) < _NEARLY_FULL:
        words.append("So the write may have gone to another volume, such as /tmp.")
    return Fact(" ".join(words), int(max(shares) >= _NEARLY_FULL))


def _presence(status: GpuStatus) -> Fact:
    if status.state in STATES_WITHOUT_GPU:
        return Fact(f"No GPU can be used here now. {status.reason or ''}".strip(), 1)
    if status.state == "ok":
        return Fact(f"This machine has a GPU now: {_named(status.gpus)}.", -1)
    return Fact()


def _visibility(status: GpuStatus) -> Fact:
    if status.state != "ok":
        return Fact(lean=-1 if status.state == "no-driver" else 0)
    seen, count = len(_usable(status)), len(status.gpus)
    return Fact(f"Here CUDA may use {seen} of {count} GPUs.", int(seen < count))


def _driver(status: GpuStatus) -> Fact:
    if status.state == "no-driver":
        return Fact("No driver is loaded here.", -1)
    if not status.driver_version:
        return Fact()
    made_for = f", made for CUDA up to {status.cuda_version}" if status.cuda_version else ""
    return Fact(f"The driver here is {status.driver_version}{made_for}.")


def _broken_as(state: str) -> Callable[[GpuStatus], Fact]:
    def fact(status: GpuStatus) -> Fact:
        if status.state == state:
            return Fact(f"The driver fails here now. {status.reason or ''}".strip(), 1)
        return Fact("The driver answers here now.", -1) if status.state == "ok" else Fact()

    return fact


def _hardware(status: GpuStatus) -> Fact:
    gpus = _usable(status)
    return Fact(f"This machine has: {_named(tuple(gpus))}.") if gpus else Fact()


def _named(gpus: tuple[Gpu, ...]) -> str:
    names = (
        (gpu.name or f"GPU {gpu.index}")
        + (f" (compute capability {gpu.compute_capability})" if gpu.compute_capability else "")
        for gpu in gpus
    )
    return ", ".join(dict.fromkeys(names))


_GPU_FACTS: dict[str, Callable[[GpuStatus], Fact]] = {
    "no-gpu": _presence,
    "cuda-visible-devices": _visibility,
    "nccl-duplicate-gpu": _visibility,
    "driver-too-old": _driver,
    "ptx-newer-than-driver": _driver,
    "forward-compat-unsupported": _driver,
    "driver-library-mismatch": _broken_as("driver-mismatch"),
    "container-lost-gpu-access": _broken_as("error"),
    "cpu-only-build": _hardware,
    "gpu-unsupported-by-build": _hardware,
    "cudnn-arch-mismatch": _hardware,
}
