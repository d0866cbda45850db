from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jupyter_gpuws.disk.types import DiskLimit
from jupyter_gpuws.doctor.explain import Live, explain
from jupyter_gpuws.doctor.types import Finding
from jupyter_gpuws.gpu.types import Gpu, GpuProcess, GpuStatus
from jupyter_gpuws.host.figures import duration
from tests.doctor.explain.samples import CASES, ERRORS, codes

GIB = 1024**3
EDA = GpuProcess(7, "python", 14 * GIB, "k1", "eda.ipynb", "notebook", idle_seconds=3.5 * 3600)
MINE = GpuProcess(8, "python", GIB, "k2", "train.ipynb", "notebook")
NO_DRIVER = GpuStatus("no-driver", "No driver is loaded.", None, None, (), 0)


def gpu(*processes, index=0, visible=True):
    used = sum(process.memory_bytes for process in processes)
    return Gpu(index, None, "T4", visible, "7.5", used, 16 * GIB, processes=processes)


def status(*gpus):
    return GpuStatus("ok", None, "535.104.05", "12.2", gpus, 0)


def out_of_memory(*gpus):
    return explain("CUDA out of memory", Live(status(*gpus), "k2")).findings[0]


def test_the_idle_notebook_is_named():
    finding = out_of_memory(gpu(EDA, MINE))
    assert finding.evidence.endswith(
        "GPU 0 has 15.0 GiB of 16.0 GiB in use now. "
        "eda.ipynb holds 14.0 GiB and has been idle for 3 h. This kernel holds 1.0 GiB."
    )
    assert "shut down eda.ipynb to free 14.0 GiB" in finding.fix


def test_the_asker_is_not_told_to_shut_itself_down():
    assert "train.ipynb" not in out_of_memory(gpu(replace(MINE, memory_bytes=15 * GIB))).fix


def test_a_gpu_that_the_asker_does_not_use_is_left_out():
    assert "eda" not in out_of_memory(gpu(EDA, visible=False), gpu(index=1)).evidence
    assert "eda" not in out_of_memory(gpu(EDA), gpu(MINE, index=1)).evidence


def test_an_orphan_is_offered_before_a_busy_notebook():
    busy = replace(EDA, memory_bytes=9 * GIB, idle_seconds=None)
    orphan = GpuProcess(99, "python", 5 * GIB, owner="user", orphaned=True)
    assert out_of_memory(gpu(busy, orphan)).fix.startswith("End process 99 to free 5.0 GiB.")


def test_another_users_process_is_not_named():
    finding = out_of_memory(gpu(GpuProcess(5, "secret", 15 * GIB, owner="other-user")))
    assert "Another user's process holds 15.0 GiB." in finding.evidence
    assert "secret" not in finding.evidence + finding.fix


def test_unknown_figures_are_not_shown():
    unknown = Gpu(0, processes=(GpuProcess(5),))
    assert out_of_memory(unknown) == explain("CUDA out of memory").findings[0]


def test_the_machine_orders_the_candidates():
    insufficient, no_device = "cudaErrorInsufficientDriver", "No CUDA GPUs are available"
    assert codes(insufficient, Live(NO_DRIVER)) == ["no-gpu", "driver-too-old"]
    assert codes(insufficient, Live(status(gpu()))) == ["driver-too-old", "no-gpu"]
    assert codes(no_device, Live(status(gpu(visible=False))))[0] == "cuda-visible-devices"
    assert codes(no_device, Live(NO_DRIVER))[0] == "no-gpu"


def test_the_doctors_finding_confirms_a_candidate_and_lends_its_fix():
    found = Finding("library-shadowed", "warning", "t", "/opt/cudnn wins.", "Unset it.", "unset X")
    first, second = explain("cuDNN version mismatch", Live(findings=(found,))).findings
    assert (first.code, first.fix, first.command) == (found.code, found.fix, found.command)
    assert "“cuDNN version mismatch”" in first.evidence
    assert first.evidence.endswith("/opt/cudnn wins.")
    assert second.code == "cudnn-version-mismatch"


def test_a_fault_of_another_framework_lends_nothing():
    text = "AssertionError: Torch not compiled with CUDA enabled"
    jax = Finding("cpu-only-build", "error", "JAX will not use the GPU", "e", "f", "mend jax")
    torch = replace(jax, title="PyTorch will not use the GPU", command="mend torch")
    assert explain(text, Live(findings=(jax,))) == explain(text)
    assert explain(text, Live(findings=(jax, torch))).findings[0].command == "mend torch"


def test_a_script_is_not_mended_by_a_change_to_this_environment():
    script = "module load CUDA/11.8.0\nexport LD_LIBRARY_PATH=/opt/cuda-12.1/lib64\n"
    found = Finding("mixed-cuda-versions", "warning", "t", "e", "f", "pip uninstall x")
    assert codes(script) == [found.code]
    assert explain(script, Live(findings=(found,))) == explain(script)


def test_a_checkpoint_that_a_cpu_build_cannot_load():
    text = "Attempting to deserialize object on a CUDA device but torch.cuda.is_available() is "
    text += "False."
    found = Finding("cpu-only-build", "error", "PyTorch will not use the GPU", "e", "f")
    assert codes(text, Live(status(gpu()), findings=(found,)))[0] == found.code
    assert codes(text)[0] == "no-gpu"


def test_a_missing_gpu_is_said_once():
    found = Finding("no-gpu", "info", "This container has no GPU", "None was passed in.", "f")
    first = explain("no NVIDIA devices found", Live(NO_DRIVER, findings=(found,))).findings[0]
    assert first.evidence == (
        "The text says “no NVIDIA devices found”. "
        "Found here too: This container has no GPU. None was passed in."
    )


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        (DiskLimit("quota", 50 * GIB, 50 * GIB, 0), "Here 50.0 GiB of 50.0 GiB are used."),
        (DiskLimit("volume", GIB, 50 * GIB, 49 * GIB), "another volume"),
        (DiskLimit("quota", GIB, 50 * GIB, None, 5000, 5000), "5,000 of 5,000 files"),
    ],
)
def test_the_disks_figures(limit, words):
    assert words in explain("Disk quota exceeded", Live(limit=limit)).findings[0].evidence


LIVES = st.builds(
    Live,
    st.sampled_from([None, NO_DRIVER, status(gpu(EDA, MINE)), status(gpu(visible=False))]),
    st.sampled_from([None, "k2"]),
    st.sampled_from([None, DiskLimit("unknown"), DiskLimit("quota", 0, 0, 0, 0, 0)]),
    st.lists(st.sampled_from(list(ERRORS))).map(
        lambda found: tuple(Finding(code, "error", "t", "e", "f") for code in found)
    ),
)


@given(st.sampled_from(CASES), LIVES)
def test_live_facts_add_and_remove_no_cause(case, live):
    assert sorted(codes(case[1], live)) == sorted(codes(case[1]))
    assert codes("KeyError: 'label'", live) == []


def test_durations():
    seconds = [45.9, 60, 779, 3600, 48 * 3600 - 1, 48 * 3600]
    assert list(map(duration, seconds)) == ["45 s", "1 min", "12 min", "1 h", "47 h", "2 days"]
