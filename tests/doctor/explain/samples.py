"""Error lines for each code, in the tools' words with made-up surroundings."""

from jupyter_gpuws.doctor.explain import explain


def codes(text, live=None):
    return [finding.code for finding in explain(text, live).findings]


ERRORS = {
    "no-gpu": [
        "RuntimeError: Found no NVIDIA driver on your system.",
        "kernel driver does not appear to be running on this host (login2)",
        "ImportError: libcuda.so.1: cannot open shared object file: No such file or directory",
        "cupy_backends.cuda.api.runtime.CUDARuntimeError: cudaErrorNoDevice",
        "java.lang.RuntimeException: No CUDA devices were found in system",
        "WARNING:jax._src.xla_bridge:No GPU/TPU found, falling back to CPU.",
        "bash: nvidia-smi: command not found",
        "cudaGetDeviceCount returned 100",
    ],
    "uvm-module": [
        "modprobe: FATAL: Module nvidia-uvm not found in directory /lib/modules/6.8.0",
        "modprobe: ERROR: could not insert 'nvidia_uvm': Operation not permitted",
        "failed call to cuInit: CUDA_ERROR_UNKNOWN: unknown error",
        "ls: cannot access '/dev/nvidia-uvm': No such file or directory",
    ],
    "driver-too-old": [
        "RuntimeError: The NVIDIA driver on your system is too old (found version 12020).",
        "CUDARuntimeError: cudaErrorInsufficientDriver",
        "nvidia-container-cli: requirement error: unsatisfied condition: cuda>=13.0",
        "CUDA failure 35: it failed ; GPU=0 ; hostname=box",
    ],
    "driver-library-mismatch": [
        "nvidia-container-cli: nvml error: driver/library version mismatch",
        "kernel version 550.54.14 does not match DSO version 550.90.7",
        "Error 803: system has unsupported display driver / cuda driver combination",
        "pynvml.NVMLError_LibRmVersionMismatch",
    ],
    "ptx-newer-than-driver": [
        "RuntimeError: CUDA error: the provided PTX was compiled with an unsupported toolchain.",
        "CUDADriverError: CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
        "ptxas input, line 9; fatal   : Unsupported .version 8.4; current version is '8.2'",
        "The NVIDIA driver's CUDA version is 12.2 which is older than the ptxas CUDA version",
        "cuda error 222",
    ],
    "forward-compat-unsupported": [
        "Error 804: forward compatibility was attempted on non supported HW",
        "failed call to cuInit: CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE",
    ],
    "container-lost-gpu-access": [
        "$ nvidia-smi\nFailed to initialize NVML: Unknown Error",
        "UserWarning: Can't initialize NVML",
    ],
    "fabric-manager-not-running": [
        "failed call to cuInit: CUDA_ERROR_SYSTEM_NOT_READY",
        "Unexpected error from cudaGetDeviceCount(). Error 802: system not yet initialized",
    ],
    "cuda-visible-devices": [
        "RuntimeError: CUDA error: invalid device ordinal",
        "$ CUDA_VISIBLE_DEVICES=2 python fit.py\nRuntimeError: No CUDA GPUs are available",
        "Attempting to deserialize object on CUDA device 5 but torch.cuda.device_count() is 2.",
        "You requested gpu: [2, 3]\nBut your machine only has: [0]",
        "'visible_device_list' listed an invalid GPU id '3' but visible device count is 1",
    ],
    "cpu-only-build": [
        "RuntimeError: roi_align is not compiled with GPU support",
        "An NVIDIA GPU may be present, but a CUDA-enabled jaxlib is not installed.",
        "MXNetError: [10:00:00] src/storage/storage.cc:118: Compile with USE_CUDA=1",
        "Specified provider 'CUDAExecutionProvider' is not in available provider names.",
        "AttributeError: module 'torch._C' has no attribute '_cuda_setDevice'",
    ],
    "gpu-unsupported-by-build": [
        "CUDA error: no kernel image is available for execution on the device",
        "CUDADriverError: CUDA_ERROR_NO_BINARY_FOR_GPU",
        "TensorFlow was not built with CUDA kernel binaries compatible with compute capability 9.0",
        "Check failed: error == cudaSuccess (8 vs. 0)  invalid device function",
        "nvrtc: error: invalid value for --gpu-architecture (-arch)",
    ],
    "cudnn-arch-mismatch": [
        "RuntimeError: cuDNN error: CUDNN_STATUS_ARCH_MISMATCH",
        "cuDNN version 91100 is not compatible with devices with SM < 7.5.",
        "CUDNN failure 3007: CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH",
    ],
    "cudnn-version-mismatch": [
        "Loaded runtime CuDNN library: 9.1.0 but source was compiled with: 9.3.0.",
        "Found cuDNN version 8500, but JAX was built against version 8900, which is newer.",
        "Mixed dnn version. The header is version 6021 while the library is version 7005.",
        "cuDNN lib mismatch: linked-against version 8101 != compiled-against version 8204.",
        "Could not load library libcudnn_cnn_train.so.8. libcudnn_cnn_train.so.8: undefined symbol",
        "TensorRT was linked against cuDNN 8.6.0 but loaded cuDNN 8.4.1",
        'conv.cu(12): error: identifier "cudnnAddTensor_v3" is undefined',
    ],
    "missing-cuda-library": [
        "OSError: libcufft.so.11: cannot open shared object file: No such file or directory",
        "Could not load dynamic library 'cudnn64_8.dll'; dlerror: cudnn64_8.dll not found",
        "Unable to load any of {libcudnn_ops.so.9.1.0, libcudnn_ops.so.9}",
        "RuntimeError: Unable to load cuSPARSE. Is it installed?",
        "java.lang.UnsatisfiedLinkError: no jnicudart in java.library.path",
        "[W:onnxruntime:Default] Failed to create CUDAExecutionProvider.",
        "OSError: CUDA_HOME environment variable is not set.",
    ],
    "library-shadowed": [
        "libtorch_cuda.so: undefined symbol: ncclGroupSimulateEnd",
        "symbol free_gemm_select, version libcublasLt.so.11 not defined in file libcublasLt.so.11",
        "Found cuBLAS version 120100, but JAX was built against version 120304, which is newer.",
        "CUDA driver is a stub library",
    ],
    "mixed-cuda-versions": [
        "CuPy may not function correctly because multiple CuPy packages are installed",
        "PyTorch and torch_scatter were compiled with different CUDA versions.",
    ],
    "nvcc-mismatch": [
        "The detected CUDA version (13.0) mismatches the version that was used to compile PyTorch",
        "nvcc fatal   : Unsupported gpu architecture 'compute_89'",
        "Installed CUDA version 11.5 does not match the version torch was compiled with 12.1",
        "#error -- unsupported GNU version! gcc versions later than 11 are not supported!",
    ],
    "torchvision-mismatch": [
        "RuntimeError: operator torchvision::roi_align does not exist",
        "torchvision 0.19.0 requires torch==2.4.0, but you have torch 2.6.0",
        "OSError: /env/torchaudio/lib/libtorchaudio.so: undefined symbol: _ZN2at4_ops5zeros4callE",
    ],
    "extension-mismatch": ["flash_attn_2_cuda.so: undefined symbol: _ZN3c104cuda9SetDeviceEi"],
    "user-site-shadowing": [
        'File "/opt/conda/envs/nlp/lib/python3.11/site-packages/peft/model.py", line 3\n'
        "ImportError: cannot import name 'Cache' from 'transformers' "
        "(/home/kim/.local/lib/python3.11/site-packages/transformers/__init__.py)"
    ],
    "out-of-memory": [
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.",
        "OOM when allocating tensor with shape[64,512] on device:GPU:0 by allocator GPU_0_bfc",
        "XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 4096 bytes.",
        "cupy.cuda.memory.OutOfMemoryError: Out of memory allocating 800,000 bytes",
        "MXNetError: cudaMalloc failed: out of memory",
        "MemoryError: Error allocating 5000 bytes of device memory",
        "java.lang.RuntimeException: Failed to allocate 4096 bytes from DEVICE [1] memory",
        "NCCL WARN Cuda failure 2 'out of memory'",
        "BFCArena::AllocateRawInternal Failed to allocate memory for requested buffer of size 64",
        "Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR",
    ],
    "device-side-assert": [
        "torch.AcceleratorError: CUDA error: device-side assert triggered",
        "Loss.cu:250: kernel: block: [0,0,0], thread: [3,0,0] Assertion `t >= 0` failed.",
    ],
    "illegal-memory-access": [
        "CUDA error: an illegal memory access was encountered",
        "CUDA error at /build/ops.cu:48 code=700(<unknown>)",
    ],
    "fork-after-cuda-init": [
        "RuntimeError: Cannot re-initialize CUDA in forked subprocess.",
        "CudaDriverError: CUDA initialized before forking",
        "could not retrieve CUDA device count: CUDA_ERROR_NOT_INITIALIZED",
    ],
    "shared-memory": [
        "ERROR: Unexpected bus error encountered in worker.",
        "RuntimeError: unable to write to file </torch_31_99_0>: No space left on device (28)",
        "NCCL WARN Error while creating shared memory segment /dev/shm/nccl-x (size 9637888)",
        "    sl = _multiprocessing.SemLock(\nOSError: [Errno 28] No space left on device",
    ],
    "nccl-duplicate-gpu": [
        "NCCL WARN Duplicate GPU detected : rank 2 and rank 0 both on CUDA device 1a000",
        "ncclInvalidUsage: This usually reflects invalid usage of NCCL library.",
    ],
    "nccl-network": [
        "NCCL WARN Bootstrap : no socket interface found",
        "NCCL WARN socketStartConnect: Connect to 10.1.2.3<4000> failed : No route to host",
        "NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory",
        "Watchdog caught collective operation timeout: WorkNCCL(SeqNum=7, OpType=ALLREDUCE)",
    ],
    "disk-full": [
        "OSError: [Errno 28] No space left on device: 'model.pt'",
        "cp: error writing 'data.tar': Disk quota exceeded",
        "sqlite3.OperationalError: database or disk is full",
        "PytorchStreamWriter failed writing file data/12: file write failed",
    ],
    "gpu-busy": ["CUDA error: all CUDA-capable devices are busy or unavailable"],
    "gpu-fault": ["CUDA error: uncorrectable ECC error encountered"],
}

CASES = [(code, text) for code, texts in ERRORS.items() for text in texts]
