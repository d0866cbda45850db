"""Stages environments: files laid out as the real packages lay them out, and real libraries."""

import json
import shutil
import subprocess
import sys
import tempfile
import venv
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from jupyter_gpuws.stack.environment import Environment
from jupyter_gpuws.stack.versions import read_versions
from tests.running import unavailable

UP_TO_HOPPER = "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90"
FROM_TURING = "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120"


class Machine:
    """A folder that stands for a machine's root, with a Python environment in /env."""

    def __init__(self, root):
        self.root = root
        self.python = "3.12.1"
        self.site = root / "env/site-packages"
        self.import_path = [self.site]

    def write(self, path, content=""):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def header(self, path, **macros):
        lines = [f"#define {name}  {value}\n" for name, value in macros.items()]
        return self.write(path, "/* A header */\n" + "".join(lines))

    def wheel(self, name, version, package, installer="pip"):
        self.write(self.site / package / "__init__.py")
        return self.write(
            self.site / f"{name}-{version}.dist-info/INSTALLER", f"{installer}\n"
        ).parent

    def requires(self, metadata, *requirements):
        lines = "".join(f"Requires-Dist: {each}\n" for each in requirements)
        self.write(metadata / "METADATA", f"Metadata-Version: 2.1\n{lines}\nRequires-Dist: prose\n")

    def library(self, path, *, version=None, needs=(), rpath=None, runpath=None):
        """A real one. With a `version` its name is a link, as a system's packages make it."""
        file = self.root / path
        content = compiled(file.name, tuple(needs), rpath, runpath)
        if version is None:
            return self.write(file, content)
        real = self.write(file.with_name(f"{file.name.partition('.so')[0]}.so.{version}"), content)
        file.symlink_to(real.name)
        return file

    def cudnn_wheel(self, version, cuda="12", **tags):
        self.wheel(f"nvidia_cudnn_cu{cuda}", version, "nvidia/cudnn")
        name = f"libcudnn.so.{version.partition('.')[0]}"
        return self.library(self.site / "nvidia/cudnn/lib" / name, **tags)

    def torch(self, version="2.5.1+cu124", architectures=UP_TO_HOPPER, cudnn=None, tag="rpath"):
        """Laid out as its wheel is. With `cudnn` it asks for that wheel, and gets it."""
        release, _, variant = version.partition("+")
        cuda = f"{variant[2:-1]}.{variant[-1]}" if variant.startswith("cu") else None
        hip = variant[4:] if variant.startswith("rocm") else None
        metadata = self.wheel("torch", release if cuda else version, "torch")
        facts = f"__version__ = {version!r}\ncuda: Optional[str] = {cuda!r}\nhip = {hip!r}\n"
        self.write(self.site / "torch/version.py", facts)
        if cuda:
            strings = f"\0sm_%d\0is sm_90 only\0{architectures}\0"
            self.write(self.site / "torch/lib/libtorch_python.so", strings)
        if cudnn:
            major = cuda.partition(".")[0]
            self.requires(metadata, f'nvidia-cudnn-cu{major}=={cudnn}; platform_system == "Linux"')
            needs = [self.cudnn_wheel(cudnn, major).name]
            tags = {tag: "$ORIGIN/../../nvidia/cudnn/lib:$ORIGIN"}
            self.library(self.site / "torch/lib/libtorch_cuda.so", needs=needs, **tags)
        return metadata

    def companion(self, name, version, wants):
        self.requires(self.wheel(name, version.partition("+")[0], name), "numpy", wants)
        self.write(self.site / name / "version.py", f"__version__ = {version!r}")

    def tensorflow(self, version="2.18.0", cuda="12.5.1", cudnn="9.3", with_libraries=True):
        major = cuda and cuda.partition(".")[0]
        facts = [("is_cuda_build", bool(cuda)), ("is_rocm_build", False)]
        metadata = self.wheel("tensorflow" if cuda else "tensorflow_cpu", version, "tensorflow")
        if cuda:
            facts += [("cuda_version", cuda), ("cudnn_version", cudnn[0])]
            facts += [("cuda_compute_capabilities", ["sm_60", "sm_70", "sm_80", "compute_90"])]
            self.requires(metadata, f'nvidia-cudnn-cu{major}<10,>={cudnn}; extra == "and-cuda"')
            runpath = "$ORIGIN/../nvidia/cudnn/lib:$ORIGIN/../nvidia/cublas/lib"
            self.library(self.site / "tensorflow/libtensorflow_framework.so.2", runpath=runpath)
        info = f"import collections\nbuild_info = collections.OrderedDict({facts!r})\n"
        self.write(self.site / "tensorflow/python/platform/build_info.py", info)
        if cuda and with_libraries:
            self.cudnn_wheel(f"{cudnn}.0.75", major)
            for name in (f"libcublas.so.{major}", f"libcudart.so.{major.replace('11', '11.0')}"):
                self.library(self.site / "nvidia/cublas/lib" / name)

    def jax(self, version="0.10.2", cuda="12", plugin=None):
        self.wheel("jax", version, "jax")
        self.wheel("jaxlib", version, "jaxlib")
        if cuda:
            self.wheel(f"jax_cuda{cuda}_plugin", plugin or version, f"jax_plugins/xla_cuda{cuda}")

    def onnxruntime(self, cuda=None):
        name = "onnxruntime-gpu" if cuda else "onnxruntime"
        self.wheel(name.replace("-", "_"), "1.22.0", "onnxruntime")
        facts = f"package_name = {name!r}\n" + (f"cuda_version = {cuda!r}" if cuda else "")
        self.write(self.site / "onnxruntime/capi/build_and_package_info.py", facts)

    def toolkit(self, path, version):
        self.write(f"{path}/bin/nvcc", "#!/bin/sh\nexit 1\n").chmod(0o755)
        (self.root / path / "lib64").mkdir(exist_ok=True)
        (self.root / path / "include").mkdir(exist_ok=True)
        return self.write(f"{path}/version.json", json.dumps({"cuda": {"version": version}})).parent

    def environment(self, **variables):
        return Environment(
            python=self.python,
            executable=str(self.root / "env/bin/python"),
            prefixes=(str(self.root / "env"),),
            import_path=tuple(map(str, self.import_path)),
            variables={name: str(value) for name, value in variables.items()},
            root=str(self.root),
            user_site=str(self.root / "user-site"),
        )

    def read(self, **variables):
        return read_versions(self.environment(**variables))

    def found(self, name, **variables):
        """Each install as (version, path below the root, source), where nothing is damaged."""
        versions = self.read(**variables)
        assert versions.problems == ()
        return [
            (each.version, each.path.removeprefix(f"{self.root}/"), each.source)
            for each in versions.components
            if each.name == name and each.path
        ]


