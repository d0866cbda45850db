"""GPU memory. The host's own running out is another matter, and gives nothing here."""

from jupyter_gpuws.doctor.explain.signatures.common import (
    FAILURES,
    HINT,
    LIKELY,
    ON_A_GPU,
    SURE,
    cuda_error,
)
from jupyter_gpuws.doctor.explain.types import Meaning, Signature

_ON_THE_HOST = (
    "by allocator (cpu|mklcpu|gpu_host|cuda_host)",
    "out of memory: kill(ed|) process",
    "DefaultCPUAllocator",
    "(cudaHostAlloc|cudaMallocHost|cuMemHostAlloc)",
    "(pinned host memory|bytes on host)",
    "java.lang.OutOfMemoryError: (Java heap|GC overhead|Metaspace|physical memory)",
)

SIGNATURES = (
    Signature(
        Meaning(("out-of-memory",), SURE),
        (
            "(CUDA|HIP|GPU|cuDNN)( runtime| driver|)( error| failure| failed|)( #|) out of memory",
            "(cudaMalloc|cuMemAlloc|cudaMallocAsync|cudaMallocManaged"
            "|cuCtxCreate) .. out of memory",
            "(torch|torch.cuda|cupy.cuda.memory).OutOfMemoryError",
            "OutOfMemoryError: (out of memory (allocating|to allocate)|allocation on device)",
            "out of memory. tried to allocate",
            "cuda error memory allocation",
            "(CUBLAS|CUDNN|CUSPARSE|CUSOLVER)_STATUS_ALLOC_FAILED",
            "(CUFFT_ALLOC|CURAND_STATUS_ALLOCATION|DEVICE_ALLOCATION)_FAILED",
            "(out of|not enough|insufficient) (VRAM|(GPU|device|CUDA|video) memory)",
            "error allocating # bytes of device memory",
            "(can't|cannot|failed to|unable to) allocate .."
            " (DEVICE .. memory|GPU memory|CUDA.. buffer)",
            "(cudaMalloc|cudaMalloc retry|DEVICE allocation) failed",
            "CNMEM_STATUS_OUT_OF_MEMORY",
            "(CudaNdarray|GpuArray|GpuAlloc|Gpu(Dnn|Conv|Gemm|Dot|Corr)) .."
            " (allocation failed|failed to allocate|could not allocate)",
            "(GPU|device|CUDA) (memory |)allocation (failed|failure|error)",
            "(GPU|CUDA|device) memory (is |)(exhausted|insufficient)",
            "out of memory (error |)on (the |)(GPU|device)",
            "(CUDA|GPU) OOM (error|occurred)",
            "bad_alloc: out_of_memory",
            "no available memory for the cache blocks",
            "free memory on device ... less than desired GPU memory utilization",
            "larger than the (maximum number of tokens that can be stored in|available) KV cache",
            "make sure you have enough GPU RAM",
            "allocation on device # would exceed allowed memory",
            "failed to allocate memory for requested buffer",
            "available memory of # is smaller than requested bytes",
            *cuda_error("2"),
        ),
        "deeplearning4j/nd4j#2728",
        unless=_ON_THE_HOST,
    ),
    Signature(
        Meaning(
            ("out-of-memory",),
            SURE,
            note="TensorFlow and JAX reserve most of a GPU at first use, so another notebook that "
            "uses one leaves almost nothing. TF_FORCE_GPU_ALLOW_GROWTH=true and "
            "XLA_PYTHON_CLIENT_PREALLOCATE=false turn that off.",
        ),
        (
            "OOM when allocating tensor",
            "resource exhausted(error|) (out of memory|failed to allocate)",
            "ResourceExhaustedError ... failed to allocate memory",
            "GPU_#_bfc ran out of memory",
            "out of memory while trying to allocate",
            "Dst tensor is not initialized",
        ),
        "tensorflow/tensorflow#44047",
        unless=(*_ON_THE_HOST, "this is not a failure"),
    ),
    Signature(
        Meaning(("out-of-memory",), LIKELY, follows=("gpu-busy",)),
        ("(error|failed|failure|exception) .. out of memory",),
        None,
        near=ON_A_GPU,
        unless=(*_ON_THE_HOST, "this is not a failure", "(cgroup|oom-kill|slurmstepd|DataLoader)"),
    ),
    Signature(
        Meaning(
            ("out-of-memory", "device-side-assert", "library-shadowed"),
            LIKELY,
            note="The library does not say why it failed; most often it found no memory left.",
            follows=FAILURES,
        ),
        (
            "CUBLAS_STATUS_(NOT_INITIALIZED|INTERNAL_ERROR|EXECUTION_FAILED)",
            "cublas runtime error :"
            " (resource allocation failed|library not initialized|the GPU program failed)",
            "blas (xGEMM|SGEMM|GEMM|GEMV|xGEMMBatched) launch failed",
            "failed to create cublas handle",
            "BLAS operation using StreamExecutor without BLAS support",
            "CUSOLVER_STATUS_(INTERNAL_ERROR|NOT_INITIALIZED)",
            "(cuSolver internal error|CUFFT_INTERNAL_ERROR)",
            "NVML_SUCCESS == r INTERNAL ASSERT FAILED",
        ),
        "tensorflow/tensorflow#60713",
    ),
    Signature(
        Meaning(
            ("out-of-memory", "gpu-unsupported-by-build", "no-gpu"),
            HINT,
            note="This says only that a CUDA call failed; the lines before it may say more.",
            follows=FAILURES,
        ),
        ("cuda.c:# check_error: Assertion", "ND4JException: CUDA exception happened"),
        "pjreddie/darknet#98",
    ),
    Signature(
        Meaning(("out-of-memory",), LIKELY, follows=FAILURES),
        ("ResourceExhaustedError: (Graph execution error|# root error)",),
        None,
        absent=_ON_THE_HOST,
    ),
)
