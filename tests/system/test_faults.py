"""What goes wrong in weeks of running: cameras, clients, memory, the GPU and the engine itself."""

import json
import resource
import socket
import time
from pathlib import Path

import pytest
import zmq
from fake_camera import picture_number, true_shift
from harness import SANITIZED, open_socket, wait_for
from scenes import GAUGES, assert_counters_balance, median_shift, push, speckle

FAULTY = "tests/system/tool_faulty_daemon"
plain_build = pytest.mark.skipif(SANITIZED, reason="sanitizers change memory use")


def wait_for_frames(daemon, count=3):
    before = daemon.status()["frames"]["processed"]
    return daemon.wait_status(lambda status: status["frames"]["processed"] >= before + count)


@pytest.mark.sanitize
def test_the_camera_comes_late_dies_and_returns(camera, start_camera_daemon):
    daemon = start_camera_daemon({"camera.timeout": 0.5})
    fields = daemon.subscribe("field")
    daemon.wait_state("waiting")
    daemon.set({"correlation.step": 12})
    camera.power_on(fps=50)
    reference = fields.receive()
    assert (reference["is_reference"], daemon.status()["state"]) == (True, "running")
    camera.power_off()
    assert daemon.wait_state("waiting")["message"]
    fields = daemon.subscribe("field")
    camera.power_on(fps=50)
    for _ in range(10):
        field = fields.receive()
        assert field["reference"] == reference["reference"]
        assert median_shift(field) == pytest.approx(true_shift(field, picture_number(reference)), abs=0.02)
    assert daemon.status()["state"] == "running"
    assert_counters_balance(daemon)


def test_incomplete_frames_are_counted_and_never_analysed(camera, start_camera_daemon):
    camera.power_on(fps=100)
    camera.command("lose 1")
    daemon = start_camera_daemon()
    events, fields = daemon.subscribe("event"), daemon.subscribe("field")
    assert events.until(lambda event: event["type"] == "dropped")["dropped_by"]
    assert daemon.status()["frames"]["processed"] == 0
    camera.command("lose 3")
    seqs = [fields.receive()["seq"] for _ in range(10)]
    assert seqs[-1] - seqs[0] >= 13
    assert assert_counters_balance(daemon)["dropped_by"]["incomplete"] >= 4


@pytest.mark.sanitize
def test_a_new_frame_size_never_replaces_the_reference_unasked(start_daemon):
    daemon = start_daemon({"source.type": "stream"})
    fields, small = daemon.subscribe("field"), (120, 128)
    status = push(daemon, speckle(), speckle(size=small))
    assert (status["state"], status["frames"]["dropped_by"]["unusable"]) == ("fault", 1)
    assert "128x120" in status["message"]
    assert push(daemon, speckle((2, 1)))["state"] == "running"
    assert median_shift(fields.until(lambda field: field["seq"] > 0)) == pytest.approx((2, 1), abs=0.02)
    daemon.ask("reference")
    assert push(daemon, speckle(size=small), speckle((-1, 0), small))["state"] == "running"
    assert median_shift(fields.until(lambda field: field["seq"] == 4)) == pytest.approx((-1, 0), abs=0.02)


@pytest.mark.sanitize
def test_one_frame_that_does_not_suit_the_settings_costs_only_itself(start_daemon):
    daemon = start_daemon({"source.type": "stream", "gauges": GAUGES})
    fields = daemon.subscribe("field")
    status = push(daemon, speckle(), speckle(size=(8, 8)), speckle((2, 1)))
    assert (status["state"], status["frames"]["dropped_by"]["unusable"]) == ("running", 1)
    assert median_shift(fields.until(lambda field: field["seq"] == 2)) == pytest.approx((2, 1), abs=0.02)


def test_frames_that_do_not_suit_the_settings_are_a_fault_until_they_do(camera, start_camera_daemon):
    camera.power_on(fps=50)
    daemon = start_camera_daemon({"gauges": GAUGES})
    wait_for_frames(daemon)
    camera.command("size 96 64")
    assert "gauges" in daemon.wait_state("fault")["message"]
    daemon.ask("reference")
    daemon.set({"gauges": []})
    status = wait_for_frames(daemon)
    assert (status["state"], status["image"]["width"]) == ("running", 96)


