"""Recordings of real GPUs, replayed through the stand-in and the real binding."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from jupyter_gpuws.gpu.sampler import read_gpus
from tests.fakes.nvml import MIB, NOT_SUPPORTED, FakeGpu, FakeProcess

FOLDER = Path(__file__).parents[3] / "shared/data/gpu-recordings"
RECORDINGS = sorted(FOLDER.glob("*.xml"))
KINDS = {"C": "compute", "G": "graphics", "C+G": "both"}
POWER = [
    f"{section}/{field}"
    for section in ("gpu_power_readings", "power_readings")
    for field in ("power_draw", "average_power_draw")
]
THROTTLING = {"gpu_idle": 1, "sw_power_cap": 4, "hw_slowdown": 8, "sw_thermal_slowdown": 0x20}


def figure(element, *paths):
    words = ((element.findtext(path) or "N/A").split()[0] for path in paths)
    return next((float(word) for word in words if word[0].isdigit()), None)


def mebibytes(element, path):
    return int(figure(element, path) or 0) * MIB


def replay(element, name) -> FakeGpu:
    """The recordings have no compute capability, and for a slice no name or UUID."""
    busy = figure(element, "utilization/gpu_util")
    active = [each.tag for each in element.iter() if each.text == "Active"]
    errors = [
        figure(each, ".") for each in element.findall("ecc_errors/volatile/*") if "unc" in each.tag
    ]
    is_divided = element.findtext("mig_mode/current_mig") == "Enabled"
    slices = [replay(each, f"{name} MIG") for each in element.findall("mig_devices/mig_device")]
    return FakeGpu(
        name,
        "0.0",
        memory_total_bytes=mebibytes(element, "fb_memory_usage/total"),
        memory_used_bytes=mebibytes(element, "fb_memory_usage/used"),
        memory_reserved_bytes=mebibytes(element, "fb_memory_usage/reserved"),
        utilization_percent=int(busy or 0),
        temperature_celsius=int(figure(element, "temperature/gpu_temp") or 0),
        power_watts=figure(element, *POWER) or 0,
        uuid=element.findtext("uuid"),
        processes=[
            FakeProcess(
                int(each.findtext("pid")),
                mebibytes(each, "used_memory"),
                KINDS[each.findtext("type")],
            )
            for each in element.findall("processes/process_info")
        ],
        errors={"utilization": NOT_SUPPORTED} if busy is None else {},
        throttle_reasons=sum(
            b for n, b in THROTTLING.items() if any(a.endswith(n) for a in active)
        ),
        uncorrected_errors=int(sum(errors)) if errors and None not in errors else None,
        slices=slices if is_divided else None,
        instances=tuple(int(figure(element, f"{k}_instance_id") or 0) for k in ("gpu", "compute")),
    )


@pytest.mark.skipif(not RECORDINGS, reason="the public recordings are not beside this checkout")
@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.stem)
def test_the_figures_match(stand_in, path):
    log = ElementTree.parse(path).getroot()
    recorded, driver = log.findall("gpu"), log.findtext("driver_version")
    stand_in(
        *(replay(each, each.findtext("product_name")) for each in recorded),
        driver_version=driver,
        cuda_version=log.findtext("cuda_version"),
        old_driver=int(driver.split(".")[0]) < 510,
    )

    status = read_gpus()

    assert (status.driver_version, status.cuda_version) == (driver, log.findtext("cuda_version"))
    for gpu, element in zip(status.gpus, recorded, strict=True):
        assert (gpu.name, gpu.uuid) == (element.findtext("product_name"), element.findtext("uuid"))
        assert gpu.utilization_percent == figure(element, "utilization/gpu_util")
        assert f"{gpu.temperature_celsius} C" == element.findtext("temperature/gpu_temp")
        assert f"{gpu.power_watts:.2f} W" in map(element.findtext, POWER)
        assert gpu.warnings == ()
        assert gpu.problem is None or gpu.slices
        parts = element.findall("mig_devices/mig_device")
        for device, each in zip((gpu, *gpu.slices), (element, *parts), strict=True):
            assert f"{device.memory_used_bytes >> 20} MiB" == each.findtext("fb_memory_usage/used")
            assert f"{device.memory_total_bytes >> 20} MiB" == each.findtext(
                "fb_memory_usage/total"
            )
        assert {str(each.pid): f"{each.memory_bytes >> 20} MiB" for each in gpu.processes} == {
            each.findtext("pid"): each.findtext("used_memory")
            for each in element.findall("processes/process_info")
        }
