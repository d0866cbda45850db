import json
import re
from dataclasses import replace

import pytest
from traitlets.config import Config
from traitlets.config.loader import KVArgParseConfigLoader

from jupyter_gpuws.settings import Settings, load_settings
from jupyter_gpuws.settings.sources import INHERITED_VARIABLE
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
        ("c.read_only = True", "settings go under GPUWorkspace"),
        ("c.GPUWorkspace.read_only = 'maybe'", "read_only.*neither True nor False"),
        ("c.GPUWorkspace.protected_paths = '/a,/b'", "several paths"),
        ("c.GPUWorkspace.protected_paths = [1]", "needs absolute paths"),
        ("c.GPUWorkspace.cache_roots = 'scratch'", "cache_roots.*absolute"),
        ("raise SystemExit", "Cannot read the settings"),
        ("c.GPUWorkspace.protected_paths = ['data']", "needs absolute paths"),
        ("c.GPUWorkspace.protected_paths = ['/data/$NOT_SET']", "variable that is not set"),
        ("c.GPUWorkspace.cache_roots = ['${EMPTY}/']", "variable that is empty"),
        ("c.GPUWorkspace.protected_paths = ['/home/{username}/data']", "not patterns"),
        ("c.GPUWorkspace.protected_paths = '/a /b'", "several paths"),
        ("c.GPUWorkspace.protected_paths = ['/a ']", "ends in white space"),
    ],
)
def test_a_mistake_in_a_protection_turns_deleting_off(python_config, monkeypatch, text, cause):
    monkeypatch.setenv("EMPTY", "")
    path = python_config(text)

    settings = load_settings()

    assert settings.read_only and settings.problems == (settings.locked_by,)
    assert re.search(cause, settings.locked_by) and str(path) in settings.locked_by


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("c.GPUWorkspace.extra_caches = [{'path': '/a'}]", "needs a title"),
        (f"{EXTRA}, 'risk': 'safe'}}]", "needs units"),
        (f"{EXTRA}, 'risk': 'none'}}]", "one of the risks"),
        (f"{EXTRA}, 'units': '*.bin'}}]", "a list for units"),
        (f"{EXTRA}, 'units': ['../*.bin']}}]", "below its path"),
        (f"{EXTRA}, 'units': ['*/']}}]", "more than 'everything'"),
        (f"{EXTRA}, 'unit': []}}]", "may have only"),
        ("c.GPUWorkspace.gpu_hourly_price = '1,500'", "gpu_hourly_price.*two things"),
        ("c.GPUWorkspace.gpu_hourly_price = -1", "not a number from 0"),
        ("c.GPUWorkspace.idle_action = 'sudo poweroff'", "idle_action.*a list"),
        ("c.GPUWorkspace.idle_action = ['sudo poweroff']", "idle_action.*each word"),
        ("c.GPUWorkspace.trash_expiry_days = 0", "trash_expiry_days.*from 1"),
        ("c.GPUWorkspace.trash_expiry_days = '3 months'", "not a number"),
        ("c.GPUWorkspace.clean_above_percent = 0.9", "from 10 to 100"),
        ("c.GPUWorkspace.scan_threads = 1.5", "whole number"),
        ("c.GPUWorkspace.wallpaper = 1", "It is ignored"),
    ],
)
def test_any_other_mistake_costs_only_its_own_setting(python_config, text, cause):
    usual = load_settings()
    python_config(text)

    settings = load_settings()

    assert replace(settings, problems=()) == usual and re.search(cause, *settings.problems)


@pytest.mark.parametrize("mistake", [{"idle_minutes": "8 hrs."}, {"idle_minuets": 480}])
def test_an_action_does_not_fire_on_a_default_that_was_not_meant(scratch, mistake):
    write_settings(scratch, idle_action="stop-server", **mistake)
    assert load_settings().idle_action is None


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("read_only", "Yes", True),
        ("gpu_hourly_price", "1,25", 1.25),
        ("storage_monthly_price", "0,023", 0.023),
        ("idle_minutes", "2 hours", 120),
        ("idle_minutes", "45min", 45),
        ("idle_minutes", "off", None),
        ("trash_expiry_days", "2 weeks", 14),
        ("clean_above_percent", "90%", 90),
        ("idle_action", "stop-server", "stop-server"),
        ("idle_action", "['stop-server']", "stop-server"),
        ("idle_action", "['sudo', 'poweroff']", ("sudo", "poweroff")),
        ("protected_paths", "['/a', '/b']", ("/a", "/b")),
    ],
)
def test_values_as_people_type_them_in_a_file_or_a_flag(scratch, name, typed, meant):
    flags = KVArgParseConfigLoader([f"--GPUWorkspace.{name}={typed}"]).load_config()
    assert getattr(load_settings(flags), name) == meant
    write_settings(scratch, **{name: typed})
    assert getattr(load_settings(), name) == meant and not load_settings().problems


def test_a_folder_that_cannot_be_looked_into_turns_deleting_off(scratch, monkeypatch):
    (scratch / "loop").symlink_to("loop")
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", str(scratch / "loop"))
    settings = load_settings()
    assert settings.read_only and f"settings in {scratch}/loop/" in settings.locked_by


def test_none_is_an_empty_list_and_lifts_nothing(scratch, python_config):
    python_config("c.GPUWorkspace.protected_paths = ['/a']")
    write_settings(scratch, protected_paths=None, extra_caches=None)
    settings = load_settings()
    assert (settings.protected_paths, settings.problems) == (("/a",), ())


def test_the_idle_command_may_lie_in_home(scratch, home):
    write_settings(scratch, idle_action=["~/bin/stop", "~"])
    assert load_settings().idle_action == (f"{home}/bin/stop", "~")


def test_a_list_may_be_built_up_and_hold_path_objects(python_config):
    python_config("import pathlib\nc.GPUWorkspace.protected_paths.append(pathlib.Path('/a'))")
    assert load_settings().protected_paths == ("/a",)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_editors_save_it(scratch, encoding):
    path = scratch / "config/jupyter_gpuws_config.json"
    usual = load_settings()
    path.write_bytes(path.read_text().encode(encoding))
    assert load_settings() == usual


def test_a_hub_can_turn_off_the_users_own_files(home, use):
    write(home / ".jupyter/jupyter_gpuws_config.py", "c.GPUWorkspace.idle_minutes = 'off'")
    use({"JUPYTER_CONFIG_DIR": str(home / ".jupyter")})
    assert load_settings().idle_minutes is None

    use({"JUPYTERHUB_DISABLE_USER_CONFIG": "1"})

    assert load_settings().idle_minutes == 30 and "ignored" in load_settings().problems[0]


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
    settings = load_settings()
    assert settings.disk_limit is None and "disk_limit" in settings.problems[0]
