"""Frames in Chromium while a huge folder is scrolled beside the map, against standing still."""

import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from benchmarks.comparison import Comparison
from tests.browser.lab import CHROMIUM_FLAGS, CHROMIUM_NAMES, Lab
from tests.jupyter import jupyter

# The target lets a slow frame miss one refresh of the screen.
_FILES = 100_000
_PIXELS_A_FRAME = {"a wheel's pace": 40, "dragging the bar": 4000}
_FRAMES = """async (list, step) => {
    const times = [];
    list.scrollTop = 0;
    for (let last = await new Promise(requestAnimationFrame); times.length < 500; ) {
        list.scrollTop += step;
        const now = await new Promise(requestAnimationFrame);
        times.push((now - last) / 1000);
        last = now;
    }
    return times;
}"""


def a_huge_folder(scratch: Path) -> Iterator[Comparison]:
    (scratch / "home/images").mkdir()
    for number in range(_FILES):
        (scratch / f"home/images/{number:06}.jpg").touch()
    chromium = next(filter(None, map(shutil.which, CHROMIUM_NAMES)))
    with sync_playwright() as playwright, jupyter(scratch / "log") as server:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        lab = Lab(browser.new_page(viewport={"width": 1280, "height": 900}), server)
        lab.open("lab").command("gpuws:show-map")
        contents = lab.page.get_by_role("group", name="Contents")
        contents.get_by_role("button", name="images/").click()
        expect(contents).to_contain_text(".jpg", timeout=60_000)

        def slow_frame(step: int) -> float:
            frames = contents.evaluate(_FRAMES, step)
            assert contents.evaluate("list => list.scrollTop") >= 0.99 * step * len(frames)
            return statistics.quantiles(frames, n=20)[-1]

        for pace, step in _PIXELS_A_FRAME.items():
            yield Comparison(
                f"p95 of a frame at {pace}", slow_frame(0), slow_frame(step), most_added=0.017
            )
