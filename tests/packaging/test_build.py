import json
import sys

import jupyter_gpuws
from tests.packaging.building import CHECKOUT, copy_of_checkout, run


def test_a_source_build_without_node_says_how_to_get_it(scratch):
    source = copy_of_checkout(scratch / "source")

    done = run(
        sys.executable, "-m", "hatchling", "build", cwd=source, without_node=True, check=False
    )

    assert done.returncode and "there is no node on PATH" in done.stdout
    assert "conda install -c conda-forge nodejs" in done.stdout


def test_the_panel_has_the_package_s_version():
    panel = json.loads((CHECKOUT / "labextension/package.json").read_text())

    assert panel["version"] == jupyter_gpuws.__version__


def test_every_public_name_loads():
    assert all(getattr(jupyter_gpuws, name).__name__ == name for name in jupyter_gpuws.__all__)
