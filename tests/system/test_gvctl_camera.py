"""gvctl's camera commands against the fake GigE camera."""

import json

import pytest


def ask(daemon, *arguments):
    result = daemon.gvctl(*arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_features_are_listed_read_written_and_run(camera, start_camera_daemon):
    camera.power_on(width=96, height=64)
    daemon = start_camera_daemon({"pipeline": [], "camera.trigger": "software"})
    daemon.wait_state("running")
    table = [line.split() for line in ask(daemon, "camera", "features", "width").splitlines()]
    assert table[0] == ["NAME", "TYPE", "ACCESS", "VALUE", "RANGE"]
    assert all("Width" in row[0] for row in table[1:])
    assert next(row for row in table if row[0] == "Width")[3:6:2] == ["96", "to"]

    assert ask(daemon, "camera", "set", "Gain", "3").split()[:2] == ["Gain", "3"]
    ask(daemon, "camera", "set", "Gain=4")
    refused = daemon.gvctl("camera", "set", "Gain", "-5")
    assert refused.returncode == 2
    assert "Gain" in refused.stderr
    assert json.loads(ask(daemon, "--json", "camera", "get", "Gain"))["feature"]["value"] == 4
    assert "Mono16" in ask(daemon, "camera", "get", "PixelFormat")

    for taken, arguments in enumerate((["trigger"], ["camera", "execute", "TriggerSoftware"]), 1):
        ask(daemon, *arguments)
        daemon.wait_status(lambda status, taken=taken: status["frames"]["processed"] == taken)


def test_cameras_are_listed(camera, start_camera_daemon):
    if not camera.isolated:
        pytest.skip("listing cameras broadcasts, and no private network can be made")
    daemon = start_camera_daemon({"pipeline": []})
    assert "No camera" in ask(daemon, "camera", "list")
    camera.power_on(width=96, height=64)
    assert "127.0.0.1" in ask(daemon, "camera", "list").splitlines()[1]
