import time

import pytest

from jupyter_gpuws.host.slurm import parse_time_left, read_job
from tests.fakes.nvml import a100
from tests.fakes.slurm import in_a_job
from tests.running import gpuws, gpuws_json


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("9:05", 545), ("1:00:00", 3600), ("2-03:04:05", 183845), ("INVALID", 0), ("NOT_SET", None)],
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
