"""The control commands and the result topics, on the simulator."""

import json
import signal
import socket

import numpy as np
import pytest
from harness import BACKEND, run_program, wait_for
from scenes import GAUGES, assert_counters_balance, median_shift, push, save_images, sobel_magnitude, speckle

STOPPED = {"source.autostart": False, "source.fps": 0}
STREAM = {"source.type": "stream"}


@pytest.mark.sanitize
def test_a_counted_run_gives_every_topic_for_every_frame(start_daemon):
    pipeline = ["sobel", "correlation", "strain", "gauges", "match"]
    daemon = start_daemon({**STOPPED, "pipeline": pipeline, "gauges": GAUGES, "simulator.period": 12})
    topics = {name: daemon.subscribe(name) for name in ("frame", "sobel", "field", "matches")}
    topics["gauges"] = daemon.subscribe("gauges", endpoint="gauges_endpoint")
    for _ in range(2):
        run = daemon.ask("start", count=6)["run"]
        for seq in range(6):
            got = {name: subscriber.receive() for name, subscriber in topics.items()}
            assert {(m["version"], m["run"], m["seq"], m["source"]) for m in got.values()} == {
                (1, run, seq, "simulator")
            }
            assert np.array_equal(
                got["sobel"].arrays["magnitude"], sobel_magnitude(got["frame"].arrays["image"])
            )
            field, truth = got["field"], got["field"]["truth"]
            assert np.nanmedian(field.arrays["exx"]) == pytest.approx(truth["exx"], abs=2e-4)
            assert got["gauges"].arrays["strain"][0] == pytest.approx(truth["dudx"], abs=2e-4)
            assert got["matches"].arrays["transform"][0, 0] == pytest.approx(1 + truth["dudx"], abs=5e-3)
        assert truth["exx"] > 0.005
        daemon.wait_state("stopped")
    assert (field["strain_measure"], field["status_names"][0], field["grid"]["step"]) == ("green", "ok", 10)
    assert field["gauge_size"] > 31
    assert got["gauges"]["names"] == ["axial"]
    assert assert_counters_balance(daemon)["processed"] == 12


def test_status_comes_by_itself_on_both_sockets(start_daemon):
    daemon = start_daemon()
    subscribers = [daemon.subscribe("status", endpoint=name) for name in ("endpoint", "gauges_endpoint")]
    for subscriber in subscribers:
        status = subscriber.receive()
        assert (status["state"], status["backend"]) == ("running", BACKEND)


def test_get_repeats_and_is_a_configuration(start_daemon, tmp_path):
    daemon = start_daemon({"correlation.step": 7})
    settings = daemon.ask("get")["settings"]
    assert settings == daemon.ask("get")["settings"]
    assert daemon.set(settings)["rebuilt"] == []
    (tmp_path / "saved.json").write_text(json.dumps(settings))
    other = start_daemon(arguments=["--config", tmp_path / "saved.json"])
    assert other.ask("get")["settings"]["correlation"] == settings["correlation"]


@pytest.mark.sanitize
def test_a_change_rebuilds_only_what_it_affects_and_keeps_the_reference(start_daemon):
    daemon = start_daemon({**STREAM, "gauges": GAUGES})
    fields = daemon.subscribe("field")
    push(daemon, speckle())
    changes = [
        ({"correlation": {"step": 5}}, ["field"]),
        ({"correlation.subset": 21}, ["field", "gauges"]),
        ({"sobel.threshold": 3}, ["sobel"]),
        ({"memory.buffers": 3}, ["ring"]),
        ({"correlation.on_failure": "continue", "memory.max_wait": 1}, []),
    ]
    for generation, (patch, rebuilt) in enumerate(changes, 2):
        reply = daemon.set(patch)
        assert (reply["generation"], reply["rebuilt"]) == (generation, rebuilt)
        push(daemon, speckle((generation / 2, -1)))
        field = fields.until(lambda message: message["generation"] == reply["generation"])  # noqa: B023
        assert field["grid"]["step"] == 5
        assert median_shift(field) == pytest.approx((generation / 2, -1), abs=0.02)


def test_reference_and_tare_move_the_zero(start_daemon):
    daemon = start_daemon({**STOPPED, "gauges": GAUGES, "simulator.period": 10, "simulator.noise": 0})
    gauges = daemon.subscribe("gauges")

    def strains():
        daemon.ask("start", count=6)
        readings = [gauges.receive().arrays["strain"][0] for _ in range(6)]
        daemon.wait_state("stopped")
        return readings[0], readings[-1]

    assert "no gauge has a reading" in daemon.refusal("tare")
    assert strains() == pytest.approx((0, 0.01), abs=1e-4)
    assert 'did you mean "axial"' in daemon.refusal("tare", name="axail")
    daemon.ask("tare", name="axial")
    assert strains() == pytest.approx((-0.01, 0), abs=2e-4)
    daemon.ask("reference")
    assert strains() == pytest.approx((0, 0.01), abs=1e-4)
    daemon.ask("tare")
    daemon.set({"correlation.subset": 25, "gauges": [*GAUGES, {**GAUGES[0], "name": "added"}]})
    assert strains() == pytest.approx((-0.01, 0), abs=2e-4)
    assert "reads from the reference again" not in daemon.log()
    daemon.set({"gauges": [{**GAUGES[0], "from": [GAUGES[0]["from"][0] + 5, GAUGES[0]["from"][1]]}]})
    assert strains() == pytest.approx((0, 0.01), abs=2e-4)
    assert "reads from the reference again" in daemon.log()


