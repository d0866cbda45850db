import json
import os
import subprocess

import pytest

import jupyter_gpuws
from tests.fakes.nvml import a100
from tests.running import GPUWS, gpuws, gpuws_json
from tests.stack.staging import VirtualEnvironment, running

ERROR = "RuntimeError: CUDA error: no kernel image is available for execution on the device"


@pytest.fixture
def cpu_only(scratch, stand_in):
    stand_in(a100())
    environment = VirtualEnvironment(scratch / "home/project")
    environment.torch("2.5.1+cpu")
    return environment


def test_an_error_is_status_1_for_a_python_or_a_process(cpu_only):
    with running(cpu_only.executable) as process:
        for target in (["--python", cpu_only.executable], ["--pid", process.pid]):
            found = gpuws_json("doctor", *target, status=1)["findings"]
            assert found[0]["code"] == "cpu-only-build"
            assert "2.5.1+cpu" in gpuws("versions", *target).stdout
        assert jupyter_gpuws.versions(pid=process.pid).executable == str(cpu_only.executable)
    assert jupyter_gpuws.diagnose(python=cpu_only.executable).findings[0].code == "cpu-only-build"


def test_the_report_is_markdown_without_the_home_folder(cpu_only):
    said = gpuws("report", "--python", cpu_only.executable)
    assert said.returncode == 0 and said.stdout.startswith("#")
    assert "2.5.1+cpu" in said.stdout and os.environ["HOME"] not in said.stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_explain_reads_a_file_or_standard_input(scratch, encoding):
    content = f"\x1b[31m{ERROR}\x1b[0m\r\n".encode(encoding)
    (scratch / "log").write_bytes(content)
    piped = json.loads(subprocess.check_output([*GPUWS, "explain", "--json"], input=content))
    assert piped == gpuws_json("explain", scratch / "log")
    assert piped["findings"][0]["code"] == jupyter_gpuws.explain(content).findings[0].code
    assert piped["findings"][0]["code"] == "gpu-unsupported-by-build"


def test_unrelated_text_gives_nothing():
    said = gpuws("explain", stdin=None, input="KeyError: 'loss'")
    assert said.returncode == 0 and "Nothing in this text" in said.stdout


def test_an_empty_text_is_not_called_unrelated():
    said = gpuws("explain", stdin=None, input="\n")
    assert said.returncode == 0 and "The text is empty" in said.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["doctor", "--pid", 2**22 + 1], "no running process"),
        (["doctor", "--python", "/bin/sh"], "Python"),
        (["versions", "--python", "python", "--pid", 1], "not allowed with"),
        (["explain", "missing.log"], "missing.log"),
        (["explain", ERROR], "To explain the text itself"),
        (["explain", "/dev/zero"], "10 M"),
        (["report", "--json"], "Markdown"),
    ],
)
def test_a_wrong_call_names_its_cause(arguments, words):
    said = gpuws(*arguments)
    assert said.returncode == 2 and words in said.stderr
