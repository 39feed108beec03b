"""The Python client against a real daemon."""

import contextlib
import json
import signal
import subprocess
import sys
import time

import gpuvision
import numpy as np
import pytest
import zmq
from harness import DEADLINE, ROOT, wait_for

STOPPED = {"source.autostart": False, "source.fps": 0}
STREAM = {"source.type": "stream", "pipeline": ["correlation", "strain"]}
INNER = np.s_[..., 3:-3, 3:-3]


def speckle():
    """Blurred noise that wraps around, so that numpy.roll is an exact shift."""
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(192), np.fft.fftfreq(160)))
    noise = np.fft.fft2(np.random.default_rng(1).normal(size=(160, 192)))
    blurred = np.fft.ifft2(noise * np.exp(-((frequency / 0.12) ** 2))).real
    return (128 + 40 * blurred / blurred.std()).clip(0, 255).astype(np.uint8)


@pytest.fixture
def connect(start_daemon):
    with contextlib.ExitStack() as clients:
        yield lambda settings: clients.enter_context(
            gpuvision.Client(start_daemon(settings).control, timeout=DEADLINE, connect_timeout=DEADLINE)
        )


def test_commands_and_refusals(connect):
    client = connect(STOPPED)
    assert client.status()["state"] == "stopped"
    client.set({"correlation.step": np.int64(8), "strain": {"window": 7}})
    assert (client.get("correlation.step"), client.get()["strain"]["window"]) == (8, 7)
    client.memory("driver")
    assert client.status()["memory"]["mode"] == "driver"
    with pytest.raises(gpuvision.Refused, match="correlation.subset") as refusal:
        client.set({"correlation.subset": 30, "correlation.step": 9})
    assert refusal.value.code == "invalid"
    assert client.get("correlation.step") == 8
    with pytest.raises(KeyError):
        client.get("correlation.stepp")
    with pytest.raises(ValueError, match="fields"):
        client.subscribe("fields")


def test_every_command_has_a_method(connect):
    client = connect(STOPPED)
    assert [c["name"] for c in client.describe()["commands"] if not hasattr(client, c["name"])] == []


def test_a_calibration_begins_with_its_target(connect):
    client = connect(STOPPED)
    with pytest.raises(gpuvision.Refused, match="inner corners"):
        client.calibrate("begin", target="chessboard", pitch=1)
    assert client.calibrate("begin", target="chessboard", pitch=1, grid=(9, 6))["poses"] == 0


def test_a_subscription_holds_from_its_return_and_copies_nothing(connect):
    client = connect(STOPPED)
    for _ in range(5):
        with client.subscribe("field", timeout=DEADLINE) as fields:
            client.start(count=3)
            messages = [next(fields) for _ in range(3)]
        assert [(message["seq"], message.missed) for message in messages] == [(0, 0), (1, 0), (2, 0)]
        wait_for(lambda: client.status()["state"] == "stopped")
    field = messages[-1]
    holder = field["u"]
    while isinstance(holder, np.ndarray):
        holder = holder.base
    assert isinstance(holder.obj, zmq.Frame)
    x, _ = field.coordinates()
    expected = field["truth"]["u"] + field["truth"]["dudx"] * (x - field["truth"]["x"])
    assert abs(field["u"] - expected)[INNER].max() < 0.1


def test_gaps_are_counted_and_warned_of_once(connect):
    client = connect({"source.fps": 0, "pipeline": []})
    with client.subscribe("frame", timeout=DEADLINE) as frames:
        first = next(frames)
        # Further ahead than all the queues between the two of us hold.
        wait_for(lambda: client.status()["frames"]["processed"] > first["seq"] + 6000, "a backlog")
        count = 0
        with pytest.warns(gpuvision.GapWarning) as warnings:
            while frames.missed == 0 or count % 500:
                last, count = next(frames), count + 1
        assert len(warnings) == 1
        assert count + frames.missed == last["seq"] - first["seq"]


def test_latest_passes_over_a_backlog_and_calls_that_no_gap(connect):
    client = connect(STOPPED)
    with client.subscribe("field", timeout=DEADLINE) as fields:
        client.start(count=12)
        assert next(fields)["seq"] == 0
        wait_for(lambda: client.status()["state"] == "stopped", "the end of the run")
        taken = [fields.latest()["seq"]]
        while taken[-1] < 11:
            taken.append(fields.latest()["seq"])
        assert len(taken) < 11
        assert fields.missed == 0


def test_latest_returns_though_messages_never_stop_coming(connect, monkeypatch):
    client = connect({"source.fps": 0, "pipeline": [], "simulator.width": 16, "simulator.height": 16})
    with client.subscribe("frame", timeout=DEADLINE) as frames:
        # Longer than any pause of the daemon's, so that another message always waits.
        receive = zmq.Socket.recv_multipart
        monkeypatch.setattr(
            zmq.Socket, "recv_multipart", lambda *a, **k: time.sleep(0.05) or receive(*a, **k)
        )
        assert frames.latest()["seq"] < frames.latest()["seq"]


def test_snap_and_burst(connect):
    client = connect({**STOPPED, "simulator.bits": 12, "simulator.period": 4, "simulator.shift": [8, 0]})
    image = client.snap()
    assert (type(image), image.shape, image.dtype) == (np.ndarray, (160, 192), np.uint16)
    image[0, 0] = 0  # the caller's to change
    whole = client.burst(4)
    cropped = client.burst(4, crop=(10, 20, 33, 7))
    assert cropped.shape == (4, 7, 33)
    assert any(np.array_equal(cropped, np.roll(whole, turn, 0)[:, 20:27, 10:43]) for turn in range(4))
    with pytest.raises(gpuvision.Refused, match="crop"):
        client.burst(2, crop=(190, 0, 10, 10))


