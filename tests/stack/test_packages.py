"""What pip and conda have put in the environment."""

import os

import pytest

SITE = "env/site-packages"


@pytest.mark.parametrize("target", ["__version__", "__version__: str"])
def test_pytorch_names_its_build(machine, target):
    machine.wheel("torch", "2.14.1", "torch")
    machine.write(
        f"{SITE}/torch/version.py",
        f"__all__ = ['__version__']\n{target} = '2.14.1+cu130'\ncuda: Optional[str] = '13.0'\n",
    )
    assert machine.found("PyTorch") == [("2.14.1+cu130", f"{SITE}/torch", "pip")]


def test_the_copy_that_would_be_imported_comes_first(machine):
    machine.write(f"{SITE}/torch/version.py", "__version__ = '2.5.1'")
    machine.write("user-site/torch/version.py", "__version__ = '1.13.0'")
    (machine.root / "alias").symlink_to(machine.site)
    machine.import_path = [machine.root / name for name in ("user-site", SITE, "alias", "no.zip")]
    assert [version for version, *_ in machine.found("PyTorch")] == ["1.13.0", "2.5.1"]


@pytest.mark.parametrize("name", ["tensorflow", "tensorflow_cpu", "tf_nightly", "TensorFlow"])
def test_tensorflow_under_its_many_names(machine, name):
    machine.wheel(name, "2.21.0", "tensorflow")
    assert machine.found("TensorFlow") == [("2.21.0", f"{SITE}/tensorflow", "pip")]


def test_packages_with_similar_names_are_not_the_frameworks(machine):
    for name in (
        "tensorflow_datasets",
        "torchmetrics",
        "keras_hub",
        "jaxtyping",
        "nvidia_cudnn_frontend",
    ):
        machine.wheel(name, "1.0", name)
    machine.wheel("~orch", "2.1.0", "~orch")  # what an interrupted pip leaves behind
    assert not any(each.path for each in machine.read().components)


@pytest.mark.parametrize(
    ("installer", "source"), [("uv", "pip"), ("conda", "conda"), ("rpm", "system")]
)
def test_jax_and_who_installed_it(machine, installer, source):
    machine.wheel("jax", "0.10.2", "jax", installer)
    machine.wheel("jaxlib", "0.10.1", "jaxlib")
    assert machine.found("JAX") == [("0.10.2", f"{SITE}/jax", source)]


def test_an_editable_install(machine):
    machine.write(f"{SITE}/jax-0.5.0.dev1.dist-info/METADATA")
    assert machine.found("JAX") == [("0.5.0.dev1", f"{SITE}/jax-0.5.0.dev1.dist-info", "pip")]


def test_a_framework_from_a_module(machine):
    machine.wheel("torch", "2.1.2", "torch")
    assert machine.found("PyTorch", EBROOTPYTORCH=machine.root / "env")[0][2] == "module"


def test_the_runtime_wheels_of_cuda_12_and_13(machine):
    machine.wheel("nvidia_cuda_runtime_cu12", "12.9.79", "nvidia/cuda_runtime")
    machine.wheel("nvidia_cuda_runtime", "13.0.96", "nvidia/cu13")
    assert machine.found("CUDA toolkit") == [
        ("13.0.96", f"{SITE}/nvidia/cu13", "pip"),
        ("12.9.79", f"{SITE}/nvidia/cuda_runtime", "pip"),
    ]


def test_of_two_wheels_that_share_a_folder_the_header_tells_which_won(machine):
    machine.wheel("nvidia_cudnn_cu12", "9.1.0.70", "nvidia/cudnn")
    machine.wheel("nvidia_cudnn_cu13", "9.24.0.43", "nvidia/cudnn")
    header = f"{SITE}/nvidia/cudnn/include/cudnn_version.h"
    machine.header(header, CUDNN_MAJOR=9, CUDNN_MINOR=1, CUDNN_PATCHLEVEL=0)
    on_loader_path = machine.site / "nvidia/cudnn/lib"
    assert machine.found("cuDNN", LD_LIBRARY_PATH=on_loader_path) == [
        ("9.1.0", f"{SITE}/nvidia/cudnn", "pip")
    ]


def test_without_a_header_the_last_installed_won(machine):
    os.utime(machine.wheel("nvidia_nccl_cu12", "2.21.5", "nvidia/nccl"), (1, 1))
    machine.wheel("nvidia_nccl_cu13", "2.30.7", "nvidia/nccl")
    assert machine.found("NCCL") == [("2.30.7", f"{SITE}/nvidia/nccl", "pip")]


@pytest.mark.parametrize(
    ("name", "record", "version"),
    [
        ("CUDA toolkit", "cudatoolkit-11.8.0-h4ba93d1_13", "11.8.0"),
        ("CUDA toolkit", "cuda-cudart-12.4.127-he02047a_2", "12.4.127"),
        ("cuDNN", "cudnn-9.3.0.75-h62a6f1c_2", "9.3.0.75"),
        ("NCCL", "nccl-2.23.4.1-h2b5d15b_3", "2.23.4.1"),
    ],
)
def test_conda_packages(machine, name, record, version):
    machine.write(f"env/conda-meta/{record}.json")
    machine.write("env/conda-meta/history")
    machine.write("env/lib/libcudart.so.12.4.127")
    assert machine.found(name, CUDA_HOME=machine.root / "env") == [(version, "env", "conda")]


def test_a_conda_pin_is_not_a_toolkit(machine):
    machine.write("env/conda-meta/cuda-version-12.4-h3060b56_3.json")
    assert machine.found("CUDA toolkit") == []
