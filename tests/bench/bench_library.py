"""The library from Python: the cost of a call, and a whole script on one real pair beside its peers."""

import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import rig
from PIL import Image
from timing import Bench

os.environ["PATH"] = f"{rig.system.BUILD}{os.pathsep}{os.environ['PATH']}"
bench = Bench()
DATA = rig.system.DATA.resolve()
PEERS = {"OpenCV": "cv2", "pyvale": "pyvale"}


def overhead(name):
    """On an image of four points the whole call is timed, stages and all, so this is an upper bound."""
    image = np.random.default_rng(1).integers(0, 256, (24, 24), np.uint8)
    settings = {"backend": bench.backend, "cpu.threads": 1, "correlation.subset": 9, "correlation.step": 8}
    pipeline = rig.gpuvision.Pipeline(settings)
    pipeline.reference(image)
    rig.require(pipeline.process(image)["points_ok"] > 0, "no point was measured")
    seconds = bench.time(lambda _: pipeline.process(image))
    bench.report(name, 1e6 * seconds, "us", floor=None if bench.on_gpu else 50, note="the stages included")


def small_answers():
    table = np.genfromtxt(DATA / "open_hole_pair/opencorr_result.csv", delimiter=",", names=True)
    table = table[(table["ZNCC"] > 0.98) & (table["x"] % 20 == 0) & (table["y"] % 20 == 0)]
    return np.array([table[column] for column in "xyuv"])


def large_answers():
    table = np.genfromtxt(DATA / "stereo/d-specimen/opencorr-0273.csv", delimiter=",", names=True)
    x, y = table["x_px"], table["y_px"]
    return np.array([x, y, table["x0_now"] - x, table["y0_now"] - y])


# The two images, the step, pyvale's seed, and OpenCorr's published x, y, u and v.
PAIRS = {
    "280x900": (
        "open_hole_pair/oht_cfrp_0.bmp",
        "open_hole_pair/oht_cfrp_4.bmp",
        10,
        140,
        200,
        small_answers,
    ),
    "1920x1200": (
        *(f"stereo/d-specimen/GT4-{n}_0.png" for n in ("0000", "0273")),
        9,
        297,
        594,
        large_answers,
    ),
}


def share_found(measured, answers, step):
    """Of the published points, those whose nearest measured one is within a step, and moved as they did."""
    found = 0
    for x, y, u, v in answers.T:
        gaps = np.hypot(measured[0] - x, measured[1] - y)
        nearest = gaps.argmin()
        miss = np.hypot(measured[2, nearest] - u, measured[3, nearest] - v)
        found += gaps[nearest] < step and miss < 0.5 + 0.25 * gaps[nearest]
    return found / answers.shape[1]


def whole_script(tool, pair, name):
    """From exec to exit, so with Python's start, the imports and reading the files."""
    reference, image, step, *seed, answers = PAIRS[pair]
    if tool in PEERS and not importlib.util.find_spec(PEERS[tool]):
        return bench.skip(name, f"{tool} is absent")
    script, times = Path(__file__).with_name("one_pair.py"), []
    with tempfile.TemporaryDirectory() as scratch:
        for given, copy in (reference, "a.tif"), (image, "b.tif"):  # pyvale reads no PNG
            Image.open(DATA / given).convert("L").save(Path(scratch, copy))
        arguments = [script, tool, bench.backend, "a.tif", "b.tif", step, *seed, "out.npy"]
        while len(times) < 3 and sum(times) < 20:
            started = time.perf_counter()
            subprocess.run(
                [sys.executable, *map(str, arguments)], cwd=scratch, check=True, capture_output=True
            )
            times.append(time.perf_counter() - started)
        share = share_found(np.load(Path(scratch, "out.npy")), answers(), step)
    rig.require(tool in PEERS or share > 0.95, f"only {share:.1%} of the published points were found")
    note = f"{tool} finds {share:.1%} of the published points"
    return bench.report(name, min(times), "s", peer=tool if tool in PEERS else None, note=note)


if __name__ == "__main__":
    rig.run_rows(bench, [("library/overhead/python", overhead)])
    if not DATA.is_dir():
        bench.skip("library/correlate/280x900", "the public test images are absent")
    for size in list(PAIRS)[: 1 if bench.quick else None] if DATA.is_dir() else ():
        rows = [
            (f"library/correlate/{size}", partial(whole_script, each, size)) for each in ("gpuvision", *PEERS)
        ]
        rig.run_rows(bench, rows)
