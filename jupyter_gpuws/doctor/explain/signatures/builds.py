"""A build that does not fit the GPU, the compiler or its companions."""

from jupyter_gpuws.doctor.explain.signatures.common import FAILED_STARTS, LIKELY, SURE, cuda_error
from jupyter_gpuws.doctor.explain.types import Meaning, Signature

_BUILT = "(compiled|built|linked|installed)"
_TORCH_SYMBOL = "(undefined symbol|symbol not found): _ZN(K|)(2at|3c10|5torch|6caffe2) #"

SIGNATURES = (
    Signature(
        Meaning(("cpu-only-build",), SURE),
        (
            f"not {_BUILT} with (CUDA|GPU) (enabled|support)",
            f"not {_BUILT} with support for cuda devices",
            f"{_BUILT} without (CUDA|GPU)",
            "(wasn't|isn't|was not|is not) (compiled|built) with (CUDA|GPU)",
            "CUDA-enabled jaxlib is not installed",
            "compile with USE_CUDA=1",
            "please compile with CUDA enabled",
            "(.cc:#|MXNetError): GPU is not enabled",
            "cannot use GPU in CPU-only Caffe",
            "without ATen_cuda library",
            "torch._C' has no attribute '_cuda_",
            "type torch.cuda .. Tensor not available",
            "CUDAExecutionProvider' is not in available provider",
            "CUDA execution provider is not enabled in this build",
            "(GPU|CUDA) Tree Learner was not enabled in this build",
            "library is compiled without CUDA",
            "device API (cuda|gpu) is not enabled",
            "module 'faiss' has no attribute '(StandardGpuResources|index_cpu_to)",
            "(CUDA|GPU) support (is |was |)not (enabled|compiled|built)",
            "(paddle|paddlepaddle) is not compiled with",
            "you have installed (the |)CPU version",
            "package doesn't have NCCL built in",
            "install .. GPU version .. you are using CPU version",
            "could not run 'aten:: ... with arguments from the 'CUDA' backend",
        ),
        "NVIDIA/mxnet_to_onnx#3",
        # TensorFlow's words for a GPU that is too new.
        unless=("built with CUDA kernel binaries",),
    ),
    Signature(
        Meaning(("cpu-only-build", "no-gpu"), LIKELY, follows=FAILED_STARTS),
        ("backend 'cuda' is not in the list of known backends", "unknown backend (cuda|gpu)"),
        None,
    ),
    Signature(
        Meaning(("gpu-unsupported-by-build",), SURE),
        (
            "no kernel image (is |)(available|for device)",
            "no binary for GPU",
            "is not compatible with the current PyTorch installation",
            "current PyTorch install supports CUDA capabilities",
            "no longer supports this GPU",
            "found GPU# ... which is of (cuda|compute) capability",
            "minimum (required |)cuda capability (is|that we support|supported)",
            "ignoring visible gpu device ... (capability|architecture)",
            "not built with CUDA kernel binaries compatible",
            "requires CUDA_VERSION >= # for optimal performance",
            "invalid device function",
            "not supported (by|on) .. pre-(Maxwell|Pascal|Volta|Turing|Ampere)",
            "too old to be supported by the triton",
            "only supports (Ampere|Turing|Hopper) GPUs or newer",
            "only supported on GPUs with compute capability of at least",
            "kernel .. is for sm# sm# but was built for sm",
            "unknown CUDA arch # .. or GPU not supported",
            "device capability .. not supported by available toolchain",
            "(compute|CUDA) capability .. (is not supported|is too (old|low))",
            "requires (a GPU with |)compute capability .. (but|or higher|or greater)",
            "target GPU SM # is not supported",
            "(unsupported|not supported) (GPU |CUDA |)compute capability",
            *cuda_error("209|48|98"),
        ),
        "ROCm/pytorch#627",
        # These GPUs run code for 12.0, and PyTorch warns of them needlessly.
        unless=("which is of cuda capability 12.1",),
    ),
    Signature(
        Meaning(("gpu-unsupported-by-build", "nvcc-mismatch"), LIKELY),
        ("invalid value for --gpu-architecture", "is not a recognized processor for this target"),
        "cupy/cupy#9475",
        given=("nvrtc", "sm_#"),
    ),
    Signature(
        Meaning(
            ("gpu-unsupported-by-build", "driver-too-old", "ptx-newer-than-driver"),
            LIKELY,
        ),
        (
            "device kernel image is invalid",
            "cudaGetSymbolAddress failed",
            "invalid device symbol",
            "CUDA error invalid (source|image|kernel image)",
        ),
        "deeplearning4j/deeplearning4j-examples#865",
    ),
    Signature(
        Meaning(("nvcc-mismatch", "gpu-unsupported-by-build"), SURE),
        (
            "unsupported gpu architecture '(compute|sm)",
            "is not defined for option 'gpu-(name|architecture)",
            "ptxas (does not support (CC|compute)|too old)",
        ),
        "openxla/xla#5932",
    ),
    Signature(
        Meaning(("nvcc-mismatch",), SURE),
        (
            "mismatches the version that was used to compile",
            "does not match the version (torch was compiled with|used to compile pytorch)",
            "installed CUDA version .. does not match",
            "nvcc .. version .. (does not match|mismatch|is incompatible)",
            "only supported on CUDA # and above ... nvcc",
            "CUDA compiler and CUDA toolkit headers are incompatible",
        ),
        "chiehwangs/gaussian-head#13",
    ),
    Signature(
        Meaning(("nvcc-mismatch",), SURE, "warning", note="This is rarely a problem."),
        ("has a minor version mismatch with the version that was used to compile",),
        "aigc-apps/EasyAnimate#151",
    ),
    Signature(
        Meaning(
            ("nvcc-mismatch",),
            SURE,
            title="The C++ compiler is too new for this nvcc",
            fix="Load an older GCC module, or install conda's gxx in the version that the message "
            "names, and point CC and CXX at it. Or use a newer CUDA toolkit.",
        ),
        ("unsupported GNU version", "greater than the maximum required version by CUDA"),
        None,
    ),
    Signature(
        Meaning(("torchvision-mismatch",), SURE),
        (
            "PyTorch and torch(vision|audio) were compiled with different",
            "operator torch(vision|audio):: .. does not exist",
            "(no such operator|could not find the operator|unknown builtin op) torch(vision|audio)",
            "couldn't load custom C++ ops",
            "PyTorch and torchvision versions are incompatible",
            "could not run 'torchvision:: .. with arguments from",
            "partially initialized module 'torchvision' ... has no attribute 'extension",
            f"torch(vision|audio) .. so: {_TORCH_SYMBOL}",
            "torch(vision|audio) # .. (requires|has requirement|depends on) torch == # ..."
            " (but you|incompatible|conflict)",
            "torchvision== # is incompatible with torch",
        ),
        "pytorch/vision#4222",
    ),
    Signature(
        Meaning(
            ("torchvision-mismatch",),
            LIKELY,
            "warning",
            note="Only torchvision.io's image functions are affected.",
        ),
        ("failed to load image Python extension",),
        "pytorch/vision#6231",
    ),
    Signature(
        Meaning(
            ("extension-mismatch", "mixed-cuda-versions"), LIKELY, follows=("torchvision-mismatch",)
        ),
        (_TORCH_SYMBOL, "xFormers was built for: PyTorch"),
        "pyg-team/pytorch_geometric#2180",
        unless=("failed to load image Python extension",),
    ),
    Signature(
        Meaning(("mixed-cuda-versions",), SURE),
        (
            "multiple CuPy packages are installed",
            "CUDA version mismatch",
            "conflicting CUDA installs",
            "found two conflicting CUDA",
            "multiple (versions of |)CUDA (versions|runtimes|toolkits)"
            " (are |were |)(found|detected|loaded)",
            "libcudart.so .. may conflict with libcudart",
        ),
        None,
    ),
    Signature(
        Meaning(("mixed-cuda-versions",), SURE),
        ("compiled with different CUDA (major |)versions",),
        None,
        unless=("PyTorch and torch(vision|audio) were",),
    ),
)
