"""Times the running daemon as its users meet it: from the source to a subscriber, and request by request."""

import contextlib
import statistics
import time
import warnings
from functools import partial

import numpy as np
import rig
from timing import Bench

bench = Bench()
SECONDS = 0.5 if bench.quick else 2
REPEATS = 3 if bench.quick else 9
FIELD = {"pipeline": ["correlation", "strain"]}
TCP = {"publish.endpoint": "tcp://127.0.0.1:*", "publish.gauges_endpoint": "tcp://127.0.0.1:*"}
GAUGES = [
    {"name": "axial", "from": [220, 128], "to": [1820, 128]},
    {"name": "lateral", "from": [1020, 38], "to": [1020, 218]},
]


def gpu_targets(**targets):
    return targets if bench.on_gpu else {}


def report_field_rate(name, client, **targets):
    for field in rig.sample(client, "field"):
        rig.check_field(field)
    image = client.status()["image"]
    seen = rig.listen(client, "field", SECONDS)
    note = f"{field['u'].size:,} points" + (f", {seen['missed']} missed" if seen["missed"] else "")
    frame_bytes = image["width"] * image["height"] * np.dtype(image["dtype"]).itemsize
    bound = gpu_targets(bound="bus-in", work=frame_bytes, **targets)
    bench.report(name, seen["rate"], "frames/s", note=note, **bound)


def field_rate(size, settings, name, **targets):
    with rig.service(bench, rig.simulated(size) | FIELD | settings) as client:
        report_field_rate(name, client, **targets)


def memory_mode(client, mode, name):
    client.memory(mode)
    try:
        report_field_rate(name, client)
    finally:
        client.memory("auto")


def python_rate(client, name):
    with client.subscribe("field", timeout=120) as fields:
        rig.check_field(fields.latest())
        fields.latest()
        count, started = 0, time.perf_counter()
        while count < 3 or time.perf_counter() - started < SECONDS:
            np.nanmax(fields.receive()["exx"])
            count += 1
        rate = count / (time.perf_counter() - started)
    bench.report(name, rate, "frames/s", note="reads every exx", **gpu_targets(floor=500))


def change_delay(client, change, name):
    """change(client, fields, last, repeat) makes a request and returns the first field that reflects it."""
    delays = []
    with client.subscribe("field", timeout=120) as fields:
        for repeat in range(REPEATS):
            last = fields.latest()
            started = time.perf_counter()
            field = change(client, fields, last, repeat)
            delays.append(time.perf_counter() - started)
            rig.check_field(field)
    bench.report(name, 1e3 * statistics.median(delays), "ms", note="request to first new field")


def new_reference(client, fields, last, _):
    client.reference()
    return next(field for field in fields if field["reference"] > last["reference"])


def new_subset(client, fields, _, repeat):
    generation = client.set({"correlation.subset": 31 if repeat % 2 else 33})["generation"]
    return next(field for field in fields if field["generation"] >= generation)


def five_megapixels(family):
    """These rows share one daemon, since starting one is most of a quick run's time."""
    gpu_modes = ["mapped", "write-combined", "pinned"] if bench.on_gpu else []
    modes = [] if bench.quick and not bench.on_gpu else [*gpu_modes, "host", "driver"]
    with rig.service(bench, rig.simulated(rig.FIVE_MEGAPIXELS) | FIELD) as client:
        rows = {
            "field-ipc": partial(report_field_rate, client=client, floor=700, goal=1500),
            "field-python": partial(python_rate, client),
            **{f"field-memory-{mode}": partial(memory_mode, client, mode) for mode in modes},
            "new-reference": partial(change_delay, client, new_reference),
            "settings-change": partial(change_delay, client, new_subset),
        }
        rig.run_rows(bench, [(family + name, measure) for name, measure in rows.items()])


def recovery(size, name):
    """Every frame is turned by 40 degrees from the one before, so none can be tracked."""
    jolts = {"simulator.period": 2, "simulator.rotation": 40, "correlation.reference": "first"}
    with rig.service(bench, rig.simulated(size) | FIELD | jolts | {"source.autostart": False}) as client:
        delays = []
        with client.subscribe("field", timeout=120) as fields:
            for _ in range(REPEATS):
                client.start(count=2)
                next(fields)
                started = time.perf_counter()
                turned = next(fields)
                delays.append(time.perf_counter() - started)
                rig.require(abs(turned["truth"]["dvdx"]) > 0.6, "the second frame is not turned")
                rig.check_field(turned, least_ok=0.6)
    bench.report(name, 1e3 * statistics.median(delays), "ms", note="a turn of 40 degrees with no hint")


