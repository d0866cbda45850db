"""What compilers build, and build again by themselves."""

import os
import re

from jupyter_gpuws.cleanup.entry import Entry
from jupyter_gpuws.cleanup.places import (
    Computed,
    Place,
    in_cache_home,
    in_config_home,
    in_temporary_folder,
    ini_key,
    line_key,
    listed_in,
    set_in,
)
from jupyter_gpuws.cleanup.shapes import (
    THE_REST,
    File,
    Folder,
    Leave,
    Lock,
    Rule,
    Shelf,
    Tree,
    has,
    hex_digits,
    shelves,
)
from jupyter_gpuws.host.cursor import Cursor
from jupyter_gpuws.host.files import read_start

_RECOMPILED = "They are compiled again on first use, so that run starts more slowly."


def _compiled(
    key: str, tool: str, what: str, source: str, *layout: Rule, places: tuple[Place, ...]
) -> Entry:
    title = f"{tool}'s {what}"
    return Entry(
        key=key,
        tool=tool,
        title=title,
        risk="safe",
        note=_RECOMPILED,
        places=places,
        layout=layout,
        source=source,
    )


_TRITON_FILES = (
    # Triton looks for the group file, so without it the rest is simply a cache miss.
    File(r"__grp__(?P<stem>.+)\.json", proof=True),
    File(r".+\.autotune\.json|(cuda_utils|hip_utils|__triton_launcher)(\.[\w-]+)?\.so", proof=True),
    Folder(r"tmp\.pid_\d+_[0-9a-f-]+", (File(".+"),)),
    File(r"(?P<stem>.+)\.(json|ttir|ttgir|glir|llir|ptx|amdgcn|sass|hsaco_path|so)"),
    Lock("lock"),
)
_TRITON_BINARY = r"(?P<stem>.+)\.(source|cubin|hsaco)"
_TRITON = (
    Folder("[A-Z2-7]{51}[AQ]", (*_TRITON_FILES, File(_TRITON_BINARY, proof=True))),
    # Up to 3.1 the keys look like anyone's run ids, so only Triton's own files are proof.
    Folder(
        r"[0-9a-f]{32}|[0-9a-f]{64}|[A-Za-z0-9_-]{43}",
        (*_TRITON_FILES, File(_TRITON_BINARY)),
        rename_first=True,
    ),
)

_BUILT_BY_TORCH = rb"-DTORCH_EXTENSION_NAME="


def _is_named_for_its_folder(cursor: Cursor, name: str) -> bool:
    return bool(re.fullmatch(rf"{re.escape(os.path.basename(cursor.path()))}(_v\d+)?\.so", name))


def _is_in_a_torch_build(cursor: Cursor, name: str) -> bool:
    return _BUILT_BY_TORCH in read_start("build.ninja", cursor.descriptor)


_NINJA_PRODUCTS = (
    File(r".+\.so", _is_named_for_its_folder),
    File(r".+\.o(\.d)?|\.ninja_(deps|log)"),
    # Up to torch 2.13 the lock is the file's existence, which is all that another node can show.
    Lock("lock", fresh_is_held=True),
)
# Of one function, the index goes first.
NUMBA_FILES = (
    File(r"(?P<stem>.+\.py\d+[a-z]*)\.nbi"),
    File(r"(?P<stem>.+\.py\d+[a-z]*)\.\d+\.nbc"),
)
_THEANO_MODULE = (
    File(r"key\.pkl", proof=True),  # without its key a module is never loaded
    File(r"m?[0-9a-f]{32,64}\.so|delete\.me|__init__\.pyc?"),
    Folder("__pycache__", (File(r"__init__\..+\.pyc"),)),
    File(r"mod\.(cpp|cu)", proof=True),
)


