"""Times the live view on a 5-megapixel source: what gvctl delivers, and what a browser shows."""

import contextlib
import re
import time

import pytest
import rig  # makes the system tests' helpers importable
import viewing
from timing import Bench

bench = Bench()
SECONDS = 4
# A small CPU cannot solve the default grid at this rate.
SOURCE = rig.simulated(rig.FIVE_MEGAPIXELS) | {
    "source.fps": 30,
    "correlation.step": 10 if bench.on_gpu else 40,
}
COUNT_PAINTED = """const [seconds, done] = arguments;
    import("./state.js").then(({state}) => {
        const shown = new Set(), end = performance.now() + 1000 * seconds;
        const look = () => {
            shown.add(state.image?.seq);
            if (performance.now() < end) requestAnimationFrame(look);
            else done([shown.size - 1, state.field?.measured.length]);
        };
        look();
    });"""


@contextlib.contextmanager
def viewed():
    with (
        rig.service(bench, SOURCE) as client,
        viewing.serve_view(client.get()["control"]["endpoint"]) as view,
    ):
        yield client, view


def pull_images(view):
    """How many images a second a page gets that takes no time over them."""
    images, end = set(), time.monotonic() + SECONDS
    while time.monotonic() < end:
        head = view.call("preview", id="bench", view="0,0,2448,2048,816,image")[:2000]
        if b'"part":"image"' in head:
            images.add(re.search(rb'"seq":(\d+)', head)[1])
    return len(images) / SECONDS


def delivered(name):
    with viewed() as (client, view):
        rig.check_field(rig.sample(client, "field")[-1])
        bench.report(name, pull_images(view), "frames/s", floor=25)


def shown(name):
    with viewed() as (_, view), viewing.open_browser(1440, 1000) as browser:
        browser.get(view.url)
        browser.execute_async_script(COUNT_PAINTED, 2)
        frames, points = browser.execute_async_script(COUNT_PAINTED, SECONDS)
        rig.require(points, "the page shows no field")
        bench.report(
            name, frames / SECONDS, "frames/s", floor=25, note=f"{points:,} points, drawn without a GPU"
        )


if __name__ == "__main__" and not bench.quick:
    try:
        rig.run_rows(bench, {"view/2448x2048/delivered": delivered, "view/2448x2048/shown": shown}.items())
    except pytest.skip.Exception as reason:
        bench.skip("view/2448x2048/shown", str(reason))
