"""What changes or goes wrong while a long test runs: gauges, dimensions, its file and its subscribers."""

import resource
import socket

import numpy as np
import pytest
from harness import analyze, read_table, run_program
from recordings import GAUGES, MEASURING, save_stack, stretched

EPOCH = 1_700_000_000 * 10**9
FORCE = {"name": "force", "unit": "N"}
SCALE = {"scale.from": [0, 0], "scale.to": [100, 0]}
CYCLE = 0.005 * (1 - np.cos(np.arange(1, 13) * np.pi / 6))


@pytest.fixture
def rig(start_daemon, tmp_path):
    """rig.show(strains) gives the last readings. Frames are a second apart, and None is a black one."""
    daemon = start_daemon(
        {**MEASURING, "pipeline": ["gauges"], "source.type": "stream", "record.directory": str(tmp_path)}
    )
    gauges = daemon.subscribe("gauges", endpoint="gauges_endpoint")
    seconds = iter(range(10**6))

    def show(*strains):
        for strain in strains:
            image = np.zeros((160, 192), np.uint8) if strain is None else stretched(strain)
            daemon.push(image, time_ns=str(EPOCH + next(seconds) * 10**9))
            reading = gauges.receive()
        return reading.arrays

    daemon.show = show
    return daemon


def feed(rig, seconds, force):
    samples = [{"time_ns": str(EPOCH + int(at * 1e9)), "values": {"force": force(at)}} for at in seconds]
    rig.ask("samples", samples=samples)


def export(path, out, *arguments):
    done = run_program("gpuvisiond", "export", path, "--out", out, *arguments)
    assert done.returncode == 0, done.stderr
    return read_table(out / "series" / "time_series.csv"), done.stderr


def test_a_gauge_keeps_its_count_when_others_change(rig):
    assert rig.show(0, *CYCLE, *CYCLE)["cycles"].tolist() == [2, 2]
    rig.set(
        {
            "gauges": [
                {"name": "new", "from": [40, 40], "to": [150, 40]},
                {**GAUGES[1], "to": [96, 120]},
                GAUGES[0],
            ]
        }
    )
    readings = rig.show(*CYCLE)
    assert readings["cycles"].tolist() == [1, 1, 3]
    assert not readings["cycle_gaps"].any()


def test_a_count_is_marked_where_a_turn_may_have_been_missed(rig):
    assert rig.show(0, *CYCLE, *CYCLE, None, *CYCLE[1:])["cycle_gaps"].tolist() == [0, 0]
    assert rig.show(*[None] * 10, *CYCLE[10:])["cycle_gaps"].tolist() == [1, 1]
    rig.ask("stop")
    rig.ask("start")
    assert rig.show(0)["cycle_gaps"].tolist() == [2, 2]
    rig.ask("reference")
    assert rig.show(0)["cycle_gaps"].tolist() == [0, 0]


@pytest.mark.sanitize
def test_each_frame_has_the_area_and_scale_of_its_time(rig, tmp_path):
    rig.set({"load.channels": [FORCE]})
    rig.ask("record", name="two")
    feed(rig, range(8), lambda _: 100)
    for settings in (
        {},
        {**SCALE, "scale.distance": 10, "specimen.area": 10},
        {"scale.distance": 20, "specimen.area": 20},
    ):
        rig.set(settings)
        rig.show(0, 0)
    path = rig.ask("record", stop=True)["record"]["path"]
    series, log = export(path, tmp_path / "out", "--format", "csv,hdf5")
    assert "specimen.area went from 10 to 20" in log
    for found in (series, export(tmp_path / "out" / "results.h5", tmp_path / "again")[0]):
        assert found["stress_MPa"].tolist() == [10, 10, 10, 10, 5, 5]
        assert found["axial_length_mm"] == pytest.approx([13.2] * 4 + [26.4] * 2, abs=1e-3)
    series, log = export(path, tmp_path / "one", "--set", "specimen.area=20")
    assert series["stress_MPa"].tolist() == [5] * 6
    assert "specimen.area" not in log


@pytest.mark.sanitize
def test_a_replay_pairs_the_samples_anew_for_another_delay(rig, tmp_path):
    rig.set({"load.channels": [FORCE]})
    rig.show(0)
    rig.ask("record", name="late")
    feed(rig, np.arange(0, 5.1, 0.5), lambda at: 10 * at)
    rig.show(0, 0, 0, 0)
    path = rig.ask("record", stop=True)["record"]["path"]
    for delay, forces in {
        0: [10, 20, 30, 40],
        -0.25: [7.5, 17.5, 27.5, 37.5],
        1.5: [25, 35, 45, np.nan],
    }.items():
        out = tmp_path / str(delay)
        assert analyze([path], out, {"load.channels": [{**FORCE, "delay": delay}]}).returncode == 0
        np.testing.assert_allclose(read_table(out / "series" / "time_series.csv")["force_N"], forces)