def _theano_or_heir(tool: str, source: str) -> Entry:
    name, flags = tool.lower(), f"{tool.upper()}_FLAGS"
    in_flags = Computed(
        f"${flags}", lambda each: re.findall(r"base_compiledir=([^,]+)", each.get(flags, ""))
    )
    settings = (f"~/.{name}rc", listed_in(f"{tool.upper()}RC", ":"))
    compiledir = (
        Lock("lock_dir", fresh_is_held=True),
        Lock(r"\.lock"),
        Folder(r"tmp\w{6,8}", _THEANO_MODULE),
        # The tool's own few helpers, which a running process expects to find.
        Leave(r"__init__\.pyc?|__pycache__|\w+_ext|scan_perform|cuda_ndarray"),
    )
    return _compiled(
        name,
        tool,
        "compiled modules",
        source,
        Shelf("compiledir_.+", compiledir),
        Shelf("numba", (*NUMBA_FILES, THE_REST)),
        places=(f"~/.{name}", in_flags, set_in(f".{name}rc", settings, ini_key("base_compiledir"))),
    )


_INDUCTOR_KEY = "[a-z]?[a-z2-7]{51}"
_CCACHE_SETTINGS = (*in_config_home("ccache/ccache.conf"), "$CCACHE_CONFIGPATH", "/etc/ccache.conf")

