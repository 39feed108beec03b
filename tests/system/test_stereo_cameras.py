"""Two fake GigE cameras on one trigger, which lose frames, miss triggers and restart."""

import time

import numpy as np
import pytest
from harness import DEADLINE, Daemon
from recordings import DETECTOR, save_stack, table
from stereo_scenes import Tube, make_rig

RIG = make_rig((240, 192))
ADDRESSES = ["127.0.0.1", "127.0.0.2"]
STEP = np.array([0.02, -0.01, -0.05])  # millimetres from one trigger to the next
TRIGGERS = 24
SPACING = 0.15  # seconds between triggers: well over what a busy machine may hold two fake cameras apart
STEREO = {
    "source.type": "camera",
    "source.cameras": ADDRESSES,
    "camera.trigger": "Line1",
    "stereo.rig": RIG,
    "axes.frame": "camera",
    "correlation.step": 20,
    "memory.max_wait": 30,
    "pipeline": ["correlation", "strain"],
}


@pytest.fixture(scope="module")
def pictures():
    """[camera][trigger]"""
    return list(zip(*(Tube(shift=n * STEP).pair(RIG, 0.5, n) for n in range(TRIGGERS)), strict=True))


class Bench:
    def __init__(self, cameras, pictures, folder):
        self.cameras, self.pictures, self.folder = cameras, pictures, folder
        self.daemon = self.fields = None

    def power_on(self, view, first=0, **options):
        stack = save_stack(self.folder / f"{view}-{first}.npy", self.pictures[view][first:])
        self.cameras[view].power_on(address=ADDRESSES[view], serial=f"GV0{view}", images=stack, **options)

    def start(self, start_daemon, settings=None):
        self.daemon = start_daemon({**STEREO, **(settings or {})}, prefix=self.cameras[0].prefix)
        self.fields = self.daemon.subscribe("field")
        self.wait_armed()

    def wait_armed(self):
        self.daemon.wait_status(lambda status: status["state"] == "running" and status["source"]["connected"])
        for view in (0, 1):  # a command is run only once the camera acquires
            self.daemon.ask("camera", action="execute", name="TriggerSoftware", camera=view)

    def pulse(self):
        time.sleep(SPACING)
        for camera in self.cameras:
            print("pulse", file=camera.tool.process.stdin, flush=True)
        assert [camera.tool.process.stdout.readline() for camera in self.cameras] == ["ok\n"] * 2

    def expect(self, trigger):
        """The next field shows this trigger's motion. A pair that is one trigger out is 50 um wrong."""
        field = self.fields.receive()
        assert field["points_ok"] > 40
        moved = [np.nanmedian(field.arrays[f"{axis}_mm"]) for axis in "uvw"]
        np.testing.assert_allclose(moved, trigger * STEP, atol=0.003)
        return field


@pytest.fixture
def bench(two_cameras, pictures, tmp_path):
    return Bench(two_cameras, pictures, tmp_path)


@pytest.mark.sanitize
def test_lost_frames_never_shift_the_pairs(bench, start_daemon):
    bench.power_on(0, first_id=65530)
    bench.power_on(1, first_id=700, clock=1234)
    bench.cameras[0].command("lose 7")
    bench.cameras[1].command("skip 5")
    bench.start(start_daemon)
    whole = [n for n in range(TRIGGERS) if n % 7 != 6 and n % 5 != 4]
    for trigger in range(TRIGGERS):
        bench.pulse()
        if trigger in whole:
            assert bench.expect(trigger)["frame_id"] == trigger + 1
    status = bench.daemon.wait_status(lambda status: status["frames"]["processed"] == len(whole))
    assert status["frames"]["acquired"] == TRIGGERS
    assert status["frames"]["dropped_by"]["unpaired"] == TRIGGERS - len(whole)
    assert [camera["unpaired"] for camera in status["source"]["cameras"]] == [4, 3]


def test_a_trigger_that_one_camera_misses_shows_in_its_clock(bench, start_daemon):
    for view in (0, 1):
        bench.power_on(view)
    bench.cameras[1].command("miss 8")
    bench.start(start_daemon)
    for trigger in range(12):
        bench.pulse()
        if trigger == 7:
            bench.daemon.wait_status(lambda status: status["frames"]["dropped_by"]["unpaired"] == 1)
        else:
            bench.expect(trigger)


@pytest.mark.sanitize
def test_a_camera_that_restarts_is_paired_again(bench, start_daemon):
    for view in (0, 1):
        bench.power_on(view)
    bench.start(start_daemon)
    for trigger in range(5):
        bench.pulse()
        bench.expect(trigger)
    bench.cameras[1].power_off()
    for _ in range(2):
        bench.cameras[0].command("pulse")
    status = bench.daemon.wait_state("waiting")
    assert status["message"].startswith("camera 1: ")
    bench.power_on(1, first=7)
    bench.wait_armed()
    for trigger in range(7, 11):
        bench.pulse()
        bench.expect(trigger)
    assert bench.daemon.status()["frames"]["dropped_by"]["unpaired"] == 2


