"""Fills a scratch home: by the real tools where they are cheap to run, else in their shapes."""

import base64
import hashlib
import http.server
import os
import re
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from tests.files import KIB, write


def hex_name(seed, digits) -> str:
    return hashlib.shake_128(str(seed).encode()).hexdigest(digits)[:digits]


def pip_entry(cache: Path, seed=0, size=64 * KIB) -> Path:
    name = hex_name(seed, 56)
    folder = cache.joinpath("http-v2", *name[:5])
    write(folder / name, b"cc=4,")
    return write(folder / f"{name}.body", size)


def pip_wheel(cache: Path, seed=0) -> Path:
    name = hex_name(seed, 56)
    folder = cache.joinpath("wheels", name[:2], name[2:4], name[4:6], name[6:])
    write(folder / "origin.json", "{}")
    return write(folder / "slow-1.0-py3-none-any.whl", 32 * KIB)


def triton_kernel(cache: Path, seed=0) -> Path:
    folder = cache / base64.b32encode(bytes.fromhex(hex_name(seed, 64))).decode().rstrip("=")
    for name in ("__grp__add.json", "add.json", "add.source", "add.ttir", "add.ptx", "add.cubin"):
        write(folder / name, 8 * KIB)
    return folder


def cuda_jit(cache: Path) -> Path:
    write(cache / "index", 80)
    return write(cache / "3" / "a" / "1f2e3d4c5b6a79", 16 * KIB)


def torch_extension(folder: Path) -> Path:
    write(folder / "build.ninja", f"cflags = -DTORCH_EXTENSION_NAME={folder.name} -O3")
    for name in (".ninja_deps", ".ninja_log", "main.o", f"{folder.name}.so"):
        write(folder / name, 8 * KIB)
    return folder


def theano_module(base: Path) -> Path:
    folder = base / "compiledir_Linux-x86_64-3.8.18-64" / "tmpk3j2h1g0"
    for name in ("key.pkl", "mod.cpp", "__init__.py", f"m{hex_name(0, 64)}.so"):
        write(folder / name, 8 * KIB)
    return folder


def precious(home: Path) -> list[Path]:
    """What lives next to the caches, and must outlive any cleanup."""
    names = [
        ".local/lib/python3.11/site-packages/mine/__init__.py",
        ".local/bin/tool",
        ".cache/huggingface/token",
        ".cache/pypoetry/virtualenvs/app/pyvenv.cfg",
        ".config/pip/notes.txt",
        ".ssh/id_ed25519",
        ".theanorc",
        ".triton/override/kernel.ttgir",
        "project/train.py",
    ]
    return [write(home / name, "# " + name) for name in names]


def trash(*paths: Path) -> None:
    """In a new process, since Send2Trash reads HOME when it is imported."""
    code = "import sys, send2trash; send2trash.send2trash(sys.argv[1:])"
    subprocess.run([sys.executable, "-c", code, *map(str, paths)], check=True)


def backdate(record: Path, days: int) -> None:
    when = (datetime.now() - timedelta(days)).isoformat(timespec="seconds")
    record.write_text(re.sub("DeletionDate=.*", f"DeletionDate={when}", record.read_text()))


def make_wheel(folder: Path, name: str, size: int) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    path, info = folder / f"{name}-1.0-py3-none-any.whl", f"{name}-1.0.dist-info"
    files = {
        f"{name}/__init__.py": "ANSWER = 42\n",
        f"{name}/weights.bin": hashlib.shake_128(name.encode()).digest(size),
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{each},,\n" for each in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(path, "w") as wheel:
        for each, content in files.items():
            wheel.writestr(each, content)
    return path


class Cacheable(http.server.SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Cache-Control", "max-age=3600")  # without it pip caches nothing
        super().end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(folder: Path, kind=Cacheable):
    """Yields the loopback address of a web server for `folder`."""
    handler = partial(kind, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=partial(server.serve_forever, 0.02), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def pip_install(scratch: Path, name: str, size: int, target: Path) -> None:
    """Real pip installs a package of this size over HTTP, and so fills its cache."""
    wheel = make_wheel(scratch / "index", name, size)
    with serving(wheel.parent) as address:
        options = ["--quiet", "--no-index", "--trusted-host", "127.0.0.1", "--target", target]
        subprocess.run(
            [sys.executable, "-m", "pip", "install", *options, f"{address}/{wheel.name}"],
            check=True,
            env=os.environ | {"PIP_CONFIG_FILE": os.devnull, "PIP_ROOT_USER_ACTION": "ignore"},
        )
