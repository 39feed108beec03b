"""The ring's memory modes."""

import itertools
import os

import numpy as np
import pytest
from fake_camera import picture_number, true_shift
from harness import BACKEND, SANITIZED
from scenes import assert_counters_balance, median_shift, sobel_magnitude

SWITCHES = 10 if SANITIZED else 100
GPU_MODES = ["mapped", "write-combined", "pinned"]
# Managed memory can hang a card that is short of memory, so a shared GPU is not given it unasked.
ASKED_MODES = ["managed"] if os.environ.get("GPUVISION_TEST_MANAGED") == "1" else []
MODES = [*(GPU_MODES + ASKED_MODES if BACKEND == "cuda" else []), "driver", "host"]


@pytest.mark.sanitize
def test_camera_to_subscriber_through_100_switches(camera, start_camera_daemon):
    camera.power_on(fps=40 if SANITIZED else 200)
    daemon = start_camera_daemon({"source.autostart": False})
    fields, images = daemon.subscribe("field"), daemon.subscribe("frame", "sobel")
    daemon.ask("start")
    first = fields.receive()
    assert first["is_reference"]

    def check(field):
        assert median_shift(field) == pytest.approx(true_shift(field, picture_number(first)), abs=0.02)
        return field["generation"]

    for mode in itertools.islice(itertools.cycle(MODES), SWITCHES):
        reply = daemon.ask("memory", mode=mode)
        assert (reply["mode"], reply["rebuilt"]) == (mode, ["ring"])
        assert reply["gap_ms"] > 0
        while check(fields.receive()) < reply["generation"]:
            pass
        frame = sobel = {"seq": None, "generation": 0}
        while sobel["generation"] < reply["generation"] or sobel["seq"] != frame["seq"]:
            frame, sobel = sobel, images.receive()
        assert np.array_equal(sobel.arrays["magnitude"], sobel_magnitude(frame.arrays["image"]))
    assert assert_counters_balance(daemon)["processed"] > SWITCHES


@pytest.mark.parametrize("mode", [mode for mode in MODES if mode != "driver"])
def test_every_slot_captures_and_is_counted(start_daemon, mode):
    daemon = start_daemon(
        {"source.autostart": False, "source.fps": 0, "memory.mode": mode, "memory.buffers": 3}
    )
    for slot in range(3):
        snap = daemon.ask("snap", slot=slot).arrays
        assert snap["image"].std() > 10
        assert np.array_equal(snap["magnitude"], sobel_magnitude(snap["image"]))
    memory = daemon.status()["memory"]
    assert memory["host"]["ring"] >= memory["ring_bytes"] == 3 * 192 * 160
    assert memory["device" if BACKEND == "cuda" else "host"]["correlation"] > 0
    assert (memory["device_free"] > 0) == (BACKEND == "cuda")


def test_auto_is_mapped_on_a_gpu_and_gpu_modes_need_one(start_daemon):
    assert start_daemon().status()["memory"]["mode"] == ("mapped" if BACKEND == "cuda" else "host")
    daemon = start_daemon({"backend": "cpu"})
    for mode in [*GPU_MODES, "managed"]:
        assert "needs a GPU" in daemon.refusal("memory", mode=mode)
    status = daemon.status()
    assert (status["memory"]["mode"], status["generation"], status["state"]) == ("host", 1, "running")


def test_a_ring_past_the_limit_is_refused(start_daemon):
    daemon = start_daemon(
        {
            "simulator.width": 2100,
            "simulator.height": 2100,
            "simulator.period": 1,
            "source.autostart": False,
            "pipeline": [],
            "memory.buffers": 1,
        }
    )
    before = daemon.status()["memory"]["host"]
    assert "past the limit of 256 GiB" in daemon.refusal("set", settings={"memory.buffers": 65536})
    with open("/proc/meminfo") as meminfo:
        total = int(meminfo.readline().split()[1]) << 10
    if total < 200 << 30:
        assert "would not fit" in daemon.refusal("set", settings={"memory.buffers": 60000})
    assert daemon.status()["memory"]["host"] == before
