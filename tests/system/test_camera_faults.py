"""What a camera and its network do to a daemon in a lab."""

import pytest
from fake_camera import picture_number
from test_camera import check_motion, connected, value_of

pytestmark = pytest.mark.sanitize


def start_measuring(daemon):
    """A subscriber to fields, and the number of the reference picture."""
    fields = daemon.subscribe("field")
    daemon.ask("start")
    return fields, picture_number(fields.receive())


def test_the_daemon_starts_before_the_camera(camera, start_camera_daemon):
    daemon = start_camera_daemon()
    fields = daemon.subscribe("field")
    daemon.wait_state("waiting")
    assert "not connected" in daemon.refusal("camera", action="features")
    camera.power_on()
    reference = picture_number(fields.receive())
    check_motion(fields.until(lambda field: field["seq"] > 3), reference)
    assert daemon.status()["state"] == "running"


def test_the_camera_dies_and_returns(camera, start_camera_daemon):
    camera.power_on(width=256, height=200)
    settings = {"camera.region": [0, 0, 192, 160], "camera.timeout": 1, "source.autostart": False}
    daemon = connected(start_camera_daemon(settings))
    daemon.ask("camera", action="set", name="Gain", value=9)
    fields, reference = start_measuring(daemon)
    fields.until(lambda field: field["seq"] > 5)

    camera.power_off()
    assert "no frames" in daemon.wait_state("waiting")["message"]
    daemon.ask("memory", mode="driver")
    generation = daemon.status()["generation"]
    camera.power_on(width=256, height=200)
    before = 0
    while (field := fields.receive())["generation"] < generation:
        before = field["frame_id"]
    for _ in range(8):
        assert field["frame_id"] > before
        assert not field.get("is_reference")
        check_motion(field, reference)
        field = fields.receive()
    assert daemon.status()["state"] == "running"
    assert (value_of(daemon, "Gain"), value_of(daemon, "Width")) == (9, 192)


def test_a_triggered_camera_that_restarts_is_set_up_again(camera, start_camera_daemon):
    camera.power_on()
    daemon = connected(start_camera_daemon({"camera.trigger": "Line1", "pipeline": []}))
    frames = daemon.subscribe("frame")
    camera.power_off()
    camera.power_on()
    daemon.wait_status(lambda status: status["source"]["connections"] == 2)
    camera.command("pulse")
    assert picture_number(frames.receive()) == 0
    assert value_of(daemon, "TriggerMode") == "On"


def test_incomplete_frames_are_counted_and_never_analysed(camera, start_camera_daemon):
    camera.power_on(fps=50)
    camera.command("lose 3")
    daemon = start_camera_daemon({"source.autostart": False})
    fields, reference = start_measuring(daemon)
    first = fields.receive()
    for _ in range(12):
        field = fields.receive()
        assert picture_number(field) % 3 != 2
        assert field["seq"] - first["seq"] == picture_number(field) - picture_number(first)
        check_motion(field, reference)
    daemon.ask("stop")
    counts = daemon.status()["frames"]
    assert counts["dropped_by"]["incomplete"] >= 6
    assert counts["acquired"] == counts["processed"] + counts["dropped"]


@pytest.mark.parametrize(("fault", "words"), [("cut", "no whole frame"), ("mute", "firewall")])
def test_a_stream_that_brings_nothing_whole_is_reported(camera, start_camera_daemon, fault, words):
    camera.power_on()
    camera.command(f"{fault} 1")
    daemon = start_camera_daemon({"camera.timeout": 0.5, "pipeline": []})
    status = daemon.wait_status(lambda status: words in status.get("message", ""))
    assert (status["state"], status["frames"]["processed"]) == ("waiting", 0)
    camera.command(f"{fault} 0")
    daemon.wait_status(lambda status: status["state"] == "running" and status["frames"]["processed"])


def test_the_frame_size_changes(camera, start_camera_daemon):
    camera.power_on()
    daemon = start_camera_daemon({"source.autostart": False})
    fields, reference = start_measuring(daemon)
    camera.command("size 256 200")
    assert "256x200" in daemon.wait_state("fault")["message"]
    while fields.socket.poll(100):
        check_motion(fields.receive(), reference)

    camera.command("size 192 160")
    check_motion(fields.receive(), reference)
    camera.command("size 128 96")
    daemon.wait_state("fault")
    daemon.ask("reference")
    reference = picture_number(fields.until(lambda field: field.get("is_reference")))
    check_motion(fields.receive(), reference)


def test_the_camera_of_a_killed_daemon_is_taken_over(camera, start_camera_daemon):
    camera.power_on()
    first = start_camera_daemon({"pipeline": []})
    first.wait_status(lambda status: status["frames"]["processed"])
    first.process.kill()
    first.process.wait()
    second = start_camera_daemon({"camera.region": [0, 0, 64, 48], "pipeline": []})
    assert second.subscribe("frame").receive().arrays["image"].shape == (48, 64)
