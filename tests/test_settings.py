import json

import pytest
from traitlets.config import Config
from traitlets.config.loader import KVArgParseConfigLoader

from jupyter_gpuws.errors import BadSettings
from jupyter_gpuws.settings import INHERITED_VARIABLE, Settings, load_settings
from jupyter_gpuws.workspace.roots import find_roots
from tests.fence import write_settings
from tests.files import write

EXTRA = "c.GPUWorkspace.extra_caches = [{'title': 'Site', 'path': '/a'"


@pytest.fixture
def python_config(scratch):
    return lambda text: write(scratch / "config/jupyter_gpuws_config.py", text)


def test_no_source_can_lift_a_protection(scratch, python_config, monkeypatch, home):
    python_config("c.GPUWorkspace.read_only = True\nc.GPUWorkspace.protected_paths = ['~/a']")
    write_settings(scratch, read_only=False, protected_paths=["$HOME/b/"])
    monkeypatch.setenv(INHERITED_VARIABLE, json.dumps({"protected_paths": ["/c"]}))

    settings = load_settings(Config({"GPUWorkspace": {"read_only": False, "protected_paths": []}}))

    assert settings.read_only
    assert settings.protected_paths == (f"{home}/a", f"{home}/b", "/c")


def test_otherwise_the_server_s_options_win():
    assert load_settings(Config({"GPUWorkspace": {"roots": ["/data"]}})).roots == ("/data",)


@pytest.mark.parametrize("name", ["roots", "cache_roots", "protected_paths"])
@pytest.mark.parametrize("paths", [("/data",), ("/data", "/more")])
def test_a_flag_may_be_given_once_or_again(name, paths):
    flags = KVArgParseConfigLoader([f"--GPUWorkspace.{name}={path}" for path in paths])
    assert getattr(load_settings(flags.load_config()), name) == paths


def test_one_path_need_not_be_in_a_list(scratch):
    write_settings(scratch, protected_paths="/data")

    assert load_settings().protected_paths == ("/data",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("c.GPUWorkspace.read_only = (", "Cannot read the settings"),
        ("c.GPUWorkspace.protected_path = ['/a']", "Did you mean 'protected_paths'"),
        ("c.GPUWorkspace.readonly = True", "Did you mean 'read_only'"),
        ("c.GpuWorkspace.read_only = True", "settings go under GPUWorkspace"),
        ("c.GPUWorkpace.read_only = True", "settings go under GPUWorkspace"),
        ("c.GPUWorkspaceApp.read_only = True", "settings go under GPUWorkspace"),
        ("c.GPUWorkspace.protected_dirs = ['/a']", "Did you mean 'protected_paths'"),
        ("c.GPUWorkspace.protected = ['/a']", "Did you mean 'protected_paths'"),
        ("c.GPUWorkspace.protected_paths = ['~/.cache/*']", "not patterns"),
        ("c.GPUWorkspace.extra_caches = [{'path': '/a'}]", "needs a title"),
        (f"{EXTRA}, 'risk': 'safe'}}]", "needs units"),
        (f"{EXTRA}, 'risk': 'none'}}]", "one of the risks"),
        (f"{EXTRA}, 'units': '*.bin'}}]", "a list for units"),
        (f"{EXTRA}, 'units': ['../*.bin']}}]", "below its path"),
        (f"{EXTRA}, 'units': ['*/']}}]", "more than 'everything'"),
        (f"{EXTRA}, 'unit': []}}]", "may have only"),
        ("c.read_only = True", "settings go under GPUWorkspace"),
        ("c.GPUWorkspace.read_only = 'yes'", "expected a boolean"),
        ("c.GPUWorkspace.protected_paths = ['data']", "needs absolute paths"),
        ("c.GPUWorkspace.protected_paths = ['/data/$NOT_SET']", "variable that is not set"),
    ],
)
def test_a_mistake_is_an_error_that_names_the_file(python_config, text, cause):
    path = python_config(text)

    with pytest.raises(BadSettings, match=cause) as error:
        load_settings()
    assert str(path) in str(error.value)


def test_default_roots(home, scratch):
    (home / "work").mkdir()

    assert find_roots(Settings(), str(scratch / "tmp")) == (str(home), str(scratch / "tmp"))
    assert find_roots(Settings(), str(home / "work")) == (str(home),)
    assert find_roots(Settings(), "/") == (str(home),)
    assert find_roots(Settings(roots=("/",)), str(home)) == ("/",)


def test_a_volume_inside_the_home_is_a_root_of_its_own(home, mount):
    work = write(mount(home / "volume") / "work/file").parent

    assert find_roots(Settings(), str(work)) == (str(home), str(work))


@pytest.mark.parametrize(
    ("value", "count"),
    [
        ("50G", 50 * 2**30),
        (" 50 gib ", 50 * 2**30),
        ("50\N{NO-BREAK SPACE}Gi", 50 * 2**30),
        ("50 GB", 50 * 10**9),
        ("1,5 TB", 1500 * 10**9),
        ("1.5T", 3 * 2**39),
        ("5,000,000 bytes", 5_000_000),
        (10**9, 10**9),
        (5e10, 5 * 10**10),
    ],
)
def test_sizes_as_people_type_them(scratch, value, count):
    write_settings(scratch, disk_limit=value)
    assert load_settings().disk_limit == count


@pytest.mark.parametrize("value", ["lots", "50", "-5G", "1,500 GB", "1.2.3G", "5 GBs", True, [1]])
def test_a_size_that_is_unclear_is_refused_by_name(scratch, value):
    write_settings(scratch, disk_limit=value)
    with pytest.raises(BadSettings, match="disk_limit"):
        load_settings()
