"""Frames from NumPy programs and from other daemons."""

import json

import numpy as np
import pytest
import zmq
from harness import describe_arrays, open_socket, run_program
from speckle_images import median_ok, speckle

pytestmark = pytest.mark.sanitize


def parts_of(image, **header):
    return [
        b"frame",
        json.dumps({"arrays": describe_arrays({"image": image}), **header}).encode(),
        image.tobytes(),
    ]


@pytest.fixture
def start_stream(start_daemon):
    """start_stream(settings) gives a daemon and a socket that feeds it."""
    sockets = []

    def start(settings=None):
        daemon = start_daemon({"source.type": "stream", **(settings or {})})
        sockets.append(open_socket(zmq.PUSH, daemon.status()["source"]["endpoint"]))
        return daemon, sockets[-1]

    yield start
    for socket in sockets:
        socket.close()


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"])
def test_every_element_type_is_measured(start_stream, dtype):
    daemon, feed = start_stream()
    fields = daemon.subscribe("field")
    for shift in (0, 0.4):
        unit = speckle(shift, top=65535) / 65535
        low, high = (0, 1) if dtype[0] == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        feed.send_multipart(
            parts_of((low + unit * (high - low)).astype(dtype), frame_id=70 + int(10 * shift))
        )
    field = fields.until(lambda message: message["frame_id"] == 74)
    assert median_ok(field, "u") == pytest.approx(0.4, abs=0.01)


def test_a_header_that_disagrees_is_refused_and_counted(start_stream):
    daemon, feed = start_stream({"pipeline": []})
    frames = daemon.subscribe("frame")
    image = speckle()
    topic, header, pixels = parts_of(image, time_ns="1234567890123456789")
    feed.send_multipart([topic, header, pixels[:-1]])
    assert "10751" in daemon.wait_status(lambda status: status["source"]["refused"])["source"]["last_refusal"]
    refused = [
        [topic, header, pixels + b"\0"],
        [topic, header],
        [topic, header, pixels, pixels],
        [pixels],
        [b"field", header, pixels],
        [topic, b"{", pixels],
        parts_of(image.ravel()),
        parts_of(image[:0]),
        parts_of(np.zeros((1, 40000), np.uint8)),
        parts_of(image.astype(">u2")),
        parts_of(image, version=2),
        parts_of(image, frame_id=-1),
        parts_of(image, colour="rgb"),
    ]
    for parts in [*refused, [topic, header, pixels]]:
        feed.send_multipart(parts)
    frame = frames.receive()
    assert np.array_equal(frame.arrays["image"], image)
    assert frame["time_ns"] == "1234567890123456789"
    status = daemon.status()
    assert status["frames"]["dropped_by"]["invalid"] == status["source"]["refused"] == 1 + len(refused)


def test_no_frame_is_lost_to_a_stop_a_new_ring_or_a_new_size(start_stream):
    daemon, feed = start_stream({"pipeline": [], "memory.buffers": 2})
    frames = daemon.subscribe("frame")
    for number in range(40):
        feed.send_multipart(parts_of(np.full((4, 4 + number // 15), number, np.uint8)))
        if number % 10 == 3:
            daemon.ask("memory", mode="driver" if number % 20 == 3 else "host")
        if number == 20:
            daemon.ask("stop")
        if number == 26:
            daemon.ask("start")
    assert [frames.receive().arrays["image"][0, 0] for _ in range(40)] == list(range(40))


def test_a_rebuilt_source_takes_the_endpoint_over(start_stream):
    daemon, _ = start_stream({"pipeline": []})
    frames = daemon.subscribe("frame")
    daemon.set({"source.fps": 5})
    endpoint = daemon.wait_status(lambda status: "endpoint" in status["source"])["source"]["endpoint"]
    with open_socket(zmq.PUSH, endpoint) as feed:
        feed.send_multipart(parts_of(speckle()))
        assert np.array_equal(frames.receive().arrays["image"], speckle())


def test_one_daemon_feeds_another(start_daemon):
    host = start_daemon(
        {"pipeline": [], "source.autostart": False, "simulator.bits": 12, "simulator.strain": 0}
    )
    solver = start_daemon({"source.type": "stream", "source.upstream": host.status()["publish"]["endpoint"]})
    fields = solver.subscribe("field")
    host.wait_status(lambda status: status["publish"]["subscriptions"])
    host.ask("start", count=1)
    fields.receive()
    host.ask("start")
    field = fields.until(lambda message: message["frame_id"] > 8)
    load = (1 - np.cos(2 * np.pi * (field["frame_id"] - 1) / 60)) / 2
    assert median_ok(field, "u") == pytest.approx(2 * load, abs=0.01)


def test_an_encrypting_daemon_feeds_one_whose_key_it_lists(camera, start_daemon, tmp_path):
    if not camera.isolated:
        pytest.skip("sharing results listens on every interface, which needs a private network")
    public = {}
    for name in ("host", "solver"):
        assert run_program("gvctl", "keygen", tmp_path / name).returncode == 0
        public[name] = json.loads((tmp_path / name).read_text())["public"]
    endpoint = "tcp://127.0.0.1:5556"
    sharing = {
        "publish.endpoint": endpoint,
        "publish.share": "encrypted",
        "security.clients": [public["solver"]],
    }
    start_daemon(
        {**sharing, "security.key_file": str(tmp_path / "host"), "pipeline": []}, prefix=camera.prefix
    )
    stream = {
        "source.type": "stream",
        "source.upstream": endpoint,
        "source.upstream_key": public["host"],
        "pipeline": [],
    }
    stranger = start_daemon(stream, prefix=camera.prefix)
    solver = start_daemon({**stream, "security.key_file": str(tmp_path / "solver")}, prefix=camera.prefix)
    solver.wait_status(lambda status: status["frames"]["processed"] > 3)
    assert stranger.status()["frames"]["acquired"] == 0
