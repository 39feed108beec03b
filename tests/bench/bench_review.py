"""Times the review of a 10,000-frame, 5-megapixel recording, and compares its memory with a short one's.

Only the frames that are visited are written, so the file fits any disk. They are dropped from the page cache.
"""

import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import rig  # makes the system tests' helpers importable
import viewing
from timing import Bench

bench = Bench()
VISITS, WIDTH, HEIGHT = 40, 2448, 2048
VIEW = [0, 0, WIDTH, HEIGHT, 816]
TABLES = ("instrument/detector", "field", "gauges")


def record_two_frames(folder):
    gauges = [{"name": "axial", "from": [600, 1000], "to": [1800, 1000]}]
    settings = {"source.autostart": False, "source.fps": 0, "record.directory": folder, "gauges": gauges}
    with rig.service(bench, rig.simulated(rig.FIVE_MEGAPIXELS) | settings) as client:
        client.record("short")
        client.start(2)
        while client.status()["state"] != "stopped":
            time.sleep(0.05)
        client.stop_recording()
    return Path(folder, "short.h5")


def lengthen(short, frames):
    """Gives the new file, and the frames of it that are there."""
    path = Path(shutil.copy(short, short.with_name(f"{frames}.h5")))
    visited = np.random.default_rng(1).choice(np.arange(2, frames), VISITS, replace=False).tolist()
    with h5py.File(path, "r+") as file:
        for column in (column for table in TABLES for column in file["entry"][table].values()):
            first, last = column[0], column[1]
            column.resize(frames, axis=0)
            if column.name.endswith(("seq", "_ns", "frame_id")):
                column[:] = first + (last - first) * np.arange(frames)
            elif last.size < 100:
                column[:] = np.broadcast_to(last, column.shape)
            else:
                for row in visited:
                    column[row] = last
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return path, visited


def visit(short, frames):
    """The seconds that each frame took, and the reviewing process's peak memory in MiB."""
    path, visited = lengthen(short, frames)
    with viewing.serve_review(path.parent, path) as view:
        rig.require(view.call("request", cmd="curves")["frames"][-1] > 0.9 * frames, "the curve is cut short")
        times = []
        for frame in visited:
            before = time.perf_counter()
            reply = view.call("request", cmd="frame", frame=frame, view=VIEW)
            times.append(time.perf_counter() - before)
            rig.require(
                b'"part":"field"' in reply and f'"seq":{frame},'.encode() in reply, "another frame came"
            )
        child = Path(f"/proc/{view.process.pid}/task/{view.process.pid}/children").read_text().split()[0]
        peak = Path(f"/proc/{child}/status").read_text().split("VmHWM:")[1].split()[0]
    return times, int(peak) / 1024


def review(name):
    with tempfile.TemporaryDirectory() as folder:
        short = record_two_frames(folder)
        (_, small), (times, large) = visit(short, 100), visit(short, 10000)
    note = f"slowest {1000 * max(times):.0f} ms; {large:.0f} MiB, and {small:.0f} MiB for 100 frames"
    bench.report(name, 1000 * statistics.median(times), "ms", floor=100, note=note)


if __name__ == "__main__" and not bench.quick:
    rig.run_rows(bench, {"view/2448x2048/review": review}.items())
