import os
import re

import psutil
from playwright.sync_api import expect

from tests.fakes.holding import OPEN_DEVICES, in_a_container, where_pids_are_believed
from tests.fakes.nvml import GIB, FakeProcess, a100, set_scenario, stand_in_environment
from tests.running import eventually

HOLD = f"{OPEN_DEVICES}; import os; print(os.getpid())"
WORKER = f"""import subprocess, sys
code = {OPEN_DEVICES + "; import time; time.sleep(600)"!r}
print(subprocess.Popen([sys.executable, '-c', code]).pid)"""


def with_gpus(scratch, *gpus):
    return os.environ | stand_in_environment(scratch / "nvml", *gpus)


def number_in(output):
    expect(output).to_contain_text(re.compile(r"\d"))
    return int(output.inner_text())


def has_ended(pid):
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_two_notebooks_are_shown_against_their_memory_and_one_is_stopped(start_lab, scratch):
    lab = start_lab(environment=with_gpus(scratch, a100()), prefix=where_pids_are_believed())
    eda, worker = map(number_in, lab.run_notebook("eda.ipynb", HOLD, WORKER))
    (train,) = map(number_in, lab.run_notebook("train.ipynb", HOLD))
    held = {eda: 10 * GIB, worker: 4 * GIB, train: 21 * GIB}
    processes = [FakeProcess(*each) for each in held.items()]
    set_scenario(scratch / "nvml", a100(utilization_percent=94, processes=processes))

    expect(lab.status).to_contain_text("GPU 94% · 35.0 of 40.0 GiB")
    lab.status.get_by_role("button").click()
    rows = lab.panel.locator(".gpuws-holding")
    expect(rows).to_have_text(
        [
            re.compile(r"train.ipynb.*21.0 GiB"),
            re.compile(r"eda.ipynb.*14.0 GiB.*idle.*2 processes"),
        ]
    )
    rows.get_by_role("button", name="eda.ipynb").click()
    expect(lab.page).to_have_title(re.compile("^eda.ipynb"))

    rows.last.get_by_role("button", name="Stop…").click()
    expect(lab.dialog).to_contain_text("variables will be lost")
    expect(lab.dialog).to_contain_text("That frees up to 14.0 GiB")
    expect(lab.dialog).to_contain_text("time.sleep(600)")
    lab.dialog.get_by_role("button", name="Stop the kernel").click()
    eventually(lambda: has_ended(eda) and has_ended(worker))
    set_scenario(scratch / "nvml", a100(processes=processes[2:]))
    expect(rows).to_have_text([re.compile("train.ipynb")])
    assert [each["path"] for each in lab.server.ask("api/sessions")] == ["train.ipynb"]

    lab.panel.get_by_role("button", name="Charts").click()
    expect(lab.page.locator("#gpuws-charts")).to_contain_text("peak 35.0 GiB")


def holding_notebook(lab, scratch, path):
    (pid,) = map(number_in, lab.run_notebook(path, HOLD))
    set_scenario(scratch / "nvml", a100(processes=[FakeProcess(pid, 9 * GIB)]))
    return pid


def test_a_closed_notebook_is_renamed_opened_and_restarted(start_lab, scratch):
    lab = start_lab(environment=with_gpus(scratch, a100()), prefix=where_pids_are_believed())
    pid = holding_notebook(lab, scratch, "a.ipynb")
    lab.page.evaluate("window.jupyterapp.shell.currentWidget.context.save()")
    lab.command("application:close")
    expect(lab.page.locator(".jp-Notebook")).to_have_count(0)
    lab.page.evaluate("window.jupyterapp.serviceManager.contents.rename('a.ipynb', 'b.ipynb')")
    lab.show_panel()

    lab.panel.locator(".gpuws-holding").get_by_role("button", name="b.ipynb").click()
    expect(lab.page.locator("#jp-main-statusbar")).to_contain_text("Idle")
    assert len(lab.server.ask("api/kernels")) == 1

    lab.panel.get_by_role("button", name="Stop…").click()
    lab.dialog.get_by_role("button", name="Restart the kernel").click()
    eventually(lambda: has_ended(pid))
    expect(lab.page.locator("#jp-main-statusbar")).to_contain_text("Idle")


def test_in_a_container_memory_is_unattributed_and_the_notebook_has_it_open(start_lab, scratch):
    lab = start_lab(environment=with_gpus(scratch, a100()), prefix=in_a_container())
    (bystander,) = map(number_in, lab.run_notebook("b.ipynb", "import os; print(os.getpid())"))
    lab.run_notebook("a.ipynb", HOLD)
    set_scenario(scratch / "nvml", a100(processes=[FakeProcess(bystander, 9 * GIB)]))
    lab.show_panel()

    expect(lab.panel.locator(".gpuws-holding")).to_have_text(
        [re.compile("Unattributed.*9.0 GiB"), re.compile("a.ipynb.*has it open")]
    )


def test_polling_stops_when_hidden_or_unattended_and_backs_off_on_errors(start_lab, scratch):
    lab = start_lab(environment=with_gpus(scratch, a100()))
    lab.page.clock.install()
    lab.page.reload()
    expect(lab.status).to_contain_text("GPU 0%")
    lab.page.evaluate(
        """() => {
            const real = window.fetch;
            window.asked = 0;
            window.jupyterapp.serviceManager.serverSettings.fetch = request => {
                if (!request.url.includes('v1/gpu?')) return real(request);
                window.asked += 1;
                return Promise.reject(new Error('down'));
            };
        }"""
    )

    def asked_in(seconds):
        before = lab.page.evaluate("window.asked")
        for _ in range(seconds // 5):
            lab.page.clock.fast_forward(5000)
        return lab.page.evaluate("window.asked") - before

    def set_hidden(hidden):
        lab.page.evaluate(
            """value => {
                Object.defineProperty(document, 'hidden', { value, configurable: true });
                document.dispatchEvent(new Event('visibilitychange'));
            }""",
            hidden,
        )

    assert 2 <= asked_in(200) < 25  # it would be 40 without backing off
    set_hidden(True)
    assert asked_in(70) == 0
    set_hidden(False)
    assert asked_in(70) > 0
    asked_in(240)
    assert asked_in(70) == 0
    lab.page.mouse.move(600, 400)
    assert asked_in(10) > 0


def test_the_watch_widget_moves_while_another_cell_runs_and_stops(start_lab, scratch, home):
    lab = start_lab(environment=with_gpus(scratch, a100(utilization_percent=11)))
    wait = "import os, time\nwhile os.path.exists('busy'): open('began', 'w'); time.sleep(0.1)"
    watch, _ = lab.run_notebook("a.ipynb", "%gpuinfo --watch", wait)
    expect(watch).to_contain_text("11%")

    (home / "busy").touch()
    lab.page.locator(".jp-CodeCell .cm-content").nth(1).click()
    lab.command("notebook:run-cell")
    eventually((home / "began").exists)
    set_scenario(scratch / "nvml", a100(utilization_percent=88))
    expect(watch).to_contain_text("88%")
    expect(watch.locator(".gpuws-output")).to_have_count(1)

    (home / "busy").unlink()
    watch.get_by_role("button", name="Stop").click()
    expect(watch).to_contain_text("Stopped.")
    expect(watch.get_by_role("button")).to_have_count(0)