def test_arrays_from_a_client_become_reference_and_mask(start_daemon):
    daemon = start_daemon(STREAM)
    fields = daemon.subscribe("field")
    daemon.ask("reference", arrays={"image": speckle()})
    push(daemon, speckle((1.25, 0.5)))
    assert median_shift(fields.receive()) == pytest.approx((1.25, 0.5), abs=0.02)
    mask = np.zeros((160, 192), np.float32)
    mask[:, :96] = 0.5
    daemon.ask("mask", arrays={"image": mask})
    push(daemon, speckle((1.25, 0.5)))
    field = fields.receive()
    x = field["grid"]["x0"] + field["grid"]["step"] * np.arange(field.arrays["u"].shape[1])
    assert median_shift(field) == pytest.approx((1.25, 0.5), abs=0.02)
    assert not (field.arrays["status"][:, x >= 96] == 0).any()
    for command in ("mask", "reference"):
        assert "192x160" in daemon.refusal(command, arrays={"image": speckle(size=(64, 64))})
    daemon.ask("mask")
    assert "mask" not in daemon.status()


def test_a_mask_file_is_read_again_and_matters_only_if_redrawn(start_daemon, tmp_path):
    mask = np.full((160, 192), 255, np.uint8)
    patch = {"correlation.mask": str(save_images(tmp_path, {"mask.png": mask}) / "mask.png")}
    daemon = start_daemon(patch)
    assert daemon.set(patch)["rebuilt"] == []
    mask[:20] = 0
    save_images(tmp_path, {"mask.png": mask})
    assert daemon.set(patch)["rebuilt"] == ["field"]


@pytest.mark.sanitize
@pytest.mark.parametrize("running", [False, True])
def test_snap_and_burst(start_daemon, running):
    daemon = start_daemon(
        {"source.autostart": running, "source.fps": 0, "pipeline": ["correlation"], "simulator.bits": 12}
    )
    snap = daemon.ask("snap")
    assert snap.arrays["image"].shape == (160, 192)
    assert np.array_equal(snap.arrays["magnitude"], sobel_magnitude(snap.arrays["image"]))
    burst = daemon.ask("burst", count=40, crop=[8, 4, 30, 20])
    assert (burst.arrays["images"].shape, burst.arrays["images"].dtype) == ((40, 20, 30), np.uint16)
    assert (np.diff(burst.arrays["frame_id"]) == 1).all()
    assert "crop" in daemon.refusal("snap", crop=[180, 0, 30, 20])
    assert "limit" in daemon.refusal("burst", count=1_000_000)
    if running:
        assert "only when stopped" in daemon.refusal("snap", slot=1)
    else:
        assert daemon.ask("snap", slot=15)["slot"] == 15
        assert "0 to 15" in daemon.refusal("snap", slot=16)
        assert daemon.status()["frames"]["acquired"] == 0


def test_a_snap_without_frames_times_out(start_daemon):
    assert "no frame came" in start_daemon(STREAM).refusal("snap", timeout=0.05)


def test_gvctl_finds_a_named_daemon_by_itself(start_daemon):
    defaults = dict.fromkeys(("control.endpoint", "publish.endpoint", "publish.gauges_endpoint"))
    daemon = start_daemon({**defaults, "instance": "left"})
    status = json.loads(run_program("gvctl", "--name", "left", "--json", "status", env=daemon.env).stdout)
    assert status["instance"] == "left"
    assert status["publish"]["endpoint"].startswith("tcp://127.0.0.1:")
    assert (daemon.folder / "gpuvision-left" / "control.sock").stat().st_mode & 0o777 == 0o660


def test_systemd_hears_of_start_reload_and_end(start_daemon, runtime):
    config = runtime / "config.json"
    config.write_text('{"correlation": {"step": 8}}')
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify:
        notify.bind(str(runtime / "notify"))
        notify.settimeout(60)
        env = {"NOTIFY_SOCKET": str(runtime / "notify"), "WATCHDOG_USEC": "60000000"}
        daemon = start_daemon(arguments=["--config", config], env=env)

        def hear(text):
            wait_for(lambda: text in notify.recv(4096), text)

        hear(b"READY=1")
        hear(b"WATCHDOG=1")
        for text in ('{"correlation": {"step": 6}}', '{"correlation":\n{"step": -6}}'):
            config.write_text(text)
            daemon.process.send_signal(signal.SIGHUP)
            hear(b"RELOADING=1")
            hear(b"READY=1")
            assert daemon.ask("get")["settings"]["correlation"]["step"] == 6
        assert "line 2: correlation.step" in daemon.log()
        daemon.process.terminate()
        hear(b"STOPPING=1")
        assert daemon.process.wait(60) == 0
    assert not (daemon.folder / "control").exists()
