"""The one door to NVML. Import it only in a child: any of these calls can hang in the driver."""

import ctypes
import time
from contextlib import suppress

import pynvml

from jupyter_gpuws.gpu import reasons
from jupyter_gpuws.gpu.nvml_calls import if_any, query
from jupyter_gpuws.gpu.nvml_device import Device, read_device
from jupyter_gpuws.gpu.types import GpuState, GpuStatus

_STATES: dict[int | None, tuple[GpuState, str]] = {
    pynvml.NVML_ERROR_LIBRARY_NOT_FOUND: ("no-driver", reasons.NO_DRIVER),
    pynvml.NVML_ERROR_DRIVER_NOT_LOADED: ("no-driver", reasons.NO_DRIVER),
    pynvml.NVML_ERROR_NOT_FOUND: ("no-device", reasons.NO_DEVICE),
    28: ("no-device", reasons.NO_DEVICE),  # GPU_NOT_FOUND, which older bindings do not name
    pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH: ("driver-mismatch", reasons.DRIVER_MISMATCH),
    pynvml.NVML_ERROR_TIMEOUT: ("unresponsive", reasons.UNRESPONSIVE),
    pynvml.NVML_ERROR_NO_PERMISSION: ("error", reasons.NO_ACCESS),
    pynvml.NVML_ERROR_OPERATING_SYSTEM: ("error", reasons.NO_ACCESS),
}
_WSL_LIBRARY = "/usr/lib/wsl/lib/libnvidia-ml.so.1"


class Nvml:
    """There is no nvmlShutdown: it is one more call that can block, and the child ends anyway."""

    def __init__(self) -> None:
        self._is_open = False
        # Under WSL only this copy works, and the loader may not know of it. Once it is loaded,
        # the binding's search by name finds it.
        with suppress(OSError):
            ctypes.CDLL(_WSL_LIBRARY)

    def sample(self) -> tuple[GpuStatus, list[Device]]:
        """The driver's state, and apart from it the devices."""
        try:
            if not self._is_open:
                pynvml.nvmlInit()
                self._is_open = True
            count = pynvml.nvmlDeviceGetCount()
        except pynvml.NVMLError as error:
            state, reason = _STATES.get(error.value) or ("error", reasons.driver_failed(str(error)))
            return GpuStatus(state, reason, None, None, (), time.time()), []
        cuda = if_any(
            query("nvmlSystemGetCudaDriverVersion_v2"), query("nvmlSystemGetCudaDriverVersion")
        )
        status = GpuStatus(
            state="ok" if count else "no-device",
            reason=None if count else reasons.NO_DEVICE,
            driver_version=if_any(query("nvmlSystemGetDriverVersion")) or None,
            cuda_version=f"{cuda // 1000}.{cuda % 1000 // 10}" if cuda else None,
            gpus=(),
            sampled_at=time.time(),
        )
        return status, [read_device(index) for index in range(count)]