def test_one_command_triggers_both_and_each_has_its_own_settings(bench, start_daemon, pictures):
    for view in (0, 1):
        bench.power_on(view)
    cameras = [ADDRESSES[0], {"camera": ADDRESSES[1], "exposure_us": 1500}]
    settings = {"source.cameras": cameras, "camera.trigger": "software", "camera.exposure_us": 900}
    daemon = start_daemon({**STEREO, **settings}, prefix=bench.cameras[0].prefix)
    status = daemon.wait_status(lambda status: status["state"] == "running" and status["source"]["connected"])
    assert [camera["exposure_us"] for camera in status["source"]["cameras"]] == [900, 1500]
    bench.fields, frames = daemon.subscribe("field"), daemon.subscribe("frame")
    for trigger in range(3):
        time.sleep(SPACING)
        daemon.ask("trigger")
        bench.expect(trigger)
        arrays = frames.receive().arrays
        np.testing.assert_array_equal(
            [arrays["image"], arrays["image_1"]], [each[trigger] for each in pictures]
        )

    def gains():
        return [daemon.ask("camera", action="get", name="Gain", camera=n)["feature"]["value"] for n in (0, 1)]

    daemon.ask("camera", action="set", name="Gain", value=2)
    assert gains() == [2, 2]
    assert daemon.gvctl("camera", "set", "Gain", "3", "--camera", "1").returncode == 0
    assert gains() == [2, 3]


def test_padded_rows_are_recorded_without_their_padding(bench, start_daemon, pictures, tmp_path):
    for view in (0, 1):
        bench.power_on(view, padding=12)
    bench.start(start_daemon, {"record.directory": str(tmp_path)})
    bench.pulse()  # the first frames tell of the padding
    bench.daemon.wait_status(lambda status: status["memory"]["ring_bytes"] % (252 * 192) == 0)
    bench.wait_armed()
    bench.daemon.ask("record", name="padded")
    bench.pulse()
    bench.expect(0)
    frames = table(bench.daemon.ask("record", stop=True)["record"]["path"], DETECTOR)
    np.testing.assert_array_equal([frames["data"][0], frames["data_1"][0]], [each[1] for each in pictures])


def test_cameras_that_run_freely_are_refused(bench, start_daemon):
    for view in (0, 1):
        bench.cameras[view].power_on(address=ADDRESSES[view], width=240, height=192)
    daemon = start_daemon({**STEREO, "camera.trigger": None}, prefix=bench.cameras[0].prefix)
    status = daemon.wait_state("fault")
    assert "run freely" in status["message"] and status["frames"]["processed"] == 0
    assert "run freely" in daemon.refusal("set", settings={"camera.trigger": "off"})


def test_a_camera_that_runs_freely_may_trigger_the_other(bench, start_daemon):
    for view in (0, 1):
        bench.cameras[view].power_on(address=ADDRESSES[view], width=240, height=192)
    settings = {
        "source.cameras": [{"camera": ADDRESSES[0], "trigger": "off"}, ADDRESSES[1]],
        "source.fps": 10,
    }
    daemon = start_daemon({**STEREO, **settings}, prefix=bench.cameras[0].prefix)
    status = daemon.wait_status(lambda status: status["frames"]["dropped_by"]["unpaired"] > 0)  # no cable yet
    assert status["state"] == "running"
    modes = [
        daemon.ask("camera", action="get", name="TriggerMode", camera=n)["feature"]["value"] for n in (0, 1)
    ]
    assert modes == ["Off", "On"]


def test_cameras_of_two_sizes_are_named(bench, start_daemon):
    for view in (0, 1):
        bench.cameras[view].power_on(address=ADDRESSES[view], width=240 - 16 * view, height=192)
    daemon = start_daemon(STEREO, prefix=bench.cameras[0].prefix)
    daemon.wait_status(lambda status: "240x192 of uint8 and 224x192" in status.get("message", ""))


@pytest.mark.parametrize(
    ("cameras", "words"),
    [
        (ADDRESSES[:1], "two cameras"),
        (ADDRESSES[:1] * 2, "twice"),
        ([ADDRESSES[0], {"gain": 1}], "serial number"),
        ([ADDRESSES[0], {"camera": ADDRESSES[1], "gian": 1}], "camera.gain"),
    ],
)
def test_a_wrong_list_of_cameras_is_refused(runtime, cameras, words):
    daemon = Daemon(runtime, {"source.cameras": cameras})
    try:
        assert daemon.process.wait(DEADLINE) == 2 and words in daemon.log()
    finally:
        daemon.close()