@pytest.mark.parametrize(
    "dress",
    [lambda a: a, lambda a: (a * np.uint16(200)).astype(">u2"), lambda a: np.asfortranarray(a / 255)],
    ids=["bytes", "big-endian", "fortran doubles"],
)
def test_a_fed_stack_comes_back_as_arrays(connect, dress):
    shifts = np.arange(40) % 4
    results = connect(STREAM).process(dress(np.stack([np.roll(speckle(), n, axis=1) for n in shifts])))
    assert results["u"].shape[0] == results["exx"].shape[0] == 40
    assert abs(results["u"] - shifts[:, None, None])[INNER].max() < 0.02
    assert abs(results["v"])[INNER].max() < 0.02


def test_arrays_as_reference_and_mask(connect):
    client = connect(STREAM)
    client.reference(speckle())
    left = np.indices((160, 192))[1] < 96
    client.mask(left)
    (field,) = client.feed([np.roll(speckle(), 2, axis=0)])
    x, _ = field.coordinates()
    assert (field["status"][x > 96] == gpuvision.STATUS_NAMES.index("masked")).all()
    assert abs(field["v"][INNER] - 2)[x[INNER] < 80].max() < 0.02
    client.mask(None)
    assert abs(client.process(np.roll(speckle(), 1, axis=0))["v"][INNER] - 1).max() < 0.02


def test_one_colour_image_is_not_taken_for_a_stack(connect):
    client = connect(STREAM)
    colour = np.dstack([speckle()] * 3)
    client.reference(colour)
    assert abs(client.process(np.roll(colour, 1, axis=1))["u"][INNER] - 1).max() < 0.02


def test_feeding_says_what_is_wrong(connect):
    with pytest.raises(gpuvision.Refused, match="source.type=stream"):
        connect(STOPPED).process(speckle())
    client = connect(STREAM)
    with pytest.raises(gpuvision.Refused, match="pipeline"):
        client.process(speckle(), "matches")
    with pytest.raises(gpuvision.Refused):
        client.process([speckle().astype(complex)])
    with pytest.raises(gpuvision.Refused):
        client.process([speckle(), speckle()[:100]])
    assert abs(client.process(speckle())["u"][INNER]).max() < 0.02


def test_silence_times_out_and_the_client_recovers(start_daemon, runtime):
    with pytest.raises(gpuvision.Timeout, match="no daemon answers"):
        gpuvision.Client(f"ipc://{runtime}/nobody", connect_timeout=0.1).status()
    with pytest.raises(ValueError, match="HOST:PORT"):
        gpuvision.Client("tcp://127.0.0.1")
    daemon = start_daemon(STOPPED)
    with gpuvision.Client(daemon.control, connect_timeout=DEADLINE) as client:
        with client.subscribe("field", timeout=0.05) as fields, pytest.raises(TimeoutError):
            next(fields)
        daemon.process.send_signal(signal.SIGSTOP)
        client.timeout = 0.2
        try:
            with pytest.raises(gpuvision.Timeout, match="did not reply"):
                wait_for(lambda: not client.get())
        finally:
            daemon.process.send_signal(signal.SIGCONT)
        client.timeout = DEADLINE
        assert client.status()["state"] == "stopped"


def test_it_finds_a_daemon_by_name(start_daemon, monkeypatch):
    daemon = start_daemon({**STOPPED, "instance": "left", "control.endpoint": None})
    monkeypatch.setenv("GPUVISION_RUNTIME_DIR", str(daemon.folder))
    with gpuvision.Client(name="left") as client:
        assert client.status()["instance"] == "left"


KEYED_CLIENT = """
import sys, gpuvision
client = gpuvision.Client("tcp://127.0.0.1:5555", key_file=sys.argv[1], server_key=sys.argv[2])
print(*(next(client.subscribe(topic, timeout=60)).topic for topic in ("field", "status")))
"""


def test_keys(start_daemon, runtime, camera):
    if not camera.isolated:
        pytest.skip("an encrypted control endpoint needs a network of the test's own")
    public = {}
    for name in ("daemon", "member", "stranger"):
        public[name], secret = (key.decode() for key in zmq.curve_keypair())
        (runtime / name).write_text(json.dumps({"version": 1, "public": public[name], "secret": secret}))
        (runtime / name).chmod(0o600)
    security = {"security.key_file": str(runtime / "daemon"), "security.clients": [public["member"]]}
    shared = {"control.endpoint": "tcp://*:5555", "publish.endpoint": None, "publish.share": "encrypted"}
    start_daemon(security | shared, prefix=camera.prefix)

    def outcome(key_file, server):
        command = [*camera.prefix, sys.executable, "-c", KEYED_CLIENT, runtime / key_file, public[server]]
        done = subprocess.run(command, cwd=ROOT / "client/python", capture_output=True, text=True)
        return (done.stdout or done.stderr).splitlines()[-1]

    assert outcome("member", "daemon") == "field status"
    assert "security.clients" in outcome("stranger", "daemon")
    assert "server_key" in outcome("member", "stranger")
    assert "not a key file" in outcome("0/log", "daemon")
