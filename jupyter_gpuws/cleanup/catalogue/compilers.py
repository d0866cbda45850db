"""What compilers build, and build again by themselves."""

import re
from collections.abc import Iterator

from jupyter_gpuws.cleanup.entry import Entry, Environment, in_cache_home
from jupyter_gpuws.cleanup.shapes import File, Folder, Leave, Lock, Shelf, hex_digits, shelves

_HOUR = 3600
_RECOMPILED = "They are compiled again on first use, so that run starts more slowly."

# Hex up to Triton 3.0, base 64 in 3.1, base 32 since.
_TRITON_KEY = "[0-9a-f]{32}|[0-9a-f]{64}|[A-Za-z0-9_-]{43}|[A-Z2-7]{52}"
_TRITON_KERNEL = Folder(
    _TRITON_KEY,
    (
        # Triton looks for the group file, so without it the rest is simply a cache miss.
        File(r"__grp__(?P<stem>.+)\.json", proof=True),
        File(r".+\.autotune\.json", proof=True),
        Folder(r"tmp\.pid_\d+_[0-9a-f-]+", (File(".+"),)),
        File(r"(?P<stem>.+)\.(json|ttir|ttgir|glir|llir|ptx|amdgcn|sass|hsaco_path)"),
        File(r"(?P<stem>.+)\.(source|cubin|hsaco|so)", proof=True),
        Lock("lock"),
    ),
)

_TORCH_PRODUCTS = (File(r".+\.(so|o|o\.d)"), File(r"\.ninja_(deps|log)"))
# Up to torch 2.13 the lock is the file's existence, which is all that another node can show.
_TORCH_LOCK = Lock("lock", fresh_seconds=_HOUR)

_PYCACHE = Folder("__pycache__", (File(r"__init__\..+\.pyc"),))
_THEANO_MODULE = (
    File(r"key\.pkl", proof=True),  # without its key a module is never loaded
    File(r"\w+\.so|delete\.me|__init__\.pyc?"),
    _PYCACHE,
    File(r"mod\.(cpp|cu)", proof=True),
)


def _theano_flags(environment: Environment) -> Iterator[str]:
    yield from re.findall(r"base_compiledir=([^,]+)", environment.get("THEANO_FLAGS", ""))


ENTRIES = (
    Entry(
        key="triton",
        tool="Triton",
        title="Triton's kernels",
        risk="safe",
        note=_RECOMPILED,
        places=("$TRITON_CACHE_DIR", "$TRITON_HOME/.triton/cache", "~/.triton/cache"),
        layout=(_TRITON_KERNEL,),
        source="Triton 3.8.0, runtime/cache.py and compiler/compiler.py",
    ),
    Entry(
        key="cuda-jit",
        tool="CUDA",
        title="CUDA's compiled kernels",
        risk="safe",
        note=_RECOMPILED,
        places=("$CUDA_CACHE_PATH", "~/.nv/ComputeCache"),
        layout=(
            File("index", dependent=True),
            shelves(f"{hex_digits(1)}/{hex_digits(1)}", File("[0-9a-f]{8,16}")),
        ),
        source="Public listings of the folder; the driver is closed source",
    ),
    Entry(
        key="torch-extensions",
        tool="PyTorch",
        title="PyTorch's compiled extensions",
        risk="safe",
        note="They are compiled again on first use, which needs a compiler and some minutes.",
        places=("$TORCH_EXTENSIONS_DIR", *in_cache_home("torch_extensions")),
        layout=(
            Shelf(
                r"py\d+[a-z]*_(cpu|cu\d+|rocm\w+)",
                (
                    Folder(
                        r"\w+",
                        (
                            *_TORCH_PRODUCTS,
                            File(r"main\.cpp|cuda\.cu|sycl\.sycl"),  # written by load_inline
                            _TORCH_LOCK,
                            File(r"build\.ninja", proof=True),
                        ),
                    ),
                ),
            ),
            # Under TORCH_EXTENSIONS_DIR, builds may lie beside the user's own main.cpp.
            Folder(
                r"\w+",
                (
                    *_TORCH_PRODUCTS,
                    _TORCH_LOCK,
                    File(r"build\.ninja", proof=True, holds=rb"-DTORCH_EXTENSION_NAME="),
                ),
            ),
        ),
        source="PyTorch 2.13.0 and 2.14.1, utils/cpp_extension.py",
    ),
    Entry(
        key="theano",
        tool="Theano",
        title="Theano's compiled modules",
        risk="safe",
        note=_RECOMPILED,
        places=(_theano_flags, "~/.theano"),
        layout=(
            Shelf(
                "compiledir_.+",
                (
                    Lock("lock_dir", fresh_seconds=_HOUR),
                    Folder(r"tmp\w{6,8}", _THEANO_MODULE),
                    # Theano's own few helpers, which a running process expects to find.
                    Leave(r"__init__\.pyc?|__pycache__|\w+_ext|scan_perform|cuda_ndarray"),
                ),
            ),
        ),
        source="Theano, gof/compilelock.py; the module folders as PyTensor 3.0.7 writes them",
    ),
)