def test_a_slow_pipeline_drops_frames_and_keeps_its_latency(start_daemon):
    daemon = start_daemon(
        {"source.fps": 500, "memory.buffers": 4000, "memory.max_wait": 0.05}, program=FAULTY
    )
    (daemon.folder / "slow-field").touch()
    daemon.wait_status(lambda status: status["frames"]["dropped_by"]["late"] > 500)
    fields = daemon.subscribe("field")
    asked_at = time.time_ns()
    # Without drops, hundreds of frames from before now would still be queued.
    assert sum(int(fields.receive()["time_ns"]) < asked_at for _ in range(20)) < 15
    assert_counters_balance(daemon)


def test_gauges_keep_the_rate_and_the_field_says_that_it_does_not(start_daemon):
    settings = {
        "source.fps": 300,
        "gauges": GAUGES,
        "source.autostart": False,
        "memory.buffers": 190,
        "memory.max_wait": 60,
    }
    daemon = start_daemon(settings, program=FAULTY)
    (daemon.folder / "slow-field").touch()
    gauges, fields = daemon.subscribe("gauges", endpoint="gauges_endpoint"), daemon.subscribe("field")
    daemon.ask("start", count=191)
    assert [gauges.receive()["seq"] for _ in range(190)] == list(range(190))
    counts = daemon.wait_state("stopped")["field"]
    assert counts["skipped"] > counts["solved"] > 1
    first, second = fields.receive(), fields.receive()
    assert second["every"] == second["seq"] - first["seq"]


LARGE_FRAMES = {"simulator.width": 1024, "simulator.height": 1024, "simulator.period": 2}
BARE = {"pipeline": [], "source.autostart": False, "source.fps": 0, "backend": "cpu", "memory.buffers": 2}


@plain_build
def test_a_stalled_subscriber_costs_little_and_harms_nobody(start_daemon):
    daemon = start_daemon({**BARE, **LARGE_FRAMES})
    daemon.subscribe("frame", rcvhwm=1)
    healthy = daemon.subscribe("frame")
    before = daemon.resident_bytes()
    for _ in range(20):
        daemon.ask("start", count=20)
        assert [healthy.receive()["seq"] for _ in range(20)] == list(range(20))
    assert 40e6 < daemon.resident_bytes() - before < 128e6
    assert assert_counters_balance(daemon)["dropped"] == 0


