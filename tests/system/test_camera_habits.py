"""Cameras that behave as real ones do, and not as the standard would have them."""

import subprocess

import pytest

BARE = {"pipeline": []}


def delivering(daemon):
    """The source's facts, once a further frame has come."""
    before = daemon.status()["frames"]["processed"]
    return daemon.wait_status(lambda status: status["frames"]["processed"] > before)["source"]


def value_of(daemon, name):
    return daemon.ask("camera", action="get", name=name)["feature"]["value"]


@pytest.fixture
def isolated(camera):
    if not camera.isolated:
        pytest.skip("this needs a private network")


def test_a_trigger_that_the_camera_fires_itself_is_no_trigger(camera, start_camera_daemon):
    camera.power_on(habits="freerun")
    daemon = start_camera_daemon({**BARE, "camera.timeout": 0.5})
    delivering(daemon)
    assert "runs freely" in daemon.refusal("trigger")
    camera.command("mute 1")
    daemon.wait_status(lambda status: "no frames arrive" in status.get("message", ""))


@pytest.mark.usefixtures("isolated")
def test_packets_are_fitted_to_the_link(camera, start_camera_daemon):
    subprocess.run([*camera.prefix, "ip", "link", "set", "lo", "mtu", "1500"], check=True)
    camera.power_on(habits="freerun,jumbo", path_mtu=1500)
    daemon = start_camera_daemon(BARE)
    facts = delivering(daemon)
    assert (facts["packet_size"], facts["connections"]) == (1500, 1)
    assert "MTU" in daemon.refusal("set", settings={"camera.packet_size": 8000})


@pytest.mark.sanitize
@pytest.mark.parametrize("habits", ["freerun,jumbo", "jumbo,test-packet"])
def test_jumbo_packets_that_a_switch_drops_are_given_up(camera, start_camera_daemon, habits):
    camera.power_on(habits=habits, path_mtu=1500)
    daemon = start_camera_daemon(BARE)
    assert delivering(daemon)["packet_size"] == value_of(daemon, "GevSCPSPacketSize") <= 1500


def test_jumbo_packets_that_arrive_are_kept(camera, start_camera_daemon):
    camera.power_on(habits="freerun,jumbo")
    assert delivering(start_camera_daemon(BARE))["packet_size"] == 8228


@pytest.mark.sanitize
@pytest.mark.parametrize("habits", ["rate-limits", "exposure-limits", "rate-limits,exposure-limits"])
def test_any_valid_pair_of_rate_and_exposure_is_reached(camera, start_camera_daemon, habits):
    camera.power_on(habits=habits, fps=100)
    daemon = start_camera_daemon({**BARE, "source.fps": 10, "camera.exposure_us": 80000})
    assert delivering(daemon)["exposure_us"] == 80000
    for rate, exposure in ((200, 2000), (20, 40000)):
        daemon.set({"source.fps": rate, "camera.exposure_us": exposure})
        daemon.wait_status(lambda status, wanted=exposure: status["source"].get("exposure_us") == wanted)
        assert delivering(daemon) and value_of(daemon, "AcquisitionFrameRate") == rate
    daemon.set({"source.fps": 100, "camera.exposure_us": 50000})
    daemon.wait_status(lambda status: "outside the camera's range" in status.get("message", ""))


@pytest.mark.sanitize
def test_a_fixed_selector_and_features_that_are_not_implemented(camera, start_camera_daemon):
    camera.power_on(habits="fixed-selector,raw-gain")
    daemon = start_camera_daemon({**BARE, "camera.trigger": "off", "camera.gain": 120})
    assert delivering(daemon)["gain"] == value_of(daemon, "GainRaw") == 120
    assert "not implemented" in daemon.refusal("camera", action="set", name="Gain", value=1)
    daemon.set({"camera.trigger": "software"})
    daemon.wait_status(lambda status: status["source"]["connected"])
    frames = daemon.subscribe("frame")
    daemon.wait_status(lambda _: daemon.request("trigger")["ok"])
    assert frames.receive() and value_of(daemon, "TriggerMode") == "On"


@pytest.mark.usefixtures("isolated")
@pytest.mark.parametrize("name", ["", 17197559])
def test_a_camera_that_announces_its_serial_number_in_hex_comes_back(camera, start_camera_daemon, name):
    camera.power_on(habits="hex-serial", serial="17197559")
    daemon = start_camera_daemon({**BARE, "source.camera": name, "camera.timeout": 0.5})
    assert delivering(daemon)["serial"] == "17197559"
    camera.command("mute 1")
    daemon.wait_status(lambda status: status["source"]["connections"] > 1)
    camera.command("mute 0")
    assert delivering(daemon)["serial"] == "17197559"


@pytest.mark.sanitize
def test_check_names_what_the_camera_adjusts_by_itself(camera, start_camera_daemon):
    camera.power_on(habits="automatic,stepped-exposure", shift_x=0, shift_y=0)
    daemon = start_camera_daemon(BARE)
    first = delivering(daemon)["exposure_us"]
    daemon.wait_status(lambda status: status["source"]["exposure_us"] > first)
    advice = daemon.ask("check")["check"]["advice"]
    assert all(
        words in " ".join(advice) for words in ("Automatic exposure", "Automatic gain", "gamma of 0.8")
    )
    features = [{"name": "GammaEnable", "value": False}]
    daemon.set({"camera.exposure_us": 1000, "camera.gain": 0, "camera.features": features})
    assert delivering(daemon)["exposure_us"] == 990
    assert daemon.ask("check")["check"]["advice"] == advice[3:]
    events = daemon.subscribe("event")
    daemon.ask("camera", action="set", name="ExposureTime", value=2000)
    assert events.until(lambda event: event["type"] == "camera_feature")["exposure_us"] == 1980
