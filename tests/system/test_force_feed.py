"""Force that is in another unit, at the wrong time or cut short never reaches a result."""

import subprocess
import time

import numpy as np
import pytest
from harness import BUILD, DEADLINE
from recordings import table

LIVE = {"pipeline": [], "source.fps": 50, "simulator.width": 64, "simulator.height": 64}
FORCE = {"name": "force", "unit": "kN"}


@pytest.fixture
def idle(start_daemon):
    return start_daemon({"source.autostart": False})


def channel(daemon):
    return daemon.status()["load"]["channels"][0]


def paired(subscriber):
    """The times and forces of the frames that have been published so far."""
    rows = []
    while subscriber.socket.poll(0):
        message = subscriber.receive()
        rows.append((int(message["time_ns"]) / 1e9, message.arrays["values"][0]))
    return np.array(rows).reshape(-1, 2).T


def feed(daemon, seconds, *, offset=None, period=0.02, tick=lambda elapsed: 0):
    """Sends the true time as the force, on a clock that is off by `offset` plus what `tick` gives."""
    began, replies = time.time(), []
    while (now := time.time()) < began + seconds:
        step = tick(now - began)
        stamp = {} if offset is None else {"time": now + offset + step}
        replies.append(daemon.request("samples", samples=[{**stamp, "values": {"force": now}}]))
        time.sleep(period)
    return replies


def test_a_heading_with_another_unit_is_refused(idle):
    for heading in (
        "force (N)",
        '"Load [N]"',
        "F/N",
        "force\uff08N\uff09",
        "force_N",
        "ForceN",
        "Load in newtons",
        "force\nN",
        "force\n(lbf)",
        "force (mV/V)",
        "# force [N]",
        "Unit: N, 100 Hz",
        "force (kN)\n1.0\nforce (N)",
    ):
        done = idle.gvctl("channel", "force:kN", input=f"{heading}\n1500\n")
        assert done.returncode == 2 and "its channel is in kN" in done.stderr, heading
    for heading in ("time,Load (N)", "Time (s) Load (N)", "time;force\ns;N", "t\tF, N", "t [s]  load / N"):
        done = idle.gvctl("channel", "force", "--time", input=f"{heading}\n{time.time()} 1500\n")
        assert done.returncode == 2 and "force:N" in done.stderr, heading
    assert channel(idle)["samples"] == 0


def test_a_heading_that_agrees_or_says_nothing_is_passed_over(idle):
    for heading in (
        "Force (KN)",
        "force\n-",
        "force (filtered)",
        "# 500 N load cell",
        "Specimen no. A, run in air",
        "# rig V",
    ):
        done = idle.gvctl("channel", "force:kN", input=f"{heading}\n1.5\n")
        assert (done.returncode, done.stderr) == (0, ""), heading


def test_neither_nan_nor_a_stray_letter_is_taken_for_a_unit(idle):
    done = idle.gvctl("channel", "force:kN", input="NaN\n1\nNaN\nN\n2\n")
    assert done.returncode == 1 and "line 4" in done.stderr
    assert channel(idle)["value"] == 2


@pytest.mark.parametrize(
    ("text", "value", "whole"),
    [
        ("10.25\n11.50\n1", 11.5, False),
        ("10.25\n11.50\n12.7", 11.5, False),
        ("98\n99\n10", 99, False),
        ("1.1e+01\n1.2", 11, False),
        ("1.5\n2.25\n3.12", 2.25, False),
        ("10.25\n11.50\n12.75", 12.75, True),
    ],
)
def test_a_last_line_counts_only_if_it_is_whole(idle, text, value, whole):
    done = idle.gvctl("channel", "force:kN", input=text)
    assert (done.returncode, "cut short" in done.stderr) == (0 if whole else 1, not whole)
    assert channel(idle)["value"] == value


@pytest.mark.parametrize(("offset", "words"), [(3, "ahead of"), (-1.2, "behind")])
def test_a_clock_that_is_off_gives_no_value(start_daemon, offset, words):
    daemon = start_daemon({**LIVE, "load.channels": [FORCE]})
    channels, events = daemon.subscribe("channels"), daemon.subscribe("event")
    assert words in feed(daemon, 1.2, offset=offset)[-1]["error"]["message"]
    events.until(lambda event: event["type"] == "samples_refused")
    daemon.ask("stop")
    times, forces = paired(channels)
    assert len(times) > 10 and np.isnan(forces).all()


def test_gvctl_ends_at_a_clock_that_is_ahead(idle):
    done = idle.gvctl("channel", "force:kN", "--time", input=f"{time.time() + 30} 1\n")
    assert done.returncode == 2 and "ahead of the daemon's clock" in done.stderr
    assert channel(idle)["samples"] == 0


