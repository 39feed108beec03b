"""gvctl's commands against a real daemon."""

import json
import os
import signal
import subprocess

import numpy as np
import pytest
import zmq
from harness import BUILD, DEADLINE, run_program
from PIL import Image

GAUGE = {"name": "axial", "from": [50, 80], "to": [140, 80]}


def output(result):
    assert result.returncode == 0, result.stderr
    return result.stdout


def sobel(image):
    padded = np.pad(image.astype(np.int64), 1, mode="edge")
    down = padded[:-2] + 2 * padded[1:-1] + padded[2:]
    across = padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:]
    magnitude = (abs(down[:, 2:] - down[:, :-2]) + abs(across[2:] - across[:-2])) // 2
    return np.minimum(magnitude, np.iinfo(image.dtype).max)


@pytest.mark.sanitize
def test_a_run_is_steered_and_reported(start_daemon):
    daemon = start_daemon({"source.autostart": False})
    assert output(daemon.gvctl("status")).split()[:2] == ["state", "stopped"]
    output(daemon.gvctl("start", "--count", 4))
    daemon.wait_status(lambda status: status["state"] == "stopped" and status["frames"]["acquired"] == 4)
    assert "4 acquired" in output(daemon.gvctl("status"))
    for arguments in (["--json", "status"], ["status", "--json"]):
        assert json.loads(output(daemon.gvctl(*arguments)))["frames"]["acquired"] == 4
    output(daemon.gvctl("start"))
    daemon.wait_state("running")
    output(daemon.gvctl("memory", "driver"))
    assert daemon.status()["memory"]["mode"] == "driver"
    output(daemon.gvctl("stop"))
    assert daemon.status()["state"] == "stopped"


def test_status_shows_the_recording_and_the_channels(start_daemon, tmp_path):
    daemon = start_daemon(
        {"record.directory": str(tmp_path), "load.channels": [{"name": "force", "unit": "kN"}]}
    )
    assert "force has no samples" in output(daemon.gvctl("status"))
    daemon.ask("samples", samples=[{"values": {"force": 12.5}}])
    daemon.ask("record", name="pull")
    shown = output(daemon.gvctl("status"))
    assert "force 12.5 kN" in shown
    assert f"recording {tmp_path}/pull.h5" in shown


def test_reference_and_tare_reach_the_daemon(start_daemon):
    daemon = start_daemon({"gauges": [GAUGE]})
    events = daemon.subscribe("event", "gauges")
    events.until(lambda message: message.topic == "gauges")
    output(daemon.gvctl("tare", "axial"))
    events.until(lambda message: message.get("type") == "tare")
    output(daemon.gvctl("reference"))
    events.until(lambda message: message.get("type") == "reference")
    refused = daemon.gvctl("tare", "axail")
    assert refused.returncode == 2
    assert "axail" in refused.stderr


@pytest.mark.sanitize
def test_settings_are_set_read_and_explained(start_daemon):
    daemon = start_daemon({"source.autostart": False})
    gauges = [{**GAUGE, "name": "Länge \x1b[31m"}]
    output(daemon.gvctl("set", "correlation.step=7", "strain.measure=hencky", f"gauges={json.dumps(gauges)}"))
    assert daemon.ask("get")["settings"]["gauges"] == gauges
    assert output(daemon.gvctl("get", "correlation.step")) == "7\n"
    assert output(daemon.gvctl("get", "strain")).split() == ["strain.window", "5", "strain.measure", "hencky"]
    assert "\x1b" not in output(daemon.gvctl("get"))
    assert json.loads(output(daemon.gvctl("--json", "get"))) == daemon.ask("get")
    described = output(daemon.gvctl("describe", "strain"))
    assert "green, engineering, hencky, almansi" in described
    assert "correlation.step" not in described


