"""Runs real package managers and the real Hugging Face client against servers on loopback."""

import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.files import write
from tests.planting import Cacheable, make_wheel, serving
from tests.running import unavailable

COMMIT = "c0ffee" * 6 + "0123"


def run(*command, cwd=None, **variables) -> str:
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def tar(path: Path, mode: str, files: dict[str, bytes | str]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, mode) as archive:
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def noise(size: int, seed="noise") -> bytes:
    return hashlib.shake_128(seed.encode()).digest(size)


def uv_install(scratch: Path, environment: Path, link_mode: str, size: int) -> None:
    wheel = make_wheel(scratch / "index", "heavy", size)
    run("uv", "venv", "--quiet", "--python", sys.executable, environment, cwd=scratch)
    with serving(wheel.parent) as address:
        options = ["--no-index", "--link-mode", link_mode, "--python", environment]
        run("uv", "pip", "install", *options, f"{address}/{wheel.name}", cwd=scratch)


def uv_environment_works(environment: Path, size: int) -> bool:
    code = (
        "import heavy, os; print(heavy.ANSWER, os.path.getsize(heavy.__path__[0] + '/weights.bin'))"
    )
    return run(environment / "bin/python", "-B", "-c", code).split() == ["42", str(size)]


def conda_create(scratch: Path, environment: Path, size: int, *options: str) -> None:
    if not shutil.which("micromamba"):
        pytest.skip("there is no micromamba on PATH")
    record = {"name": "heavy", "version": "1.0", "build": "0", "build_number": 0}
    record |= {"depends": [], "subdir": "noarch", "noarch": "generic"}
    data = noise(size)
    paths = [{"_path": "share/heavy.bin", "path_type": "hardlink", "size_in_bytes": size}]
    paths[0]["sha256"] = hashlib.sha256(data).hexdigest()
    archive = scratch / "channel/noarch/heavy-1.0-0.tar.bz2"
    if not archive.exists():
        files = {"info/index.json": json.dumps(record), "info/files": "share/heavy.bin\n"}
        files["info/paths.json"] = json.dumps({"paths": paths, "paths_version": 1})
        tar(archive, "w:bz2", files | {"share/heavy.bin": data})
    record |= {
        "size": archive.stat().st_size,
        "sha256": hashlib.sha256(archive.read_bytes()).hexdigest(),
    }
    write(archive.with_name("repodata.json"), json.dumps({"packages": {archive.name: record}}))
    with serving(scratch / "channel") as address:
        channel = ["--override-channels", "--channel", f"{address}/"]
        run(
            "micromamba",
            "create",
            "--yes",
            "--no-rc",
            "--prefix",
            environment,
            *channel,
            *options,
            "heavy",
        )


def npm_install(scratch: Path, project: Path, size: int) -> None:
    if not shutil.which("npm"):
        unavailable("there is no npm on PATH")
    files = {"package/package.json": '{"name": "heavy", "version": "1.0.0"}'}
    files |= {"package/index.js": "module.exports = 42;", "package/weights.bin": noise(size)}
    archive = tar(scratch / "registry/heavy.tgz", "w:gz", files)
    write(project / "package.json", "{}")
    with serving(archive.parent) as address:
        offline = ["--no-audit", "--no-fund", "--no-update-notifier", f"--registry={address}"]
        run("npm", "install", *offline, "--prefer-offline", f"{address}/heavy.tgz", cwd=project)


class _Hub(Cacheable):
    """Answers as the hub does: small files by their git hash, and large ones by their SHA-256."""

    def translate_path(self, path):
        return super().translate_path(
            path.replace("/resolve/main/", "/").replace(f"/resolve/{COMMIT}/", "/")
        )

    def end_headers(self):
        file = Path(self.translate_path(self.path))
        if file.is_file():
            data = file.read_bytes()
            small = hashlib.sha1(b"blob %d\0%s" % (len(data), data))
            self.send_header(
                "ETag", f'"{(small if len(data) < 1000 else hashlib.sha256(data)).hexdigest()}"'
            )
            self.send_header("X-Repo-Commit", COMMIT)
        super().end_headers()


def hub_download(scratch: Path, repository: str, size: int, kind="model", seed=None) -> Path:
    """Gives the snapshot's folder."""
    published = scratch / "hub" / ("" if kind == "model" else f"{kind}s") / repository
    write(published / "config.json", json.dumps({"name": repository}))
    write(published / "onnx/model.bin", noise(size, seed or repository))
    code = (
        "import sys, huggingface_hub as hub\n"
        "for name in ('onnx/model.bin', 'config.json'):\n"
        "    path = hub.hf_hub_download(sys.argv[1], name, repo_type=sys.argv[2])\n"
        "print(path)"
    )
    with serving(scratch / "hub", _Hub) as address:
        quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_XET": "1"}
        output = run(sys.executable, "-c", code, repository, kind, HF_ENDPOINT=address, **quiet)
    return Path(output.strip()).parent


def share_weights(*snapshots: Path) -> Path:
    """Moves equal weights into the shared store with the library's own functions, as Xet does."""
    code = (
        "import os, sys\n"
        "from huggingface_hub.utils import _shared_blobs as store\n"
        "hub, first, *others = sys.argv[1:]\n"
        "how = dict(xet_hash='ab' * 32, cache_dir=hub, expected_size=os.path.getsize(first))\n"
        "assert store.publish_blob_to_shared_store(blob_path=first, **how)\n"
        "for blob in others:\n"
        "    os.remove(blob)\n"
        "    assert store.try_link_from_shared_store(blob_path=blob, **how)"
    )
    hub = snapshots[0].parents[2]
    run(
        sys.executable,
        "-c",
        code,
        hub,
        *((each / "onnx/model.bin").resolve() for each in snapshots),
    )
    return hub / "blobs/ab" / ("ab" * 32)
