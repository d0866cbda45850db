"""The kinds of error that are known. Adding one is adding one `Signature` to one of these."""

from jupyter_gpuws.doctor.explain.signatures import (
    builds,
    cudnn,
    devices,
    distributed,
    driver,
    loader,
    memory,
    running,
    storage,
)

SIGNATURES = tuple(
    signature
    for module in (driver, devices, builds, cudnn, loader, memory, running, distributed, storage)
    for signature in module.SIGNATURES
)
