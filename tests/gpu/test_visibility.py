"""CUDA_VISIBLE_DEVICES, as CUDA, PyTorch and nvitop read it."""

from dataclasses import replace

import pytest

from jupyter_gpuws.gpu.sampler import read_gpus
from jupyter_gpuws.gpu.types import Gpu, GpuSlice, GpuStatus
from jupyter_gpuws.gpu.visibility import as_seen_with
from tests.fakes.nvml import a100

EQUAL = [Gpu(index, f"GPU-{id_}", "A100") for index, id_ in enumerate(["aa11", "aa22", "bb33"])]
MIXED = [replace(EQUAL[0], name="T4"), *EQUAL[1:]]
SLICES = tuple(GpuSlice(n, f"MIG-cc{n}", gpu_instance=n + 3, compute_instance=0) for n in range(2))
DIVIDED = [EQUAL[0], replace(EQUAL[1], slices=SLICES)]


def seen(gpus, value=None, **variables):
    variables |= {} if value is None else {"CUDA_VISIBLE_DEVICES": value}
    return as_seen_with(GpuStatus("ok", None, None, None, tuple(gpus), 0), variables)


@pytest.mark.parametrize(
    ("value", "order"),
    [
        (None, [0, 1, 2]),
        ("", []),
        ("2,1", [2, 1]),
        (" 2, 1,", [2, 1]),
        ("0,2,-1,1", [0, 2]),
        ("-1", []),
        ("3", []),
        ("1,3,0", [1]),
        ("0,0", []),
        ("1gpu2,2ampere", [1, 2]),
        ("NoDevFiles", []),
        ("GPU-b,GPU-aa11", [2, 0]),
        ("GPU-b,GPU-aa,GPU-aa11", [2]),
        ("GPU-b,GPU-bb33", []),
        ("9" * 5000, []),
    ],
    ids=lambda value: str(value)[:20],
)
def test_each_form(value, order):
    status = seen(EQUAL, value)
    assert [gpu.visible for gpu in status.gpus] == [index in order for index in range(3)]
    assert [gpu.cuda_index for gpu in status.gpus] == [
        order.index(index) if index in order else None for index in range(3)
    ]
    assert ["hides every GPU" in note for note in status.notes] == [True] * (not order)


@pytest.mark.parametrize(
    ("value", "gpus", "slices"),
    [
        ("MIG-cc1", [False, True], [False, True]),
        ("MIG-GPU-aa22/3/0", [False, True], [True, False]),
        ("MIG-cc", [False, False], [False, False]),
        ("0", [True, False], [False, False]),
        ("1", [False, True], [None, None]),
    ],
)
def test_slices(value, gpus, slices):
    status = seen(DIVIDED, value)
    assert [gpu.visible for gpu in status.gpus] == gpus
    assert [part.visible for part in status.gpus[1].slices] == slices


@pytest.mark.parametrize(("value", "visible"), [("1", None), ("2,1,0", True), (None, True)])
def test_among_different_gpus_a_number_is_not_ours(value, visible):
    status = seen(MIXED, value)
    assert [(gpu.visible, gpu.cuda_index) for gpu in status.gpus] == [(visible, None)] * 3
    assert "CUDA_DEVICE_ORDER=PCI_BUS_ID" in status.notes[0]


@pytest.mark.parametrize(
    "status", [seen(MIXED, "1", CUDA_DEVICE_ORDER="PCI_BUS_ID"), seen(MIXED, "GPU-aa2")]
)
def test_but_it_is_in_pci_order_or_by_uuid(status):
    assert ([gpu.cuda_index for gpu in status.gpus], status.notes) == ([None, 0, None], ())


def test_rocm_applies_its_variable_before_hips():
    cards = [replace(gpu, vendor="amd") for gpu in EQUAL]
    status = seen(cards, ROCR_VISIBLE_DEVICES="2,1", HIP_VISIBLE_DEVICES="1")
    assert [gpu.visible for gpu in status.gpus] == [False, True, False]


def test_a_reading_follows_the_callers_own_variable(stand_in, monkeypatch):
    stand_in(a100(), a100())
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert [gpu.cuda_index for gpu in read_gpus().gpus] == [None, 0]
