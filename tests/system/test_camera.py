"""Capture from the fake GigE camera: formats, features and triggers."""

import numpy as np
import pytest
from fake_camera import picture_number, true_shift
from speckle_images import median_ok


def check_motion(field, reference):
    u, v = true_shift(field, reference)
    assert (median_ok(field, "u"), median_ok(field, "v")) == pytest.approx((u, v), abs=0.01)


@pytest.mark.parametrize("pixel_format", ["Mono8", "Mono16"])
def test_known_motion_through_memory_switches_and_the_id_wrap(camera, start_camera_daemon, pixel_format):
    camera.power_on(first_id=65530, fps=50)
    daemon = start_camera_daemon({"camera.pixel_format": pixel_format, "source.autostart": False})
    fields = daemon.subscribe("field")
    daemon.ask("start")
    reference = picture_number(fields.receive())
    for mode in ("driver", "host", "auto"):
        generation = daemon.ask("memory", mode=mode)["generation"]
        fields.until(lambda message, wanted=generation: message["generation"] == wanted)
        for _ in range(4):
            field = fields.receive()
            check_motion(field, reference)
            assert field["frame_id"] == 65530 + picture_number(field)
    assert field["frame_id"] > 65536
    assert daemon.status()["source"]["pixel_format"] == pixel_format


def bit_stream(samples, bits):
    """The "p" formats of the Pixel Format Naming Convention: samples follow each other, low bit first."""
    return np.packbits(
        (samples.reshape(-1, 1) >> np.arange(bits) & 1).astype(np.uint8), bitorder="little"
    ).tobytes()


def pairs(samples, bits):
    """GigE Vision's "Packed" formats: the high bytes of two samples, around a byte of their low bits."""
    first, second, low = samples[..., 0::2], samples[..., 1::2], bits - 8
    middle = first % 2**low | (second % 2**low) << 4
    return np.stack([first >> low, middle, second >> low], -1).astype(np.uint8).tobytes()


def plain(samples, _bits):
    return samples.tobytes()


FORMATS = [
    ("Mono8", 8, plain, "mono"),
    ("Mono10", 10, plain, "mono"),
    ("Mono12", 12, plain, "mono"),
    ("Mono14", 14, plain, "mono"),
    ("Mono16", 16, plain, "mono"),
    ("Mono10p", 10, bit_stream, "mono"),
    ("Mono12p", 12, bit_stream, "mono"),
    ("Mono10Packed", 10, pairs, "mono"),
    ("Mono12Packed", 12, pairs, "mono"),
    ("BayerRG8", 8, plain, "bayer_rg"),
    ("BayerGR8", 8, plain, "bayer_gr"),
    ("BayerGB8", 8, plain, "bayer_gb"),
    ("BayerBG8", 8, plain, "bayer_bg"),
    ("BayerRG12", 12, plain, "bayer_rg"),
    ("RGB8", 8, plain, "rgb"),
    ("BGR8", 8, plain, "bgr"),
]


@pytest.mark.parametrize("padding", [0, 6])
@pytest.mark.parametrize("case", FORMATS, ids=lambda case: case[0])
def test_pixel_formats_with_padding_and_chunks(camera, start_camera_daemon, tmp_path, case, padding):
    name, bits, pack, colour = case
    shape = (30, 62, 3) if colour in ("rgb", "bgr") else (30, 62)
    samples = np.random.default_rng(bits).integers(0, 2**bits, shape, np.uint8 if bits == 8 else np.uint16)
    padded = b"".join(pack(row, bits) + b"\xff" * padding for row in samples)
    (tmp_path / "raw").write_bytes(padded if padding else pack(samples, bits))
    camera.power_on(width=62, height=30, raw=tmp_path / "raw", padding=padding, fps=100)
    chunks = [{"name": "ChunkModeActive", "value": padding > 0}]
    daemon = start_camera_daemon({"camera.pixel_format": name, "camera.features": chunks, "pipeline": []})
    frame = daemon.subscribe("frame").receive()
    assert np.array_equal(frame.arrays["image"], samples)
    assert frame["colour"] == colour


@pytest.mark.sanitize
def test_swapped_bytes(camera, start_camera_daemon, tmp_path):
    samples = np.arange(600, dtype=">u2").reshape(20, 30)
    (tmp_path / "raw").write_bytes(samples.tobytes())
    camera.power_on(width=30, height=20, raw=tmp_path / "raw", format="Mono16")
    daemon = start_camera_daemon({"camera.swap_bytes": True, "pipeline": []})
    assert np.array_equal(daemon.subscribe("frame").receive().arrays["image"], samples)


def test_an_unknown_format_is_refused_by_name(camera, start_camera_daemon):
    camera.power_on(format="YUV422_8")
    daemon = start_camera_daemon()
    daemon.wait_status(lambda status: "YUV422_8 is not supported" in status.get("message", ""))
    assert "Mono13" in daemon.refusal("set", settings={"camera.pixel_format": "Mono13"})
    daemon.set({"camera.pixel_format": "Mono8"})
    daemon.wait_status(lambda status: status["frames"]["processed"])
    assert "YUV422_8" in daemon.refusal("camera", action="set", name="PixelFormat", value="YUV422_8")


def connected(daemon):
    daemon.wait_status(lambda status: status["source"]["connected"])
    return daemon


def value_of(daemon, name):
    return daemon.ask("camera", action="get", name=name)["feature"]["value"]


