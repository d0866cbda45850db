"""schemathesis sends what the OpenAPI file allows, and what it does not, to a real server."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests import planting
from tests.fakes.nvml import a100, stand_in_environment
from tests.files import snapshot, write
from tests.jupyter import jupyter
from tests.server.openapi import OPERATIONS

SPEC = Path(__file__).parents[2] / "docs/openapi.yaml"
CHECKS = "not_a_server_error,content_type_conformance,response_schema_conformance"


@pytest.mark.timeout(900)
def test_no_request_crashes_hangs_or_deletes(scratch, home, tmp_path):
    planting.precious(home)
    planting.pip_entry(home / ".cache/pip")
    planting.trash(write(home / "old/data"))
    for name in ("0", "a", "null", "A/0"):  # what a generator tries first
        write(home / name)
    environment = os.environ | stand_in_environment(tmp_path / "nvml", a100())
    with jupyter(tmp_path / "log", app="jupyter_server", environment=environment) as server:
        before = snapshot(home)
        command = [Path(sys.executable).with_name("st"), "run", SPEC, "--checks", CHECKS]
        command += ["--url", server.url("gpuws/v1"), "-H", f"Authorization: token {server.token}"]
        # Not the stateful phase, which would take a real id and rightly delete with it.
        command += ["--phases=coverage,fuzzing", "--max-examples=25", "--seed=1", "--no-color"]
        command += ["--generation-database=none", "--request-timeout=60", "--no-shrink"]
        command += ["--generation-with-security-parameters=false", "--suppress-health-check=all"]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        after = snapshot(home)

    assert run.returncode == 0, run.stdout[-8000:]
    assert f"Tested: {len(OPERATIONS)}" in run.stdout
    assert before.items() <= after.items()
    # Not any traceback: older servers log one for each method that a route does not have.
    assert not re.search("Uncaught exception|job failed", (tmp_path / "log").read_text())
