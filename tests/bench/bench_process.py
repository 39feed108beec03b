"""Times whole processes, from exec to exit or first result: start-up, `analyze` and `nearest`."""

import shutil
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import rig
from PIL import Image
from timing import Bench

bench = Bench()
REPEATS = 1 if bench.quick else 3
SHIFT = (1.6, -0.7)


def timed(command, *arguments, out, settings=None):
    """The median seconds of `gpuvisiond COMMAND`, whose last results stay in `out`."""
    options = rig.system.set_options({"backend": bench.backend, **(settings or {})})
    times = []
    for _ in range(REPEATS):
        shutil.rmtree(out, ignore_errors=True)
        started = time.perf_counter()
        done = rig.system.run_program("gpuvisiond", command, *arguments, "--out", out, *options)
        times.append(time.perf_counter() - started)
        rig.require(done.returncode == 0, done.stderr)
    return statistics.median(times)


def start_up(size, name):
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        with rig.service(bench, rig.simulated(size) | {"simulator.period": 1}) as client:
            ready = time.perf_counter() - started
            (field,) = rig.sample(client, "field", 1)
            times.append(time.perf_counter() - started)
        rig.check_field(field)
    note = f"exec to first field; answers after {1e3 * ready:.0f} ms"
    bench.report(name, 1e3 * statistics.median(times), "ms", note=note)


def write_cycle(size, ending, count, folder):
    """A reference and `count` frames of a rigid shift that peaks at every frame 4, modulo 8."""
    motion = {"simulator.strain": 0, "simulator.shift": SHIFT, "source.autostart": False, "backend": "cpu"}
    with rig.service(bench, rig.simulated(size) | motion | {"pipeline": []}) as client:
        cycle = client.burst(8, wait=60)
    folder.mkdir()
    for index in range(count + 1):
        if index < len(cycle):
            Image.fromarray(cycle[index]).save(folder / f"{index}.{ending}", compress_level=1)
        else:
            (folder / f"{index}.{ending}").hardlink_to(folder / f"{index % len(cycle)}.{ending}")


def analyze_cycle(size, ending, name):
    count = 256 if bench.on_gpu or size[0] < 1000 else 8 if bench.quick else 32
    with tempfile.TemporaryDirectory() as scratch:
        images, out = Path(scratch, "images"), Path(scratch, "out")
        write_cycle(size, ending, count, images)
        seconds = timed("analyze", images, out=out)
        rig.require(len(list(out.glob("[0-9]*.csv"))) == count, "tables are missing")
        table = rig.system.read_table(out / f"{count - 4}.csv")
    errors = np.hypot(table["u_px"] - SHIFT[0], table["v_px"] - SHIFT[1])
    rig.check_motion(table["status"] == "ok", errors, 0.8)
    bench.report(name, count / seconds, "frames/s", note=f"{count} frames to CSV, start-up included")


def analyze_open_hole(settings, name):
    folder = rig.system.DATA / "open_hole_pair"
    if not folder.is_dir():
        return bench.skip(name, "the public test images are absent")
    with tempfile.TemporaryDirectory() as scratch:
        settings = {"pipeline": ["correlation"], "correlation.step": 2, **settings}
        seconds = timed("analyze", folder, out=Path(scratch, "out"), settings=settings)
        table = rig.system.read_table(Path(scratch, "out", "oht_cfrp_4.csv"))
    rig.check_open_hole(table["x_px"], table["y_px"], table["u_px"], table["v_px"])
    return bench.report(name, seconds, "s", goal_vs_peer=2, note=f"{len(table):,} points to CSV")


def nearest(metric, count, name):
    random = np.random.default_rng(1)
    if metric == "hamming":
        query, train = random.integers(0, 256, (2, count, 32), np.uint8)
    else:
        query, train = random.random((2, count, 128), np.float32)
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, "query.npy"), Path(scratch, "train.npy")]
        np.save(paths[0], query)
        np.save(paths[1], train)
        seconds = timed("nearest", *paths, "--metric", metric, "--k", 2, out=Path(scratch, "out"))
        found = np.load(Path(scratch, "out", "index.npy"))
    for row in random.integers(0, count, 8):
        if metric == "hamming":
            distances = np.unpackbits(train ^ query[row], axis=1).sum(1)
        else:
            distances = (abs(train.astype(float) - query[row]) ** (2 if metric == "ssd" else 1)).sum(1)
        rig.require((distances.argsort(kind="stable")[:2] == found[row]).all(), f"query {row} is wrong")
    bench.report(name, 1e3 * seconds, "ms", note="k = 2, start-up and files included")


QUICK_ROWS = {
    "process/start-up/640x480": partial(start_up, (640, 480)),
    "process/analyze/2448x2048-tiff": partial(analyze_cycle, rig.FIVE_MEGAPIXELS, "tiff"),
    "process/analyze/open_hole_pair/1-thread": partial(analyze_open_hole, {"cpu.threads": 1}),
    "process/nearest/hamming-20000": partial(nearest, "hamming", 20000),
    "process/nearest/ssd-20000": partial(nearest, "ssd", 20000),
}
FURTHER_ROWS = {
    "process/start-up/2448x2048": partial(start_up, rig.FIVE_MEGAPIXELS),
    "process/analyze/2448x2048-png": partial(analyze_cycle, rig.FIVE_MEGAPIXELS, "png"),
    "process/analyze/640x480-tiff": partial(analyze_cycle, (640, 480), "tiff"),
    "process/analyze/open_hole_pair/all-threads": partial(analyze_open_hole, {}),
    "process/nearest/sad-20000": partial(nearest, "sad", 20000),
    "process/nearest/ssd-200": partial(nearest, "ssd", 200),
}

if __name__ == "__main__":
    rig.run_rows(bench, (QUICK_ROWS if bench.quick else QUICK_ROWS | FURTHER_ROWS).items())