@plain_build
def test_larger_messages_lose_nothing_until_a_subscriber_stalls(start_daemon):
    daemon = start_daemon(BARE)
    subscriber = daemon.subscribe("frame", rcvhwm=1)
    daemon.set(LARGE_FRAMES)
    daemon.ask("start", count=20)
    daemon.wait_state("stopped")
    assert [subscriber.receive()["seq"] for _ in range(20)] == list(range(20))
    daemon.ask("start", count=400)
    assert daemon.wait_state("stopped")["publish"]["queue"] < 100
    peak = Path(f"/proc/{daemon.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
    assert int(peak) * 1024 < 128e6 + 60e6
    assert daemon.subscribe("status").receive()["state"] == "stopped"


@pytest.mark.sanitize
def test_clients_that_die_mid_request(start_daemon):
    daemon = start_daemon({"source.fps": 0})
    with open_socket(zmq.REQ, daemon.control, linger=1000) as gone:
        gone.send_json({"cmd": "burst", "count": 20})
    greeting = b"\xff" + bytes(8) + b"\x7f\x03\x00NULL".ljust(55, b"\0")
    ready = b"\x04\x19\x05READY\x0bSocket-Type\0\0\0\x03REQ"
    with socket.socket(socket.AF_UNIX) as half:
        half.connect(daemon.control.removeprefix("ipc://"))
        half.sendall(greeting + ready + b'\x01\x00\x00\xff{"cmd": "st')
        assert daemon.status()["state"] == "running"
    assert len(daemon.ask("burst", count=2).arrays["images"]) == 2


def test_status_is_answered_while_a_command_waits(start_daemon):
    daemon = start_daemon({"source.type": "stream"})
    with open_socket(zmq.DEALER, daemon.control) as client:
        client.send_json({"cmd": "snap", "timeout": 600})
        client.send_json({"cmd": "status"})
        assert "state" in client.recv_json()
        daemon.ask("stop")


@pytest.mark.parametrize("shared", ["control.endpoint", "publish.endpoint", "publish.gauges_endpoint"])
def test_a_second_daemon_is_refused(start_daemon, shared):
    first = start_daemon({"publish.gauges_endpoint": "tcp://127.0.0.1:*"})
    taken = {f"publish.{key}": value for key, value in first.status()["publish"].items()}
    second = start_daemon({shared: taken.get(shared, first.control)}, wait=False)
    assert second.process.wait(60) == 1
    assert "another daemon" in second.log()
    assert first.subscribe("field").receive()["generation"] == 1


def test_a_killed_daemons_socket_is_reused_but_a_file_is_not(start_daemon, runtime):
    first = start_daemon()
    first.process.kill()
    first.process.wait()
    assert start_daemon({"control.endpoint": first.control}).status()["ok"]
    (runtime / "notes").write_text("mine")
    assert start_daemon({"control.endpoint": f"ipc://{runtime}/notes"}, wait=False).process.wait(60) == 1
    assert (runtime / "notes").read_text() == "mine"


@pytest.mark.sanitize
def test_failures_of_memory_and_of_single_frames_pass(start_daemon):
    daemon = start_daemon({"source.fps": 100}, program=FAULTY)
    (daemon.folder / "no-memory").touch()
    assert (
        daemon.request("set", settings={"memory.buffers": 4, "correlation.step": 5})["error"]["code"]
        == "memory"
    )
    (daemon.folder / "no-memory").rename(daemon.folder / "error")
    daemon.wait_status(lambda status: status["frames"]["dropped_by"]["failed"] > 2)
    (daemon.folder / "error").unlink()
    field = daemon.subscribe("field").receive()
    assert (field["generation"], field["grid"]["step"], field["points_ok"] > 100) == (1, 10, True)
    assert daemon.status()["memory"]["buffers"] == 16
    assert_counters_balance(daemon)


def test_a_field_that_failed_to_take_the_reference_gets_it_later(start_daemon):
    daemon = start_daemon({"source.type": "stream"}, program=FAULTY)
    fields = daemon.subscribe("field")
    (daemon.folder / "field-error").touch()
    assert push(daemon, speckle())["frames"]["dropped_by"]["failed"] == 1
    (daemon.folder / "field-error").unlink()
    push(daemon, speckle((1.5, 0)))
    assert median_shift(fields.receive()) == pytest.approx((1.5, 0), abs=0.02)


@plain_build
def test_a_real_allocation_failure_leaves_the_old_settings_running(start_daemon):
    daemon = start_daemon({"backend": "cpu"})
    daemon.set({"memory.buffers": 8})
    wait_for_frames(daemon)
    pages = int(Path(f"/proc/{daemon.process.pid}/statm").read_text().split()[0])
    resource.prlimit(
        daemon.process.pid, resource.RLIMIT_AS, (pages * resource.getpagesize() + (100 << 20),) * 2
    )
    assert daemon.request("set", settings={"memory.buffers": 10000})["error"]["code"] == "memory"
    assert wait_for_frames(daemon)["memory"]["buffers"] == 8


@pytest.mark.sanitize
def test_a_lost_gpu_ends_the_process_in_good_order(start_daemon):
    daemon = start_daemon(program=FAULTY)
    events = daemon.subscribe("event")
    (daemon.folder / "lost").touch()
    assert "illegal memory access" in events.until(lambda event: event["type"] == "device_lost")["message"]
    assert daemon.process.wait(60) == 1
    assert not (daemon.folder / "control").exists()


def test_a_hung_engine_fires_the_watchdog(start_daemon, runtime):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify:
        notify.bind(str(runtime / "notify"))
        notify.settimeout(60)
        env = {"NOTIFY_SOCKET": str(runtime / "notify"), "WATCHDOG_USEC": "1000000"}
        daemon = start_daemon(env=env, program=FAULTY)
        wait_for(lambda: notify.recv(4096) == b"WATCHDOG=1", "the watchdog to be fed")
        (daemon.folder / "hang").touch()
        wait_for(lambda: notify.recv(4096) == b"WATCHDOG=trigger", "the watchdog to fire")
    assert json.loads(daemon.gvctl("--json", "status").stdout)["ok"]
    (daemon.folder / "hang").unlink()
