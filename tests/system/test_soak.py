"""Random commands against a running pipeline. GPUVISION_SOAK_FRAMES=1000000 makes it the long soak."""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import BACKEND, SANITIZED
from scenes import assert_counters_balance, speckle

FRAMES = int(os.environ.get("GPUVISION_SOAK_FRAMES", "1000" if SANITIZED else "10000"))
GAUGE = {"name": "g", "from": [24, 32], "to": [56, 32]}
CHOICES = {
    "correlation.step": [12, 16, 0],
    "correlation.subset": [15, 21, 20],
    "correlation.model": ["affine", "rigid", "quadratic"],
    "correlation.on_failure": ["continue", "skip"],
    "pipeline": [
        [],
        ["sobel"],
        ["correlation", "strain"],
        ["sobel", "gauges"],
        ["correlation", "gauges", "match"],
    ],
    "gauges": [[], [GAUGE]],
    "memory.mode": ["host", "driver", "pinned", "auto"],
    "memory.buffers": [1, 3, 16],
    "simulator.bits": [8, 12],
    "simulator.width": [80, 96],
    "source.fps": [0, 0, 20000],
    "sobel.gradients": [False, True],
}


def random_request(chance):
    key = chance.choice(list(CHOICES))
    image = {"image": speckle(size=(64, 80))}
    others = [
        ("start", {}), ("start", {}), ("start", {"count": 50}), ("stop", {}), ("status", {}), ("get", {}),
        ("reference", {}), ("reference", {"arrays": image}), ("mask", {"arrays": image}), ("mask", {}),
        ("tare", {}), ("snap", {}), ("snap", {"slot": 2}), ("burst", {"count": 5}), ("nonsense", {}),
    ]  # fmt: skip
    return chance.choice([("set", {"settings": {key: chance.choice(CHOICES[key])}}), chance.choice(others)])


def pester(daemon, seed, until_frames):
    chance, sent = random.Random(seed), 0
    while daemon.status()["frames"]["processed"] < until_frames or sent < 60:
        command, arguments = random_request(chance)
        reply = daemon.request(command, **arguments)
        assert reply["ok"] or reply["error"]["message"]
        sent += 1
        if chance.random() < 0.05:
            daemon.subscribe(chance.choice(["", "field", "frame", "gauges"])).socket.close()


def settle(daemon):
    """The same settings each time, so that what is left over can be compared."""
    daemon.ask("mask")
    daemon.set({key: values[0] for key, values in CHOICES.items()})
    assert_counters_balance(daemon)
    return daemon.status()["memory"]["host"], daemon.resident_bytes()


def descriptors(daemon):
    return len(list(Path(f"/proc/{daemon.process.pid}/fd").iterdir()))


@pytest.mark.sanitize
def test_memory_and_descriptors_stay_flat(start_daemon):
    small = {"simulator.width": 80, "simulator.height": 64, "simulator.period": 8, "cpu.threads": 1}
    daemon = start_daemon({**small, "source.fps": 0, "match.keypoints": 50})
    at_rest = descriptors(daemon)
    footprints = []
    for stage, frames in enumerate((FRAMES // 4, FRAMES)):
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(pester, [daemon] * 2, [2 * stage, 2 * stage + 1], [frames] * 2))
        footprints.append(settle(daemon))
    (counted_early, resident_early), (counted_late, resident_late) = footprints
    print(
        f"{BACKEND}: resident {resident_early >> 10} KiB, then {resident_late >> 10} KiB",
        daemon.status()["frames"],
    )
    assert counted_late == counted_early
    assert SANITIZED or resident_late < resident_early + (12 << 20)
    daemon.wait_status(lambda _: descriptors(daemon) <= at_rest + 2)
    assert daemon.status()["frames"]["dropped_by"]["failed"] == 0