@pytest.mark.parametrize(
    ("offset", "declared"), [(3, {"delay": 3}), (-3, {"delay": -3}), (-1, {"latency": 1})]
)
def test_an_offset_that_is_declared_is_taken(start_daemon, offset, declared):
    daemon = start_daemon({**LIVE, "load.channels": [{**FORCE, **declared}]})
    channels = daemon.subscribe("channels")
    assert all(reply["ok"] for reply in feed(daemon, 1.3, offset=offset))
    times, forces = paired(channels)
    good = ~np.isnan(forces)
    assert good.sum() > 3
    np.testing.assert_allclose(forces[good] - times[good], declared.get("latency", 0), atol=1e-3)


def test_timed_samples_may_come_in_blocks(start_daemon):
    daemon = start_daemon({**LIVE, "load.channels": [FORCE]})
    channels = daemon.subscribe("channels")
    for _ in range(2):
        time.sleep(0.8)
        block = time.time() - np.linspace(0.79, 0, 80)
        daemon.ask("samples", samples=[{"time": at, "values": {"force": at}} for at in block])
    message = channels.until(lambda message: int(message["time_ns"]) / 1e9 > block[40])
    assert message.arrays["values"][0] == pytest.approx(int(message["time_ns"]) / 1e9, abs=1e-3)


@pytest.mark.sanitize
def test_lines_in_blocks_give_no_value(start_daemon):
    daemon = start_daemon({**LIVE, "load.channels": [FORCE]})
    channels, events = daemon.subscribe("channels"), daemon.subscribe("event")
    command = [BUILD / "gvctl", "--control", daemon.control, "channel", "force:kN"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as gvctl:
        print(0, file=gvctl.stdin, flush=True)
        daemon.wait_status(lambda status: status["load"]["channels"][0]["samples"])
        for block in range(3):
            time.sleep(0.4)
            print(*range(block * 40, block * 40 + 40), sep="\n", file=gvctl.stdin, flush=True)
        complaint = gvctl.communicate(timeout=DEADLINE)[1]
    assert gvctl.returncode == 1 and "flush each line" in complaint
    events.until(lambda event: event["type"] == "samples_bunched")
    daemon.ask("stop")
    times, forces = paired(channels)
    assert len(times) > 10 and np.isnan(forces).all()
    assert channel(daemon)["bunched"] == 120


def test_a_feed_outlives_a_restart_of_the_daemon(start_daemon):
    first = start_daemon({"source.autostart": False})
    command = [BUILD / "gvctl", "--control", first.control, "--timeout", "1", "channel", "force:kN"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as gvctl:

        def arrives(status):
            print(7.5, file=gvctl.stdin, flush=True)
            return [c.get("value") for c in status.get("load", {}).get("channels", [])] == [7.5]

        first.wait_status(arrives)
        assert first.close()
        print(1, file=gvctl.stdin, flush=True)
        assert any("does not answer" in line for line in gvctl.stderr)
        start_daemon({"source.autostart": False, "control.endpoint": first.control}).wait_status(arrives)
        assert "passed over" in gvctl.communicate(timeout=DEADLINE)[1]


def test_a_whole_file_needs_times(idle):
    done = idle.gvctl("channel", "force:kN", input="1.5\n" * 500)
    assert done.returncode == 1 and "--time" in done.stderr


@pytest.mark.parametrize("step", [-1, 3600])
@pytest.mark.parametrize("timed", [False, True])
def test_force_stays_with_its_frames_when_the_clock_steps(start_daemon, tmp_path, step, timed):
    settings = {**LIVE, "load.channels": [FORCE], "record.directory": str(tmp_path)}
    daemon = start_daemon(settings, program="tests/system/tool_stepped_daemon")
    events = daemon.subscribe("event")
    (daemon.folder / "next").write_text(str(step))

    def tick(elapsed):
        if elapsed > 0.5 and (daemon.folder / "next").exists():
            (daemon.folder / "next").rename(daemon.folder / "step")
        return step if elapsed > 0.5 else 0

    daemon.ask("record", name="stepped")
    began = time.time()
    assert all(reply["ok"] for reply in feed(daemon, 1.6, offset=0 if timed else None, period=0.2, tick=tick))
    assert f"{step:+}.000 s" in events.until(lambda event: event["type"] == "clock_stepped")["message"]
    rows = table(daemon.ask("record", stop=True)["record"]["path"], "channels")
    times, forces = rows["time_ns"] / 1e9, rows["values"][:, 0]
    during = (times > began + 0.25) & (times < began + 1)
    assert during.sum() > 5 and (np.diff(times) > 0).all() and np.ptp(times) < 600
    # An untimed sample is late by its journey, which is far less than the step.
    np.testing.assert_allclose(forces[during] - times[during], 0, atol=2e-3 if timed else 0.4)