def test_the_printed_configuration_starts_a_daemon(start_daemon, tmp_path):
    first = start_daemon({"source.autostart": False, "correlation.subset": 21})
    (tmp_path / "saved.json").write_text(output(first.gvctl("config")))
    second = start_daemon(arguments=["--config", tmp_path / "saved.json"])
    assert second.ask("get")["settings"]["correlation"]["subset"] == 21


def test_mistakes_are_named_and_change_nothing(start_daemon):
    daemon = start_daemon({"source.autostart": False})
    before = daemon.ask("get")
    for arguments, named in [
        (["stauts"], "status"),
        (["camera"], "features"),
        (["status", "--jsno"], "--jsno"),
        (["status", "now"], "too many"),
        (["memory"], "memory MODE"),
        (["memory", "maped"], "mapped"),
        (["start", "--count", "0"], "--count"),
        (["start", "--count", "1,000"], "1,000"),
        (["--timeout", "soon", "status"], "soon"),
        (["get", "correlation.stpe"], "correlation.step"),
        (["set", "correlation.step=5", "correlation.subset=30"], "correlation.subset"),
        (["set", "correlation.step"], "correlation.step"),
        (["watch", "feild"], "field"),
        (["snap", "picture.gif"], ".png"),
    ]:
        result = daemon.gvctl(*arguments)
        assert (result.returncode, result.stdout) == (2, ""), arguments
        assert named in result.stderr
    refusal = json.loads(daemon.gvctl("--json", "set", "correlation.step=0").stdout)
    assert not refusal["ok"]
    assert "correlation.step" in refusal["error"]["message"]
    assert daemon.ask("get") == before
    assert daemon.status()["frames"]["acquired"] == 0


def test_an_absent_daemon_gets_advice(runtime):
    environment = {**os.environ, "GPUVISION_RUNTIME_DIR": str(runtime)}
    result = run_program("gvctl", "--name", runtime.name, "--timeout", 0.2, "status", env=environment)
    assert result.returncode == 1
    assert "no daemon answers" in result.stderr
    assert "--name" in result.stderr


def test_a_silent_daemon_is_told_from_an_absent_one(runtime):
    with zmq.Context.instance().socket(zmq.ROUTER) as silent:
        silent.bind(f"ipc://{runtime}/silent")
        result = run_program("gvctl", "--control", f"ipc://{runtime}/silent", "--timeout", 2, "stop")
    assert result.returncode == 1
    assert "did not reply" in result.stderr


def test_daemons_are_addressed_by_name(start_daemon, runtime):
    shared = {"GPUVISION_RUNTIME_DIR": str(runtime)}
    for name, step in (("left", 7), ("right", 9)):
        settings = {"instance": name, "control.endpoint": None, "correlation.step": step}
        start_daemon({**settings, "source.autostart": False}, env=shared)
    for name, step in (("left", "7\n"), ("right", "9\n")):
        result = run_program("gvctl", "--name", name, "get", "correlation.step", env={**os.environ, **shared})
        assert output(result) == step
    misspelt = run_program(
        "gvctl", "--name", "lfet", "--timeout", 0.1, "status", env={**os.environ, **shared}
    )
    assert "left" in misspelt.stderr
    assert "right" in misspelt.stderr