ENTRIES = (
    _compiled(
        "triton",
        "Triton",
        "kernels",
        "Triton 3.8.0, runtime/cache.py and compiler/compiler.py",
        *_TRITON,
        places=("~/.triton/cache", "$TRITON_CACHE_DIR", "$TRITON_HOME/.triton/cache"),
    ),
    _compiled(
        "cuda-jit",
        "CUDA",
        "compiled kernels",
        "Public listings of the folder; the driver is closed source",
        File("index", dependent=True),
        # With a letter in it, since a date is hex too.
        shelves(hex_digits(1, 1), File("(?=.*[a-f])[0-9a-f]{12,16}")),
        places=("~/.nv/ComputeCache", "$CUDA_CACHE_PATH"),
    ),
    _compiled(
        "torch-extensions",
        "PyTorch",
        "compiled extensions",
        "PyTorch 2.13.0 and 2.14.1, utils/cpp_extension.py",
        shelves(
            r"py\d+[a-z]*_(cpu|cu\d+|rocm\w+)",
            Folder(
                r"\w+",
                (
                    *_NINJA_PRODUCTS,
                    File(r"main\.cpp|cuda\.cu|sycl\.sycl", _is_in_a_torch_build),  # load_inline's
                    File(r"build\.ninja", proof=True),
                ),
            ),
        ),
        # Under TORCH_EXTENSIONS_DIR, builds may lie beside the user's own main.cpp.
        Folder(
            r"\w+", (*_NINJA_PRODUCTS, File(r"build\.ninja", proof=True, holds=_BUILT_BY_TORCH))
        ),
        places=(*in_cache_home("torch_extensions"), "$TORCH_EXTENSIONS_DIR"),
    ),
    _compiled(
        "torch-kernels",
        "PyTorch",
        "compiled kernels",
        "PyTorch, ATen/native/cuda/jit_utils.cpp",
        File(rf"\w+_arch[\w.:+-]+_nvrtc\d+\.\d+_(sass|ptx)_\d+_{hex_digits(40)}"),
        places=(
            *in_cache_home("torch/kernels"),
            "$PYTORCH_KERNEL_CACHE_PATH",
        ),
    ),
    _compiled(
        "inductor",
        "torch.compile",
        "compiled graphs",
        "PyTorch 2.14.1, _inductor/codecache.py and runtime/cache_dir_utils.py",
        Shelf("locks", (Lock(r".+\.lock"),)),
        # Graphs refer to the code, so they go before it.
        Shelf("aotautograd", (Tree(_INDUCTOR_KEY, rename_first=True),)),
        shelves("fxgraph/[a-z2-7]{2}", Tree(_INDUCTOR_KEY, rename_first=True)),
        Shelf(
            "[a-z2-7]{2}",
            (
                File(rf"{_INDUCTOR_KEY}(\.[\w.]+)?|{hex_digits(64)}\.best_config"),
                Folder("__pycache__", (File(rf"{_INDUCTOR_KEY}\..+\.pyc"),)),
            ),
        ),
        shelves(r"triton/\d+", *_TRITON),
        Leave("cache|dynamo|gcc|precompiled_headers|quack|torch_cutlass|unhashed_kernel_inputs"),
        places=(*in_temporary_folder("torchinductor_$USER"), "$TORCHINDUCTOR_CACHE_DIR"),
    ),
    _compiled(
        "cupy",
        "CuPy",
        "kernels",
        "CuPy, cuda/_compiler_cache.py",
        File(rf"{hex_digits(40)}\.(cubin|hsaco)(\.cu)?"),
        places=("~/.cupy/kernel_cache", "$CUPY_CACHE_DIR"),
    ),
    _compiled(
        "numba",
        "Numba",
        "compiled functions",
        "Numba 0.65.1, core/caching.py",
        Shelf(f".*_{hex_digits(40)}", NUMBA_FILES),
        *NUMBA_FILES,
        places=(
            *in_cache_home("numba"),
            "$NUMBA_CACHE_DIR",
            *in_cache_home("ipython/numba_cache"),
        ),
    ),
    _compiled(
        "jax",
        "JAX",
        "compiled programs",
        "JAX 0.10.2, _src/lru_cache.py and cache_key.py",
        Lock(r"\.lockfile"),
        File(rf"(?P<stem>.+-{hex_digits(64)})-cache"),
        File(rf"(?P<stem>.+-{hex_digits(64)})-atime"),
        Leave("xla_gpu_.+"),
        places=("$JAX_COMPILATION_CACHE_DIR",),
    ),
    _compiled(
        "vllm",
        "vLLM",
        "compiled graphs",
        "vLLM, docs/design/torch_compile.md",
        Shelf(
            "torch_compile_cache",
            (
                Folder(
                    hex_digits(10),
                    (Tree(r"rank_\d+_\d+|inductor_cache|triton_cache"),),
                    rename_first=True,
                ),
                Shelf("torch_aot_compile", (Tree(hex_digits(64), rename_first=True),)),
            ),
        ),
        Leave("assets|xla_cache|modelinfos"),
        places=(*in_cache_home("vllm"), "$VLLM_CACHE_ROOT"),
    ),
    _compiled(
        "flashinfer",
        "FlashInfer",
        "compiled kernels",
        "FlashInfer 0.7.8, jit/env.py and jit/core.py",
        shelves(
            r"\d+\.\d+[\w.+]*/\d+[a-z]?(_\d+[a-z]?)*",
            Shelf(
                "cached_ops",
                (
                    Shelf("tmp", (Lock(r".+\.lock"),)),
                    Folder(r"\w+", (*_NINJA_PRODUCTS, File(r"build\.ninja", proof=True))),
                ),
            ),
            Leave(r"generated|flashinfer_jit\.log"),
        ),
        Leave("cubins"),
        places=("~/.cache/flashinfer", "$FLASHINFER_WORKSPACE_BASE/.cache/flashinfer"),
    ),
    _theano_or_heir("Theano", "Theano, gof/compilelock.py; its modules as PyTensor writes them"),
    _theano_or_heir("Aesara", "Aesara 2.9.4, compile/compilelock.py"),
    _theano_or_heir("PyTensor", "PyTensor 3.0.7, as it writes them"),
    _compiled(
        "ccache",
        "ccache",
        "objects",
        "ccache 4.14, as it writes them",
        shelves(
            hex_digits(1, 1),
            File(f"{hex_digits(38)}|[0-9a-v]{{31}}[MR]", holds=rb"\A\xcc\xac"),
            beside=(Leave(r"stats|CACHEDIR\.TAG"),),
        ),
        Leave(r"ccache\.conf|lock|tmp|CACHEDIR\.TAG"),
        places=(
            *in_cache_home("ccache"),
            "~/.ccache",
            "$CCACHE_DIR",
            set_in("ccache.conf", _CCACHE_SETTINGS, line_key("cache_dir")),
        ),
    ),
    _compiled(
        "javacpp",
        "JavaCPP",
        "unpacked libraries",
        "JavaCPP, Loader.java",
        Lock(r"\.lock"),
        Tree(r".+\.jar", has("org", "META-INF")),
        places=("~/.javacpp/cache",),
    ),
)