def test_settings_and_features_reach_the_camera_in_order(camera, start_camera_daemon):
    camera.power_on()
    features = [
        ("TestSelector", "Second"),
        ("TestValue", 22),
        ("TestSelector", "First"),
        ("TestValue", "0xb"),
    ]
    daemon = start_camera_daemon(
        {
            "camera.exposure_us": 2500,
            "camera.gain": 6,
            "camera.region": [8, 4, 96, 80],
            "camera.binning": 2,
            "camera.packet_size": 900,
            "source.fps": 50,
            "camera.features": [{"name": name, "value": value} for name, value in features],
        }
    )
    assert daemon.subscribe("frame").receive().arrays["image"].shape == (80, 96)
    expected = {"ExposureTime": 2500, "Gain": 6, "OffsetX": 8, "OffsetY": 4, "BinningVertical": 2}
    expected |= {"AcquisitionFrameRate": 50, "GevSCPSPacketSize": 900, "TestValue": 11}
    assert {name: value_of(daemon, name) for name in expected} == expected
    daemon.ask("camera", action="set", name="TestSelector", value="Second")
    assert value_of(daemon, "TestValue") == 22


@pytest.mark.sanitize
def test_features_are_listed_checked_and_read_back(camera, start_camera_daemon):
    camera.power_on()
    daemon = connected(start_camera_daemon({"pipeline": []}))
    features = {feature["name"]: feature for feature in daemon.ask("camera", action="features")["features"]}
    exposure = features["ExposureTime"]
    assert (exposure["type"], exposure["min"], exposure["max"], exposure["unit"]) == ("float", 10, 1e6, "us")
    assert features["TriggerMode"]["choices"] == ["Off", "On"]
    assert (features["SensorWidth"]["access"], features["OffsetX"]["step"]) == ("RO", 2)

    for name, value, words in [
        ("ExposureTime", 5, "10 to 1000000"),
        ("ExposureTime", "long", "not a valid float"),
        ("ExposureTim", 50, "ExposureTime"),
        ("OffsetX", 3, "multiple of 2"),
        ("Width", 64.5, "not a valid integer"),
        ("SensorWidth", 5, "read-only"),
        ("TriggerMode", "Maybe", "Off, On"),
        ("TestStubborn", 7, "reads back 0"),
        ("TriggerSoftware", 1, "command"),
    ]:
        assert words in daemon.refusal("camera", action="set", name=name, value=value)
    assert "no command" in daemon.refusal("camera", action="execute", name="Gain")
    assert daemon.ask("camera", action="set", name="ExposureTime", value="750")["feature"]["value"] == 750

    frames = daemon.subscribe("frame")
    daemon.ask("camera", action="set", name="Width", value=64)
    frames.until(lambda frame: frame.arrays["image"].shape == (160, 64))
    assert daemon.status()["source"]["connections"] == 1


@pytest.mark.sanitize
def test_a_moved_view_gets_a_new_reference(camera, start_camera_daemon):
    camera.power_on()
    daemon = start_camera_daemon({"camera.region": [0, 0, 128, 96], "source.autostart": False})
    fields = daemon.subscribe("field")
    daemon.ask("start")
    assert fields.receive()["is_reference"]
    daemon.ask("camera", action="set", name="OffsetX", value=8)
    fields.until(lambda field: field.get("is_reference"))
    daemon.set({"camera.region": [16, 0, 128, 96]})
    fields.until(lambda field: field.get("is_reference"))


@pytest.mark.sanitize
def test_settings_that_the_camera_cannot_take_change_nothing(camera, start_camera_daemon):
    camera.power_on()
    daemon = connected(start_camera_daemon({"pipeline": []}))
    before = daemon.ask("get")
    for key, value in [
        ("camera.gain", 99),
        ("camera.exposure_us", 1),
        ("camera.trigger", "Line9"),
        ("camera.pixel_format", "BayerBG16"),
        ("camera.region", [0, 0, 500, 10]),
        ("camera.region", [3, 0, 50, 10]),
        ("source.fps", 50000),
        ("camera.features", [{"name": "Gian", "value": 1}]),
    ]:
        assert key in daemon.refusal("set", settings={key: value})
    assert daemon.ask("get") == before
    daemon.set({"camera.gain": 3})
    daemon.wait_status(lambda status: status["source"].get("gain") == 3)


@pytest.mark.sanitize
@pytest.mark.parametrize("trigger", ["software", "Line1"])
def test_a_triggered_camera_sends_one_frame_a_trigger(camera, start_camera_daemon, trigger):
    camera.power_on(fps=200)
    daemon = connected(
        start_camera_daemon({"camera.trigger": trigger, "camera.timeout": 0.1, "pipeline": []})
    )
    daemon.wait_state("running")
    frames = daemon.subscribe("frame")
    for number in range(3):
        assert not frames.socket.poll(150)
        if trigger == "software":
            daemon.ask("trigger")
        else:
            camera.command("pulse")
        assert picture_number(frames.receive()) == number
    assert daemon.status()["source"]["connections"] == 1


def test_cameras_are_listed_and_opened_by_serial_number(camera, start_camera_daemon):
    if not camera.isolated:
        pytest.skip("looking for cameras broadcasts, which needs a private network")
    camera.power_on(serial="0042")
    daemon = connected(start_camera_daemon({"source.camera": 42, "pipeline": []}))
    (found,) = daemon.ask("camera", action="list")["cameras"]
    assert (found["serial"], found["address"], found["protocol"]) == ("0042", "127.0.0.1", "GigEVision")
    daemon.set({"source.camera": "43"})
    daemon.wait_status(lambda status: f"there is {found['id']}" in status.get("message", ""))


def test_camera_commands_need_a_camera(start_daemon):
    assert "source.type" in start_daemon().refusal("camera", action="features")
