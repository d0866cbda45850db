"""AMD cards, on a staged /sys and /dev."""

import json
import sys
from pathlib import Path

import pytest

from jupyter_gpuws.gpu.amd import memory_held, read_cards
from jupyter_gpuws.gpu.types import Gpu
from tests.fakes.nvml import GIB, MIB, no_library_environment
from tests.running import gpuws_json, in_namespaces

RECORDINGS = sorted((Path(__file__).parents[3] / "shared/data/gpu-recordings").glob("*.json"))
FILES = {
    "vendor": "0x1002",
    "device": "0x73df",
    "revision": "0xc1",
    "mem_info_vram_total": 12 * GIB,
    "mem_info_vram_used": 3 * GIB,
    "gpu_busy_percent": 42,
    "hwmon/hwmon3/temp1_input": 45000,
    "hwmon/hwmon3/power1_average": 6_500_000,
}


def stage(root, number, address, *, given=True, **changes):
    folder = root / "sys/devices" / address
    files = FILES | changes | {f"drm/card{number}/dev": "", f"drm/renderD{128 + number}/dev": ""}
    for name, value in files.items():
        if value is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(f"{value}\n")
    (root / f"sys/class/drm/card{number}").mkdir(parents=True)
    (root / f"sys/class/drm/card{number}/device").symlink_to(folder)
    (root / "dev/dri").mkdir(parents=True, exist_ok=True)
    if given:
        (root / f"dev/dri/renderD{128 + number}").touch()


def test_cards_come_in_pci_order_without_other_vendors_or_other_containers(tmp_path):
    stage(tmp_path, 0, "0000:c3:00.0", product_name="Instinct MI210", unique_id="79cc")
    stage(tmp_path, 1, "0000:07:00.0")
    stage(tmp_path, 2, "0000:00:02.0", vendor="0x8086")
    stage(tmp_path, 3, "0000:08:00.0", given=False)
    (tmp_path / "usr/share/libdrm").mkdir(parents=True)
    (tmp_path / "usr/share/libdrm/amdgpu.ids").write_text(
        "# names\n1.0.0\n73DF,\tC0,\tAnother\n73DF,\tC1,\tAMD Radeon RX 6700 XT\n"
    )

    first, second = (card.gpu for card in read_cards(2, str(tmp_path)))

    assert first == Gpu(
        2, None, "AMD Radeon RX 6700 XT", None, None, 3 * GIB, 12 * GIB, 42, 45, 6.5, vendor="amd"
    )
    assert (second.index, second.name, second.uuid) == (3, "Instinct MI210", "GPU-79cc")


def test_a_missing_figure_is_unknown(tmp_path):
    newer = {"hwmon/hwmon3/power1_average": None, "hwmon/hwmon3/power1_input": 2_000_000}
    stage(tmp_path, 0, "0000:07:00.0", gpu_busy_percent=None, **newer)
    ((gpu, _),) = read_cards(0, str(tmp_path))
    assert (gpu.name, gpu.utilization_percent, gpu.power_watts) == ("AMD GPU 0x73df", None, 2)
    assert gpu.problem == "This GPU does not report its utilization."


def test_a_client_with_two_descriptors_counts_once():
    first = "pos:\t0\ndrm-client-id:\t7\ndrm-memory-vram:\t2048 KiB\ndrm-memory-gtt: \t4 KiB\n"
    second = "drm-client-id:\t8\ndrm-total-vram:\t9 MiB\ndrm-resident-vram:\t3 MiB\n"
    assert memory_held([first, first, second]) == 5 * MIB
    assert memory_held(["pos:\t0\n"]) is None


def test_the_command_shows_a_card_and_who_has_it_open(tmp_path, use):
    stage(tmp_path, 0, "0000:07:00.0")
    use(no_library_environment(tmp_path / "nvml"))
    setup = f"""touch {tmp_path}/dev/null; mount --bind /dev/null {tmp_path}/dev/null
        mount --rbind {tmp_path}/dev /dev; mount --bind {tmp_path}/sys/class /sys/class"""
    holding = (
        "import subprocess, sys; f = open('/dev/dri/renderD128'); subprocess.run(sys.argv[1:])"
    )
    prefix = [*in_namespaces("--mount", setup=setup), sys.executable, "-c", holding]

    found = gpuws_json("gpu", prefix=prefix)

    ((process,),) = (gpu["processes"] for gpu in found["gpus"])
    assert (found["state"], found["gpus"][0]["vendor"]) == ("ok", "amd")
    assert (process["only_open"], process["orphaned"]) == (True, False)
    assert "renderD128" in process["command"]


@pytest.mark.skipif(not RECORDINGS, reason="the public recordings are not beside this checkout")
@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.stem)
def test_the_figures_match_rocm_smi(tmp_path, path):
    cards = [card for name, card in json.loads(path.read_text()).items() if name != "system"]
    cards.sort(key=lambda card: card["PCI Bus"].lower())
    for number, card in enumerate(cards):
        files = {
            "mem_info_vram_total": card["VRAM Total Memory (B)"],
            "mem_info_vram_used": card["VRAM Total Used Memory (B)"],
            "hwmon/hwmon3/temp1_input": round(float(card["Temperature (Sensor edge) (C)"]) * 1e3),
            "hwmon/hwmon3/power1_average": round(
                float(card["Average Graphics Package Power (W)"]) * 1e6
            ),
        }
        stage(tmp_path, number, card["PCI Bus"].lower(), **files)

    for (gpu, _), card in zip(read_cards(0, str(tmp_path)), cards, strict=True):
        assert str(gpu.memory_used_bytes) == card["VRAM Total Used Memory (B)"]
        assert f"{gpu.temperature_celsius:.1f}" == card["Temperature (Sensor edge) (C)"]
        assert f"{gpu.power_watts:.1f}" == card["Average Graphics Package Power (W)"]
