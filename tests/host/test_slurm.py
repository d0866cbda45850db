import time

import pytest

from jupyter_gpuws.host.slurm import parse_time_left, read_job
from tests.fakes.nvml import a100
from tests.fakes.slurm import in_a_job
from tests.running import gpuws, gpuws_json


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("9:05", 545), ("1:00:00", 3600), ("2-03:04:05", 183845), ("NOT_SET", None)],
)
def test_time_left(text, seconds):
    assert parse_time_left(text) == seconds


def test_outside_a_job():
    assert read_job() is None and gpuws_json("job") == {"job": None}


def test_squeue_knows_better_than_the_variable(scratch, use):
    use(in_a_job(scratch, "4710 3:00\n4711 1-00:00:00", SLURM_JOB_END_TIME="1000"))
    assert read_job().ends_at == pytest.approx(time.time() + 86_400, abs=60)


@pytest.mark.parametrize("answer", ["slurm_load_jobs error: Invalid job id specified", None])
def test_without_an_answer_the_variable_holds_or_the_end_is_unknown(scratch, use, answer):
    use(in_a_job(scratch, answer))
    assert "time left is unknown" in gpuws("job").stdout
    use({"SLURM_JOB_END_TIME": "2000000000"})
    assert read_job().ends_at == 2_000_000_000


def test_a_users_defaults_for_squeue_do_not_hide_the_job(scratch, use):
    use(in_a_job(scratch, "4711 30:00", SQUEUE_PARTITION="another", SQUEUE_STATES="PD"))
    assert read_job().ends_at == pytest.approx(time.time() + 1800, abs=60)


@pytest.mark.parametrize(("days", "is_over"), [(-0.001, True), (400, False)])
def test_an_invalid_time_left_is_overtime_or_more_than_a_year(scratch, use, days, is_over):
    end = int(time.time() + days * 86_400)
    use(in_a_job(scratch, f"4711 INVALID {end} N/A"))
    assert read_job().ends_at == end
    assert ("Save your work" in gpuws("job").stdout) == is_over


@pytest.mark.parametrize(
    ("resources", "count"),
    [
        ("N/A", 0),
        ("gres:gpu", 1),
        ("gres:gpu:2", 2),
        ("gres:gpu:a100", 1),
        ("gres/gpu:1g.5gb:3", 3),
        ("gres/gpu:a100:2,gres/gpu:t4:1,gres/nic:4", 3),
        ("gres/gpumem:16", 0),
    ],
)
def test_in_sallocs_shell_only_squeue_knows_of_the_gpus(scratch, use, resources, count):
    use(in_a_job(scratch, f"4711 30:00 2000000000 {resources}"))
    assert read_job().gpu_count == count


def test_sallocs_gpus_flag_leaves_a_variable(scratch, use):
    use(in_a_job(scratch, "4711 30:00 2000000000 N/A", SLURM_GPUS="2"))
    assert read_job().gpu_count == 2


def test_no_limit(scratch, use):
    use(in_a_job(scratch, "4711 UNLIMITED"))
    assert "No time limit" in gpuws("job").stdout


def test_the_nodes_number_for_a_gpu_is_not_taken_for_ours(scratch, use, stand_in):
    stand_in(a100())  # a device cgroup hides the node's others
    use(in_a_job(scratch, "4711 9:30", SLURM_JOB_GPUS="3", CUDA_VISIBLE_DEVICES="0"))

    shown, said = gpuws_json(), gpuws().stdout

    [gpu] = shown["gpu"]["gpus"]
    assert (gpu["visible"], gpu["cuda_index"], shown["job"]["node_gpus"]) == (True, 0, ["3"])
    assert all(
        words in said for words in ("Slurm job 4711", "numbered 3 on the node", "9 min left. Save")
    )
