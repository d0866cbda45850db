"""Which release a missing library belongs to, where its name tells."""

import re

_NAMED = r"lib(cudart|cublas|cublasLt|nvrtc|cudnn|cudnn_[a-z_]{1,30})\.so\.(\d\d?)(\.\d\b)?"
# The number of cuFFT, cuRAND, cuSOLVER and cuSPARSE is not CUDA's, so they are left out.
_WHEELS = {"cudart": "cuda-runtime", "nvrtc": "cuda-nvrtc"}


def advice_for(line: str) -> str | None:
    if not (named := re.search(_NAMED, line)):
        return None
    file, name, major = named[0], named[1], int(named[2])
    wheel = None
    if name.startswith("cudnn"):
        release = f"cuDNN {major}"
        wheel = f"nvidia-cudnn-cu12=={major}.*, for CUDA 12" if major >= 8 else None
    elif major >= 11:
        release = f"CUDA {major}"
        wheel = f"nvidia-{_WHEELS.get(name, 'cublas')}" + (f"-cu{major}" if major < 13 else "")
    else:
        release = f"CUDA {major}{named[3] or ''}"
    ways = f"a module, a conda package or the wheel {wheel}" if wheel else "a module or conda"
    return (
        f"{file} is part of {release}. Add that release to your environment ({ways}) and put its "
        "folder on LD_LIBRARY_PATH before Python starts, or install a build of the framework for "
        "the release that you have. A link from another version under this name does not work."
    )
