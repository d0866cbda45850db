"""What the machine's administrator has installed: the driver, toolkits and modules."""

import platform

import pytest

PROC = "proc/driver/nvidia/version"
GCC = "GCC version:  gcc version 12.2.0 (Debian 12.2.0-14)\n"
SYSTEM_LIBRARIES = f"usr/lib/{platform.machine()}-linux-gnu"


@pytest.mark.parametrize(
    ("path", "text", "version"),
    [
        (
            PROC,
            f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.54.15  Tue Mar  5 2024\n{GCC}",
            "550.54.15",
        ),
        (
            PROC,
            f"NVRM version: NVIDIA UNIX Open Kernel Module for aarch64  565.77  Release\n{GCC}",
            "565.77",
        ),
        ("sys/module/nvidia/version", "535.309.01\n", "535.309.01"),
    ],
)
def test_the_driver(machine, path, text, version):
    machine.write(path, text)
    assert machine.found("Driver") == [(version, path, "kernel module")]


def test_the_compiler_is_not_taken_for_the_driver(machine):
    machine.write(PROC, f"NVRM version:\n{GCC}")
    machine.write("sys/module/nvidia/version", "550.54.15\n")
    assert machine.read().components[0].version == "550.54.15"


@pytest.mark.parametrize(
    ("file", "text", "version"),
    [
        ("version.json", '{"cuda": {"name": "CUDA SDK", "version": "12.4.1"}}', "12.4.1"),
        ("version.json", '{"cuda": {"version": "11.8.20220929"}}', "11.8"),
        ("version.txt", "CUDA Version 10.2.89\n", "10.2.89"),
        ("lib64/libcudart.so.12.1.105", "", "12.1.105"),
        ("targets/sbsa-linux/lib/libcudart.so.12.6.77", "", "12.6.77"),
        ("include/cuda_runtime_api.h", "#define CUDART_VERSION  13000\n", "13.0"),
        ("targets/x86_64-linux/include/cuda_runtime_api.h", "#define CUDART_VERSION 9020", "9.2"),
    ],
)
def test_a_toolkit_by_whatever_it_has(machine, file, text, version):
    machine.write(f"usr/local/cuda/{file}", text)
    assert machine.found("CUDA toolkit") == [(version, "usr/local/cuda", "system")]


def test_several_toolkits_are_listed_once_each_the_selected_first(machine):
    for version in ("9.2", "11.8", "12.1", "12.4"):
        machine.write(f"usr/local/cuda-{version}/version.txt", f"CUDA Version {version}")
    local = machine.root / "usr/local"
    (local / "cuda").symlink_to("cuda-11.8")
    (local / "cuda-12").symlink_to("cuda-12.4")
    found = machine.found("CUDA toolkit", CUDA_HOME=f"{local}/cuda-12.1/")
    assert [version for version, *_ in found] == ["12.1", "11.8", "12.4", "9.2"]


@pytest.mark.parametrize(
    ("variable", "folder"),
    [
        ("CUDA_PATH", ""),
        ("PATH", "bin"),
        ("LD_LIBRARY_PATH", "lib64/"),
        ("LD_LIBRARY_PATH", "targets/x86_64-linux/lib"),
    ],
)
def test_a_toolkit_that_only_a_variable_leads_to(machine, variable, folder):
    machine.write("sw/kit/bin/nvcc")
    machine.write("sw/kit/version.json", '{"cuda": {"version": "12.2.2"}}')
    found = machine.found("CUDA toolkit", **{variable: f"{machine.root}/sw/kit/{folder}"})
    assert found == [("12.2.2", "sw/kit", "system")]


def test_the_version_file_of_other_software_is_left_alone(machine):
    machine.write("opt/mpi/version.txt", "4.1.5")
    assert machine.found("CUDA toolkit", LD_LIBRARY_PATH=f":lib:{machine.root}/opt/mpi/lib") == []


@pytest.mark.parametrize(
    ("variable", "modules", "source"),
    [
        ("EBROOTCUDA", "", "module"),
        ("CUDA_HOME", "gcc/12:CUDA/12.1.1", "module"),
        ("CUDA_HOME", "gcc/12", "system"),
    ],
)
def test_a_toolkit_from_a_module(machine, variable, modules, source):
    prefix = machine.write("apps/CUDA/12.1.1/version.txt", "CUDA Version 12.1.1").parent
    found = machine.found("CUDA toolkit", LOADEDMODULES=modules, **{variable: prefix})
    assert found == [("12.1.1", "apps/CUDA/12.1.1", source)]


@pytest.mark.parametrize("header", ["cudnn_version.h", "cudnn.h"])
def test_cudnn_by_its_header(machine, header):
    machine.write("usr/local/cuda/include/cudnn.h", '#include "cudnn_version.h"\n')
    machine.header(
        f"usr/local/cuda/include/{header}", CUDNN_MAJOR=7, CUDNN_MINOR=6, CUDNN_PATCHLEVEL=5
    )
    assert machine.found("cuDNN") == [("7.6.5", "usr/local/cuda", "system")]


def test_libraries_outrank_a_stale_header(machine):
    machine.header("usr/include/cudnn.h", CUDNN_MAJOR=7, CUDNN_MINOR=6, CUDNN_PATCHLEVEL=5)
    for version in ("9", "9.2.1", "9.10.0"):
        machine.write(f"{SYSTEM_LIBRARIES}/libcudnn.so.{version}")
    (machine.root / SYSTEM_LIBRARIES / "libcudnn.so.8.9.7").symlink_to("removed")
    assert machine.found("cuDNN") == [
        ("9.10.0", f"{SYSTEM_LIBRARIES}/libcudnn.so.9.10.0", "system"),
        ("9.2.1", f"{SYSTEM_LIBRARIES}/libcudnn.so.9.2.1", "system"),
    ]


def test_a_library_on_the_loader_path_comes_before_the_systems(machine):
    machine.write(f"{SYSTEM_LIBRARIES}/libnccl.so.2.21.5")
    folder = machine.write("downloads/libnccl.so.2.18.3").parent
    found = machine.found("NCCL", LD_LIBRARY_PATH=f"{folder}:{machine.root / SYSTEM_LIBRARIES}")
    assert [version for version, *_ in found] == ["2.18.3", "2.21.5"]