@pytest.mark.parametrize("harm", ["deleted", "moved"])
def test_a_recording_that_loses_its_name_is_no_success(rig, tmp_path, harm):
    rig.show(0)
    rig.ask("record", name="gone")
    rig.show(0)
    if harm == "deleted":
        (tmp_path / "gone.h5").unlink()
        assert rig.wait_status(lambda status: status["record"]["state"] == "failed")["record"]["written"] == 0
    else:
        (tmp_path / "gone.h5").rename(tmp_path / "there.h5")
    refusal = rig.refusal("record", stop=True)
    assert f"gone.h5 was {harm}" in refusal
    assert harm == "deleted" or "there.h5" in refusal


def test_a_snap_after_a_replay_is_the_frame_of_the_last_readings(start_daemon, tmp_path):
    images = [stretched(0.002 * step) for step in range(5)]
    source = {
        "source.type": "files",
        "source.path": save_stack(tmp_path / "stack.npy", images),
        "source.fps": 0,
    }
    daemon = start_daemon({**source, "source.autostart": False})
    for count in (9, 3):
        daemon.ask("start", count=count)
        daemon.wait_state("stopped")
        for _ in range(2):
            np.testing.assert_array_equal(daemon.ask("snap").arrays["image"], images[:count][-1])


def greeted(connection):
    """Whether the daemon keeps the connection. It sends ten bytes, and then waits for ours."""
    connection.setblocking(False)
    try:
        while connection.recv(64):
            pass
    except BlockingIOError:
        return True
    except ConnectionResetError:
        pass
    return False


@pytest.mark.sanitize
@pytest.mark.parametrize("descriptors", ["1024:", "1024:1024"])
def test_subscribers_past_the_limit_are_refused(start_daemon, descriptors):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    daemon = start_daemon(
        {**MEASURING, "pipeline": ["gauges"]}, prefix=["prlimit", f"--nofile={descriptors}"]
    )
    first = daemon.subscribe("gauges")
    limit = daemon.status()["publish"]["limit"]
    assert limit == (128 if descriptors.endswith("4") else min(most // 8, 1000))
    crowd = [socket.socket(socket.AF_UNIX) for _ in range(1100)]
    for connection in crowd:
        connection.connect(str(daemon.folder / "publish"))
    daemon.wait_status(lambda status: status["publish"]["refused"] == 1101 - limit)
    assert sum(map(greeted, crowd)) == limit - 1
    assert f"limit of {limit}" in daemon.log()
    latest = daemon.status()["frames"]["acquired"]
    first.until(lambda reading: reading["seq"] > latest)
    for connection in crowd:
        connection.close()
    assert daemon.subscribe("gauges").receive()["names"] == ["axial", "across"]


def test_another_delay_holds_over_more_samples_than_fit_in_memory(rig, start_daemon, tmp_path):
    rig.set({"load.channels": [FORCE]})
    rig.show(0)
    rig.ask("record", name="dense")
    for second in range(7):
        for seconds in np.split(second + np.arange(60000) / 60000, 6):
            feed(rig, seconds, lambda at: round(10 * at, 6))
    rig.show(*[0] * 6)
    path = rig.ask("record", stop=True)["record"]["path"]
    replay = {
        "source.type": "files",
        "source.path": path,
        "source.loop": True,
        "source.fps": 0,
        "source.autostart": False,
    }
    daemon = start_daemon({**replay, "pipeline": [], "load.channels": [{**FORCE, "delay": -0.5}]})
    channels = daemon.subscribe("channels")
    daemon.ask("start", count=14)
    forces = [channels.receive().arrays["values"][0] for _ in range(12)]
    assert forces == pytest.approx([5, 15, 25, 35, 45, 55] * 2, abs=1e-3)


def test_the_report_counts_the_cycles_of_every_reference(rig, tmp_path):
    rig.ask("record", name="cycles")
    rig.show(0, *CYCLE, *CYCLE)
    rig.ask("reference")
    rig.show(0, *CYCLE, *[None] * 12, *CYCLE)
    path = rig.ask("record", stop=True)["record"]["path"]
    assert run_program("gpuvisiond", "report", path, "--out", tmp_path / "cycles.html").returncode == 0
    page = (tmp_path / "cycles.html").read_text()
    assert "at least 4" in page
    assert "2 since the last reference" in page