@pytest.mark.parametrize(("name", "dtype"), [("a.png", np.uint8), ("b ü.TIF", np.uint16)])
def test_snap_saves_the_frame_and_its_sobel_image(start_daemon, tmp_path, name, dtype):
    frame = np.random.default_rng(1).integers(0, np.iinfo(dtype).max // 3, (90, 120), dtype)
    (tmp_path / "frames").mkdir()
    np.save(tmp_path / "frames" / "0.npy", frame)
    source = {"source.type": "files", "source.path": str(tmp_path / "frames"), "source.loop": True}
    daemon = start_daemon({**source, "source.autostart": False})
    path = tmp_path / name
    assert json.loads(output(daemon.gvctl("--json", "snap", path, "--slot", 3)))["slot"] == 3
    assert np.array_equal(np.array(Image.open(path)), frame)
    assert np.array_equal(np.array(Image.open(path.with_stem(f"{path.stem}-sobel"))), sobel(frame))

    daemon.ask("start")
    path.write_text("precious")
    assert daemon.gvctl("snap", path).returncode == 1
    assert path.read_text() == "precious"
    output(daemon.gvctl("snap", path, "--force"))
    assert np.array_equal(np.array(Image.open(path)), frame)
    output(daemon.gvctl("snap", cwd=tmp_path))
    assert len(list(tmp_path.glob("snap-*.png"))) == 2


@pytest.mark.sanitize
def test_watch_prints_what_a_subscriber_gets(start_daemon):
    daemon = start_daemon({"gauges": [GAUGE], "source.fps": 20})
    subscriber = daemon.subscribe("gauges", endpoint="gauges_endpoint")
    lines = output(daemon.gvctl("--json", "watch", "gauges", "--count", 3)).splitlines()
    assert len(lines) == 3
    printed = json.loads(lines[-1])
    received = subscriber.until(lambda message: message["seq"] == printed["seq"])
    strain = next(array for array in printed["arrays"] if array["name"] == "strain")
    assert strain["values"] == pytest.approx(received.arrays["strain"])

    daemon.set({"pipeline": ["sobel", "correlation", "strain", "gauges", "match"]})
    expected = {
        "field": "exx",
        "gauges": "axial",
        "sobel": "gradient",
        "frame": "192 x 160",
        "matches": "inliers",
    }
    for topic, word in expected.items():
        line = output(daemon.gvctl("watch", topic, "--count", 1))
        assert line.startswith(topic)
        assert word in line


def test_watch_explains_silence_and_ends_with_the_daemon(start_daemon):
    daemon = start_daemon({"source.autostart": False})
    command = [BUILD / "gvctl", "--control", daemon.control, "watch", "field"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as watch:
        assert "not running" in watch.stderr.readline()
        daemon.process.send_signal(signal.SIGTERM)
        assert watch.wait(DEADLINE) == 1
        assert "no daemon answers" in watch.stderr.read()


def test_live_shows_measured_beside_true_values(start_daemon):
    daemon = start_daemon({"gauges": [GAUGE], "simulator.period": 37})
    assert "measured        true       error" in output(daemon.gvctl("live", "--count", 2))
    displays = [
        json.loads(line) for line in output(daemon.gvctl("--json", "live", "--count", 3)).splitlines()
    ]
    readings = [reading for display in displays for reading in display["readings"]]
    assert {reading["name"] for reading in readings} == {"u", "v", "exx", "eyy", "exy", "gauge axial"}
    assert max(abs(reading["true"]) for reading in readings) > 0.2
    for reading in readings:
        assert reading["measured"] == pytest.approx(reading["true"], abs=0.05), reading


def test_metrics_are_prometheus_text(start_daemon, runtime):
    parser = pytest.importorskip("prometheus_client.parser")

    def samples(text):
        return [sample for family in parser.text_string_to_metric_families(text) for sample in family.samples]

    daemon = start_daemon({"source.autostart": False, "source.fps": 0})
    daemon.ask("start", count=5)
    status = daemon.wait_status(lambda now: now["state"] == "stopped" and now["frames"]["processed"] == 5)
    found = samples(output(daemon.gvctl("metrics")))
    values = {sample.name: sample.value for sample in found}
    assert values["gpuvision_up"] == 1
    assert values["gpuvision_frames_processed_total"] == 5
    assert values["gpuvision_ring_bytes"] == status["memory"]["ring_bytes"]
    assert values["gpuvision_field_points_ok"] == status["field"]["ok"]
    assert [s.labels["state"] for s in found if s.name == "gpuvision_state" and s.value] == ["stopped"]

    absent = run_program("gvctl", "--control", f"ipc://{runtime}/none", "--timeout", 0.1, "metrics")
    assert absent.returncode == 1
    assert [(sample.name, sample.value) for sample in samples(absent.stdout)] == [("gpuvision_up", 0)]
