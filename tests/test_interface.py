"""Programs depend on these names. A line of interface.txt may be added, but never removed."""

import re
from pathlib import Path

import pytest

from tests import planting
from tests.fakes.nvml import a100
from tests.files import write
from tests.interface import RECORD, public_names
from tests.running import gpuws_json
from tests.server.openapi import check_shape

DOCS = "".join(path.read_text() for path in (Path(__file__).parents[1] / "docs").glob("*.md"))


def test_the_interface_is_the_recorded_one():
    recorded, present = set(RECORD.read_text().splitlines()), public_names()
    assert not recorded - present, "this breaks users' programs"
    assert not present - recorded, "if this is meant to last, run python -m tests.interface"


def test_the_docs_name_all_but_the_fields():
    wanted = re.findall(
        r"(?m)^(?:(?:setting|finding|lab) (\S+)|command .* (--\S+|[a-z]+)$|python (\w+)$"
        r"|gauge gpuws_(\w+)|route \w+ /([\w-]+))",
        RECORD.read_text(),
    )
    assert not {name for names in wanted for name in names if name not in DOCS}


@pytest.mark.parametrize(
    ("arguments", "schema"),
    [
        (["disk"], "Disk"),
        (["caches"], "Caches"),
        (["models"], "Caches"),
        (["clean", "--dry-run"], "Clean"),
        (["trash"], "Trash"),
        (["history"], "History"),
        (["gpu"], "GpuStatus"),
        (["versions"], "Versions"),
        (["doctor"], "Diagnosis"),
        (["cost"], "Cost"),
    ],
)
def test_the_command_prints_the_shape_of_rest(home, stand_in, arguments, schema):
    stand_in(a100())
    planting.pip_entry(home / ".cache/pip")
    planting.trash(write(home / "old"))
    rest_only = (
        {"root": "", "scan": None, "outline": False, "counting": False} if schema == "Disk" else {}
    )
    check_shape({"$ref": f"#/components/schemas/{schema}"}, gpuws_json(*arguments) | rest_only)
