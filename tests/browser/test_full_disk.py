import re

import nbformat
import pytest
from playwright.sync_api import expect

from tests import planting
from tests.files import MIB, write
from tests.full_disk import fill, notebook, small_home
from tests.running import eventually

TITLES = {"bytes": "The disk is full", "inodes": "The disk has too many files"}


@pytest.fixture
def disk(mount, home, monkeypatch):
    small_home(mount, home, monkeypatch)
    for seed in range(16):
        planting.pip_entry(home / ".cache/pip", seed)
    nbformat.write(notebook("print(6 * 7)"), home / "train.ipynb")
    return home


@pytest.mark.parametrize("limit", TITLES)
def test_start_on_a_full_disk_free_space_and_save(disk, start_lab, limit):
    before = (disk / "train.ipynb").read_bytes()
    fill(disk, limit)
    lab = start_lab()
    notice = lab.panel.locator(".gpuws-disk-full")
    expect(notice).to_be_visible()
    expect(notice).to_contain_text(TITLES[limit])

    lab.command("docmanager:open", path="train.ipynb")
    lab.page.wait_for_function(
        """() => window.jupyterapp.shell.currentWidget?.context
            ?.sessionContext.session?.kernel?.status === 'idle'"""
    )
    lab.command("notebook:run-all-cells")
    expect(lab.page.locator(".jp-OutputArea").first).to_contain_text("42")
    lab.command("docmanager:save")
    expect(lab.dialog).to_contain_text("Free space in the GPU Workspace panel")
    lab.dialog.get_by_role("button").last.click()
    assert (disk / "train.ipynb").read_bytes() == before

    lab.panel.get_by_role("button", name=re.compile("^Free")).click()
    expect(notice).to_have_count(0)
    lab.command("docmanager:save")

    eventually(lambda: '"42\\n"' in (disk / "train.ipynb").read_text())
    expect(lab.dialog).to_have_count(0)


def test_the_panel_says_when_the_disk_fills_later(disk, start_lab):
    lab = start_lab()
    expect(lab.panel).to_be_hidden()
    lab.show_panel()
    expect(lab.row(".cache")).to_be_visible()

    fill(disk, "bytes")

    expect(lab.panel).to_contain_text(TITLES["bytes"])
    expect(lab.row("dataset")).to_be_visible()
    expect(lab.panel).to_contain_text("100% full")
    expect(lab.status).to_contain_text("Disk 100%")


def test_the_panel_and_the_status_bar_agree_as_the_disk_fills(disk, start_lab):
    lab = start_lab()
    lab.page.clock.install()
    lab.page.reload()
    lab.status.get_by_role("button").click()
    expect(lab.row(".cache")).to_be_visible()
    expect(lab.panel).to_contain_text("scanned just now")

    write(disk / "model.ckpt", 7 * MIB)
    lab.server.ask("gpuws/v1/scans", "POST", {})  # so that the server asks for the limit again
    lab.page.clock.fast_forward(60_000)

    expect(lab.status).to_contain_text(re.compile(r"Disk 5\d%"))
    expect(lab.panel).to_contain_text(re.compile(r"5\d% full"))


def test_notebook_7_opens_the_panel_too(disk, start_lab):
    fill(disk, "bytes")

    lab = start_lab(app="notebook", path="tree")

    notice = lab.panel.locator(".gpuws-disk-full")
    expect(notice).to_be_visible()
    expect(notice).to_contain_text(TITLES["bytes"])