class VirtualEnvironment(Machine):
    """A real one, which lacks this package."""

    def __init__(self, root, **options):
        super().__init__(root)
        venv.create(root / "env", **{"symlinks": True, **options})
        self.executable = root / "env/bin/python"
        self.site = root / "env/lib/python{}.{}/site-packages".format(*sys.version_info)


@contextmanager
def running(python, *options, code="", **popen):
    """A Python that has run `code` and stays."""
    script = f"import ctypes, os, sys\n{code}\nprint(flush=True)\nsys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([python, *options, "-c", script], **pipes, **popen) as process:
        assert process.stdout.readline()
        yield process


@cache
def compiled(soname, needs=(), rpath=None, runpath=None, source="int present;"):
    compiler = shutil.which("cc") or unavailable("These tests need a C compiler.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [compiler, "-shared", "-fPIC", "-nostdlib", f"-Wl,-soname,{soname}"]
        for need in needs:
            (folder / need).write_bytes(compiled(need))
            command += ["-Wl,--no-as-needed", folder / need]
        if rpath or runpath:
            tags = "--disable-new-dtags" if rpath else "--enable-new-dtags"
            command += [f"-Wl,{tags},-rpath,{rpath or runpath}"]
        command += ["-o", folder / "out", "-x", "c", "-"]
        subprocess.run(command, input=source.encode(), check=True)
        return (folder / "out").read_bytes()
