import pytest

from tests.doctor.explain.samples import codes

UNRELATED = {
    "nothing": "",
    "a bug": "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'cuda'",
    "two devices": "Expected all tensors to be on the same device, but found cuda:0 and cpu!",
    "another library": "ImportError: libGL.so.1: cannot open shared object file: No such file",
    "another symbol": "ImportError: _ssl.so: undefined symbol: EVP_md2",
    "a download": "ConnectionResetError: [Errno 104] Connection reset by peer",
    "an API's quota": "429 Quota exceeded for requests per minute. RESOURCE_EXHAUSTED",
    "file watchers": "inotify_add_watch failed: No space left on device",
    "on-chip memory": "out of resource: shared memory, Required: 131072, Hardware limit: 101376",
    "another number": "cuda error 20",
    "host memory": "MemoryError: Unable to allocate 74.5 GiB for an array",
    "host memory in PyTorch": "DefaultCPUAllocator: can't allocate memory: you tried 8 bytes",
    "host memory in TensorFlow": "OOM when allocating tensor on device:CPU:0 by allocator cpu",
    "host memory in Java": "on cuda\njava.lang.OutOfMemoryError: Java heap space",
    "the kernel's killer": "device: cuda\nOut of memory: Killed process 71 (python)",
    "Slurm's killer": "using GPU 0\nslurmstepd: error: Detected 1 oom_kill event. Out Of Memory",
    "a killed worker": "DataLoader worker (pid 9) is killed by signal: Killed.\n"
    "DataLoader worker (pid(s) 9) exited unexpectedly",
    "a system install": 'File "/usr/local/lib/python3.11/site-packages/a.py"\n'
    'File "/opt/conda/lib/python3.11/site-packages/b.py"\nImportError: cannot import name x',
    "TensorFlow starting": """\
E cuda_dnn.cc:9261] Unable to register cuDNN factory: one has already been registered
W dso_loader.cc:64] Could not load dynamic library 'libnvinfer.so.7'; dlerror: libnvinfer.so.7: \
cannot open shared object file: No such file or directory
W py_utils.cc:38] TF-TRT Warning: Cannot dlopen some TensorRT libraries.
I cudart_stub.cc:28] Could not find cuda drivers on your machine, GPU will not be used.
I dso_loader.cc:49] Successfully opened dynamic library libcuda.so.1
I cuda_executor.cc:901] could not open file to read NUMA node
I gpu_device.cc:1929] Created device /job:localhost/replica:0/task:0/device:GPU:0 with 13775 MB
W Allocator (GPU_0_bfc) ran out of memory trying to allocate 1GiB with freed_by_count=0. \
The caller indicates that this is not a failure""",
    "NCCL starting": """\
[W socket.cpp:663] [c10d] The client socket has failed to connect to [localhost]:29500 \
(errno: 97 - Address family not supported by protocol).
n1:7:7 [0] NCCL INFO NET/Plugin: libnccl-net.so: cannot open shared object file
n1:7:7 [0] NCCL INFO NET/IB : No device found.
n1:7:7 [0] NCCL INFO Channel 00 : 0[0] -> 1[1] via direct shared memory
NCCL version 2.21.5+cuda12.4""",
    "versions that differ and work": """\
| NVIDIA-SMI 535.104.05   Driver Version: 535.104.05   CUDA Version: 12.2 |
PyTorch version: 2.1.0+cu118
Cuda compilation tools, release 11.5, V11.5.119
GPU available: True (cuda), used: True
LOCAL_RANK: 0 - CUDA_VISIBLE_DEVICES: [0]""",
    "Python": '''\
import torch
def fit(model):
    """Halves the batch after
    CUDA out of memory."""
    # No CUDA GPUs are available on the login node.
    size = 8  # 16 gave CUDA out of memory
    wanted = "device-side assert triggered"
    assert torch.cuda.is_available(), "CUDA is not available"
    try:
        model.cuda()
    except torch.cuda.OutOfMemoryError:
        print("CUDA out of memory")
    except RuntimeError as error:
        if "CUDNN_STATUS_NOT_INITIALIZED" in str(error):
            raise SystemError(
                "GPU device not found"
            )''',
    "a patch": '+    if "CUDA out of memory" in message:',
    "constants": "NVML_ERROR_DRIVER_NOT_LOADED                = 9",
    "C": """\
if (status == CUDA_ERROR_OUT_OF_MEMORY) {
  case cudaErrorNoDevice:
  fprintf(stderr, "no CUDA-capable device is detected");
  return CUDNN_STATUS_ARCH_MISMATCH;""",
    "code in a notebook's traceback": """\
File torch/cuda/__init__.py:300, in _lazy_init()
    298 if not hasattr(torch._C, "_cuda_getDeviceCount"):
    299     raise AssertionError("Torch not compiled with CUDA enabled")
--> 300 retry_on(torch.cuda.OutOfMemoryError)
KeyboardInterrupt:""",
}


@pytest.mark.parametrize("name", UNRELATED)
def test_gives_nothing(name):
    assert codes(UNRELATED[name]) == []


def test_an_error_after_source_code_is_found():
    assert codes(UNRELATED["Python"] + "\nOSError: Disk quota exceeded") == ["disk-full"]


@pytest.mark.parametrize(
    "report",
    [
        "RuntimeError('CUDA out of memory')",
        "# RuntimeError: CUDA out of memory",
        "* CUDA out of memory",
        '      "failed to allocate 2G: CUDA_ERROR_OUT_OF_MEMORY\\n",',
    ],
)
def test_a_report_that_looks_like_code_is_read(report):
    assert codes(report) == ["out-of-memory"]
