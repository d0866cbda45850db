"""No false alarms."""

import datetime
from pathlib import Path

import pytest

from jupyter_gpuws.doctor import compatibility
from tests.doctor.clinic import AMD, nvidia, without_gpu
from tests.stack.staging import FROM_TURING, UP_TO_HOPPER

KEPLER_TO_AMPERE = "sm_37 sm_50 sm_60 sm_70 sm_75 sm_80 sm_86"
TORCHES = {
    "K80 in 2018": (nvidia("3.7", cuda="9.0"), "0.4.1+cu90", "", None),
    "M60 in 2019": (nvidia("5.2", cuda="10.0"), "1.1.0+cu100", "sm_35 sm_50 sm_70", "7.5.0"),
    "V100 on CUDA 10.2": (nvidia("7.0", cuda="10.2"), "1.12.1+cu102", "sm_37 sm_70", "7.6.5"),
    "11.7 on an 11.0 driver": (
        nvidia("7.5", cuda="11.0"),
        "2.0.1+cu117",
        KEPLER_TO_AMPERE,
        "8.5.0",
    ),
    "11.7 on a 13.0 driver": (nvidia("8.0", cuda="13.0"), "2.0.1+cu117", KEPLER_TO_AMPERE, "8.5.0"),
    "RTX 4090 on sm_86": (nvidia("8.9"), "2.0.1+cu117", KEPLER_TO_AMPERE, "8.5.0"),
    "GTX 1080 on sm_60": (nvidia("6.1"), "2.8.0+cu126", UP_TO_HOPPER, "9.10.2"),
    "12.8 on a 12.2 driver": (nvidia("8.0", cuda="12.2"), "2.10.0+cu128", FROM_TURING, "9.10.2"),
    "H100 through PTX": (nvidia("9.0"), "2.1.0+cu118", "sm_80 compute_80", "8.7.0"),
    "RTX 5090": (nvidia("12.0", cuda="13.0"), "2.14.1+cu130", FROM_TURING, "9.24.0"),
    "B300 on sm_100f": (nvidia("10.3", cuda="13.0"), "2.14.1+cu130", "sm_100f", "9.24.0"),
    "eight of two kinds": (nvidia(*["8.0", "9.0"] * 4), "2.5.1+cu124", UP_TO_HOPPER, "9.1.0"),
    "all newer than the tables": (nvidia("13.0", cuda="14.1"), "3.1.0+cu140", "sm_130", "10.1.0"),
    "ROCm on AMD": (AMD, "2.4.0+rocm6.1", "", None),
}


@pytest.mark.parametrize("name", TORCHES)
def test_pytorch(clinic, name):
    clinic.status, *build = TORCHES[name]
    clinic.torch(*build)
    assert clinic.codes() == []


@pytest.mark.parametrize(
    ("status", "build"),
    [
        (nvidia("7.5", cuda="11.4"), ("2.13.0", "11.8", "8.6")),
        (nvidia("8.9", cuda="12.2"), ("2.18.0", "12.5.1", "9.3")),
        (nvidia("12.0", cuda="12.8"), ("2.22.0", "12.5.1", "9.10")),
    ],
)
def test_tensorflow(clinic, status, build):
    clinic.status = status
    clinic.tensorflow(*build)
    assert clinic.codes() == []


def test_a_hosted_notebook_with_everything(clinic):
    clinic.torch("2.8.0+cu126", cudnn="9.10.2.21")
    clinic.companion("torchvision", "0.23.0+cu126", "torch (==2.8.0)")
    clinic.tensorflow(cudnn="9.10")
    clinic.jax()
    clinic.wheel("cupy_cuda12x", "13.3.0", "cupy")
    clinic.onnxruntime()
    toolkit = clinic.toolkit("usr/local/cuda-12.5", "12.5.1")
    clinic.toolkit("usr/local/cuda-11.8", "11.8.0")
    clinic.library(toolkit / "lib64/libcudnn.so.8", version="8.9.7")
    clinic.library("usr/lib64-nvidia/libcuda.so.1", version="550.54.15")
    for name in (".dockerenv", "dev/nvidia0", "dev/nvidiactl", "dev/nvidia-uvm"):
        clinic.write(name)
    path = f"{clinic.root}/usr/lib64-nvidia:{toolkit}/lib64"
    codes = clinic.codes(LD_LIBRARY_PATH=path, PATH=toolkit / "bin", CUDA_VISIBLE_DEVICES=0)
    assert codes == [("cpu-only-build", "info")]


def test_a_laptop_without_a_gpu(clinic):
    clinic.status = without_gpu()
    clinic.torch("2.14.1+cu130", FROM_TURING, "9.24.0")
    clinic.tensorflow(with_libraries=False)
    clinic.jax(cuda=None)
    assert clinic.codes(CUDA_VISIBLE_DEVICES="") == [("no-gpu", "info")]


def test_amd_gets_no_alarm_about_nvidias_leftovers(clinic):
    clinic.status = AMD
    clinic.torch("2.4.0+rocm6.1")
    clinic.cudnn_wheel("8.9.2", "11")
    clinic.cudnn_wheel("9.1.0", "12")
    clinic.toolkit("usr/local/cuda", "11.8.0")
    assert clinic.codes(LOADEDMODULES="cuda/11.8:cuda/12.1") == []


@pytest.mark.parametrize(
    "file", sorted(Path(compatibility.__file__).parent.glob("tables/*")), ids=lambda file: file.name
)
def test_every_table_has_sources_and_a_date(file):
    table = compatibility.table(file.stem)
    assert isinstance(table["date"], datetime.date)
    assert table["sources"]
