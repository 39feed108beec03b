"""Times real tests, unmasked and with default settings: live at a subscriber, and through `analyze`.

GPUVISION_SERIES may name further folders of images, with colons between them.
"""

import os
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import rig
from PIL import Image
from timing import Bench

bench = Bench()
SECONDS = 1 if bench.quick else 3
FIELD = {"pipeline": ["correlation", "strain"], "source.fps": 0}
DOGBONE = {"dogbone": True, "noise": 3, "strain": 0.1, "necking": 2, "period": 16}
# Fields a second on a GPU. The tiles of crack_series mostly leave the view.
TARGETS = {"open_hole_sequence": (2000, 3000), "necking_series": (800, 2000), "crack_series": None}
OTHER_TARGETS, DOGBONE_TARGETS = (500, 1500), (1000, 2500)


def read_series(folder):
    rig.require(folder.is_dir(), "the public test images are absent")
    images = [Image.open(path) for path in sorted(folder.iterdir())]
    return [np.array(image.convert("L") if image.mode in ("P", "RGB") else image) for image in images]


def tiled(frame):
    width, height = rig.FIVE_MEGAPIXELS
    return np.tile(frame, (-(-height // frame.shape[0]), -(-width // frame.shape[1])))[:height, :width]


def report_live(name, settings, targets):
    with rig.service(bench, FIELD | settings) as client:
        measured = [(field["status"] == 0).mean() for field in rig.sample(client, "field", 5)]
        rig.require(max(measured) > 0.2, f"at most {max(measured):.0%} of the points are measured")
        seen = rig.listen(client, "field", SECONDS)
        usual, longest = seen["p99_gap_us"] / 1e3, seen["longest_gap_us"] / 1e3
    note = f"between fields: p99 {usual:.1f} ms, longest {longest:.1f} ms"
    limits = dict(zip(("floor", "goal"), targets, strict=True)) if targets and bench.on_gpu else {}
    bench.report(name, seen["rate"], "frames/s", note=f"{note}; {seen['missed']} missed", **limits)


def live_series(folder, name):
    frames = [tiled(frame) for frame in read_series(folder)]
    with tempfile.TemporaryDirectory() as scratch:
        np.save(Path(scratch, "cycle.npy"), frames + frames[-2:0:-1])
        source = {"source.type": "files", "source.path": f"{scratch}/cycle.npy", "source.loop": True}
        report_live(name, source, TARGETS.get(folder.name, OTHER_TARGETS))


def live_dogbone(name):
    simulator = {f"simulator.{key}": value for key, value in DOGBONE.items()}
    size = dict(zip(("simulator.width", "simulator.height"), rig.FIVE_MEGAPIXELS, strict=True))
    report_live(name, size | simulator | {"memory.buffers": DOGBONE["period"]}, DOGBONE_TARGETS)


def analyze_series(folder, name):
    count = len(read_series(folder))
    with tempfile.TemporaryDirectory() as scratch:
        started = time.perf_counter()
        done = rig.system.run_program(
            "gpuvisiond", "analyze", folder, "--out", f"{scratch}/out", "--set", f"backend={bench.backend}"
        )
        seconds = time.perf_counter() - started
        rig.require(done.returncode == 0, done.stderr)
        rig.require(len(list(Path(scratch, "out").glob("*.csv"))) == count - 1, "tables are missing")
    bench.report(name, seconds, "s", note=f"{count} images at their own size to CSV, start-up included")


if __name__ == "__main__":
    warnings.simplefilter("ignore", rig.gpuvision.GapWarning)
    folders = [rig.system.DATA / name for name in TARGETS if rig.system.DATA.is_dir()]
    folders += map(Path, filter(None, os.environ.get("GPUVISION_SERIES", "").split(":")))
    rows = [(f"real/live/{folder.name}", partial(live_series, folder)) for folder in folders]
    rows += [("real/live/dogbone", live_dogbone)]
    rows += [(f"real/analyze/{folder.name}", partial(analyze_series, folder)) for folder in folders]
    rig.run_rows(bench, rows)
