"""Times stereo from the simulator's pairs to a subscriber: the field with its strain, and two gauges."""

import warnings
from functools import partial

import numpy as np
import rig
from timing import Bench

bench = Bench()
SECONDS = 0.5 if bench.quick else 2
DISTANCE = 400
GAUGES = [
    {"name": "axial", "from": [220, 128], "to": [1820, 128]},
    {"name": "lateral", "from": [1020, 48], "to": [1020, 208]},
]


def pairs(size):
    """Two cameras with distortion, 20 degrees apart, that look at the simulator's specimen."""
    width, height = size
    camera = {
        "camera_matrix": [[4 * width, 0, (width - 1) / 2], [0, 4 * width, (height - 1) / 2], [0, 0, 1]],
        "distortion": [-0.1, 0, 0, 0, 0],
        "size": size,
    }
    c, s = np.cos(np.radians(20)), np.sin(np.radians(20))
    cameras = {
        "cameras": [camera, camera],
        "rotation": [[c, 0, s], [0, 1, 0], [-s, 0, c]],
        "translation": [-s * DISTANCE, 0, (1 - c) * DISTANCE],
    }
    return rig.simulated(size) | {"stereo.rig": cameras, "axes.frame": "camera", "simulator.lift": 1}


def load_of(message):
    return (1 - np.cos(2 * np.pi * message["seq"] / rig.CYCLE["simulator.period"])) / 2


def check_field(field, size):
    """Against the motion along the specimen's axis, and that of its crest towards the cameras."""
    load, pixel, ok = load_of(field), DISTANCE / (4 * size[0]), field["status"] == 0
    u = load * (rig.CYCLE["simulator.strain"] * field["x_mm"] + rig.CYCLE["simulator.shift"][0] * pixel)
    rig.check_motion(ok, abs(field["u_mm"] - u) / pixel, 0.8)
    w = np.nanmedian(field["w_mm"][abs(field["y_mm"]) < 30 * pixel]) / pixel
    rig.require(abs(w + load) < 0.03, f"w is {w:.3f} pixels' lengths, not {-load:.3f}")


def field_rate(size, settings, name, gpu=None, cpu=None):
    settings = {"pipeline": ["correlation", "strain"], **settings}
    with rig.service(bench, pairs(size) | settings) as client:
        with client.subscribe("field", timeout=120) as fields:
            while (field := fields.latest())["seq"] < 2 * rig.CYCLE["simulator.period"]:
                check_field(field, size)
        check_field(field, size)
        seen = rig.listen(client, "field", SECONDS)
    note = f"{field['points_ok']:,} measured points, {seen['rate']:.1f} fields a second"
    targets = (gpu if bench.on_gpu else cpu) or {}
    bench.report(name, seen["rate"] * field["points_ok"] / 1e6, "Mpoints/s", note=note, **targets)


def gauge_latency(name):
    settings = {"pipeline": ["gauges"], "gauges": GAUGES, "memory.buffers": 64, "source.fps": 2000, **FLAT}
    with rig.service(bench, pairs((2040, 256)) | settings | {"source.autostart": False}) as client:
        with client.subscribe("gauges", timeout=120) as readings:
            client.start()
            while (reading := readings.latest())["seq"] < 500:
                expected = load_of(reading) * rig.CYCLE["simulator.strain"] * np.array([1, -0.3])
                rig.require(
                    np.allclose(reading["strain"], expected, 0, [3e-5, 3e-4]), "a gauge's strain is wrong"
                )
        seen = rig.listen(client, "gauges", 2 * SECONDS)
    note = f"p50 {seen['p50_us']:.0f} us, {seen['rate']:.0f} a second, {seen['missed']} missed"
    rig.require(seen["rate"] > 1960 or not bench.on_gpu, f"it falls behind: p99 {seen['p99_us']} us, {note}")
    targets = {"floor": 500, "goal": 300} if bench.on_gpu else {}
    bench.report(name, seen["p99_us"], "us", note=note, bound="ipc-hop", **targets)


TARGETS = {"gpu": {"floor": 20, "goal": 60}, "cpu": {"floor": 0.7, "goal": 2}}
FLAT = {"simulator.bend": 0.1}
QUICK_ROWS = {
    "stereo/flat/2448x2048/points": partial(field_rate, rig.FIVE_MEGAPIXELS, FLAT, **TARGETS),
    "stereo/curved/2448x2048/points": partial(field_rate, rig.FIVE_MEGAPIXELS, {}, **TARGETS),
    "stereo/gauges/2kHz/p99": gauge_latency,
}
FURTHER_ROWS = {
    "stereo/flat/step-5/points": partial(field_rate, rig.FIVE_MEGAPIXELS, FLAT | {"correlation.step": 5}),
    "stereo/curved/affine/points": partial(field_rate, rig.FIVE_MEGAPIXELS, {"correlation.model": "affine"}),
    "stereo/flat/800x600/points": partial(field_rate, (800, 600), FLAT),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", rig.gpuvision.GapWarning)
    rig.run_rows(bench, (QUICK_ROWS if bench.quick else QUICK_ROWS | FURTHER_ROWS).items())