def sobel_rate(name):
    with rig.service(bench, rig.simulated(rig.FIVE_MEGAPIXELS) | {"pipeline": ["sobel"]}) as client:
        magnitude = rig.sample(client, "sobel", 1)[0]["magnitude"][1:65, 1:65]
        corners = client.burst(rig.CYCLE["simulator.period"], crop=(0, 0, 66, 66)).astype(int)
        down = corners[:, :-2] + 2 * corners[:, 1:-1] + corners[:, 2:]
        across = corners[:, :, :-2] + 2 * corners[:, :, 1:-1] + corners[:, :, 2:]
        expected = (abs(down[:, :, 2:] - down[:, :, :-2]) + abs(across[:, 2:] - across[:, :-2])) // 2
        rig.require((expected.clip(max=255) == magnitude).all(axis=(1, 2)).any(), "the Sobel image is wrong")
        seen = rig.listen(client, "sobel", SECONDS)
    bench.report(name, seen["rate"], "frames/s", bound="ipc-stream", work=seen["bytes"])


def gauge_latency(fps, settings, name, **targets):
    strip = rig.simulated((2040, 256)) | {"pipeline": ["gauges"], "gauges": GAUGES, "memory.buffers": 64}
    with rig.service(bench, strip | {"source.fps": fps} | settings) as client:
        for gauges in rig.sample(client, "gauges", 20):
            expected = [gauges["truth"]["dudx"], gauges["truth"]["dvdy"]]
            rig.require(np.allclose(gauges["strain"], expected, 0, [3e-5, 2e-4]), "a gauge's strain is wrong")
        seen = rig.listen(client, "gauges", 2 * SECONDS)
    note = f"p50 {seen['p50_us']:.0f} us, {seen['rate']:.0f} a second, {seen['missed']} missed"
    rig.require(seen["rate"] > 0.98 * fps or not targets, f"it falls behind: p99 {seen['p99_us']} us, {note}")
    hop = "tcp-hop" if TCP.items() <= settings.items() else "ipc-hop"
    bench.report(name, seen["p99_us"], "us", note=note, bound=hop, **targets)


def status_without_camera(name):
    """From the camera's death until well into `waiting`: the time in which calls to the camera hang."""
    import fake_camera

    with contextlib.closing(fake_camera.Camera()) as camera:
        camera.power_on()
        with rig.service(bench, fake_camera.SETTINGS, prefix=camera.prefix) as client:
            rig.sample(client, "field")
            camera.power_off()
            delays, states = [], []
            while states.count("waiting") < (50 if bench.quick else 1500):
                started = time.perf_counter()
                states.append(client.status()["state"])
                delays.append(time.perf_counter() - started)
                rig.require(len(states) < 6000, "the state never became waiting")
                time.sleep(0.01)
    note = f"slowest of {len(delays)} replies; median {1e3 * statistics.median(delays):.2f} ms"
    bench.report(name, 1e3 * max(delays), "ms", floor=50, note=note)


BESIDE_FIELD = {"pipeline": ["correlation", "strain", "gauges"]}
QUICK_ROWS = {
    "live/2448x2048/": five_megapixels,
    "live/tcp/2448x2048/field": partial(field_rate, rig.FIVE_MEGAPIXELS, TCP),
    "live/640x480/field-ipc": partial(field_rate, (640, 480), {}),
    "live/gauges/2kHz/p99": partial(gauge_latency, 2000, {}, **gpu_targets(floor=500)),
    "live/gauges/5kHz/p99": partial(gauge_latency, 5000, {}, **gpu_targets(goal=250)),
    "live/recovery/2448x2048": partial(recovery, rig.FIVE_MEGAPIXELS),
    "live/camera-dead/status": status_without_camera,
}
FURTHER_ROWS = {
    "live/16-bit/2448x2048/field-ipc": partial(field_rate, rig.FIVE_MEGAPIXELS, {"simulator.bits": 16}),
    "live/with-sobel/2448x2048/field-ipc": partial(field_rate, rig.FIVE_MEGAPIXELS, {"pipeline": None}),
    "live/5120x5120/field-ipc": partial(field_rate, (5120, 5120), {}),
    "live/1001x777/field-ipc": partial(field_rate, (1001, 777), {}),
    "live/sobel/2448x2048/ipc": sobel_rate,
    "live/tcp/gauges/2kHz/p99": partial(gauge_latency, 2000, TCP),
    "live/gauges/2kHz-beside-field/p99": partial(gauge_latency, 2000, BESIDE_FIELD),
    "live/recovery/640x480": partial(recovery, (640, 480)),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", rig.gpuvision.GapWarning)
    rig.run_rows(bench, (QUICK_ROWS if bench.quick else QUICK_ROWS | FURTHER_ROWS).items())
