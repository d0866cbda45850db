"""The journeys again, in new virtual environments outside the checkout."""

import shutil
import sys

import pytest

from tests.browser.journeys import JOURNEYS
from tests.packaging.building import copy_of_checkout, install, run

pytestmark = [pytest.mark.installs, pytest.mark.timeout(1800)]


@pytest.fixture(scope="module", params=["wheel", "git"])
def python(request, browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    source = copy_of_checkout(folder / "source")
    if request.param == "git":
        yield install(folder / "venv", f"jupyter-gpuws[lab] @ git+file://localhost{source}")
    else:
        run(sys.executable, "-m", "build", "--sdist", "--outdir", folder, source)
        [sdist] = folder.glob("*.tar.gz")
        wheel_from_sdist = [
            "-m",
            "pip",
            "wheel",
            "--no-deps",
            "--no-cache-dir",
            "-w",
            folder,
            sdist,
        ]
        run(sys.executable, *wheel_from_sdist, without_node=True)
        [wheel] = folder.glob("*.whl")
        yield install(folder / "venv", f"{wheel}[lab]", without_node=True)
    shutil.rmtree(folder)


@pytest.mark.parametrize("journey", JOURNEYS)
def test_journey(journey, python, start_lab, scratch):
    journey(start_lab, scratch, python)
