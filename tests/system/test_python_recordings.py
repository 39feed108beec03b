"""open_recording, and reprocess on a real Dask cluster."""

import os
import shlex
import signal
import threading

import gpuvision
import numpy as np
import pytest
from harness import BACKEND, BUILD, DEADLINE, ROOT, wait_for

h5py = pytest.importorskip("h5py")

FRAMES = 24
GAUGES = [{"name": "axial", "from": [40, 80], "to": [150, 80]}]
CHANGES = {"backend": BACKEND, "cpu": {"threads": 1}, "correlation.step": 12}


@pytest.fixture
def recorder(start_daemon, tmp_path):
    settings = {
        "source.autostart": False,
        "source.fps": 0,
        "gauges": GAUGES,
        "record.directory": str(tmp_path),
    }
    with gpuvision.Client(start_daemon(settings).control) as client:
        client.record("test")
        yield client


def record_frames(client, count):
    before = client.status()["record"]["written"]
    client.start(count=count)
    wait_for(lambda: client.status()["record"]["written"] == before + count, "the frames to be written")


@pytest.fixture
def recording(recorder, tmp_path):
    record_frames(recorder, FRAMES)
    recorder.stop_recording()
    return tmp_path / "test.h5"


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**options) as local, distributed.Client(local) as client:
        yield client


def test_a_growing_recording_holds_what_was_published(recorder, tmp_path):
    with recorder.subscribe("field", "frame", timeout=DEADLINE) as messages:
        record_frames(recorder, 2)
        live = {message.topic: message for message in (next(messages) for _ in range(4))}
    with gpuvision.open_recording(tmp_path / "test.h5") as recording:
        assert recording.frames.shape == (2, 160, 192)
        assert np.array_equal(recording.frames[1], live["frame"]["image"])
        assert np.array_equal(recording.reference, recording.frames[0])
        wait_for(lambda: recording.field.rows == 2)
        assert np.array_equal(recording.field["u"][-1], live["field"]["u"], equal_nan=True)
        assert np.array_equal(recording.field.coordinates(), live["field"].coordinates())
        assert recording.gauges.names == ["axial"]
        assert recording.settings["gauges"] == GAUGES
        assert "start" in [event["type"] for event in recording.events]
        record_frames(recorder, 3)
        assert len(recording.frames) == 5


def test_columns_index_like_numpy_and_hide_a_half_written_row(tmp_path):
    data = np.arange(5 * 3 * 4).reshape(5, 3, 4)
    with h5py.File(tmp_path / "cut.h5", "w", libver="latest") as file:
        file.attrs.update(format="gpuvision-recording", format_version=1)
        file["entry/field/seq"] = range(4)
        file["entry/field/u"] = data
        # 400 GB, of which only what is asked for may be read.
        file.create_dataset(
            "entry/instrument/detector/data", (100_000, 2000, 2000), "u1", chunks=(1, 2000, 2000)
        )
        file["entry/instrument/detector/seq"] = range(100_000)
    with gpuvision.open_recording(tmp_path / "cut.h5") as recording:
        assert recording.frames[-1, :2, :3].shape == (2, 3)
        column, whole = recording.field["u"], data[:4]
        for index in np.s_[-1, :, 1:99, ::-1, 3:1, [3, 0, 3], whole[:, 0, 0] > 0, (..., 2), (slice(2), 1, 2)]:
            assert np.array_equal(column[index], whole[index]), index
        assert np.array_equal(column, list(column))
        with pytest.raises(IndexError):
            column[4]
        with pytest.raises(gpuvision.Error, match="no gauges"):
            recording.table("gauges")


def test_other_files_are_refused_by_cause(tmp_path):
    path = tmp_path / "other.h5"
    with pytest.raises(FileNotFoundError):
        gpuvision.open_recording(path)
    path.write_text("text")
    with pytest.raises(gpuvision.Error, match="cannot be read"):
        gpuvision.open_recording(path)
    for attributes, cause in (
        ({}, "no gpuvision"),
        ({"format": "gpuvision-recording", "format_version": 2}, "2"),
    ):
        with h5py.File(path, "w", libver="latest") as file:
            file.attrs.update(attributes)
        with pytest.raises(gpuvision.Error, match=cause):
            gpuvision.open_recording(path)


def test_a_damaged_recording_is_an_error_and_no_endless_wait(tmp_path):
    whole, path = (ROOT / "tests" / "data" / "recording-v1.h5").read_bytes(), tmp_path / "damaged.h5"
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(gpuvision.Error, match="truncated"):
        gpuvision.open_recording(path)
    path.write_bytes(whole.replace(b"EAIB", b"eaib"))
    with gpuvision.open_recording(path) as damaged, pytest.raises(OSError, match="checksum"):
        damaged.frames[0]


def test_slices_match_a_single_run_though_a_worker_is_killed(recording, cluster, tmp_path):
    # The first slice to start tells us its worker, and holds still until that worker is gone.
    victim, program = tmp_path / "victim", tmp_path / "program"
    program.write_text(
        f'#!/bin/sh\nif ln -s "$PPID" {shlex.quote(str(victim))} 2>/dev/null; then\n'
        f'while kill -0 "$PPID"; do sleep 0.1; done; exit 1; fi\n'
        f'exec {shlex.quote(str(BUILD))}/gpuvisiond "$@"\n'
    )
    program.chmod(0o755)
    workers = set(cluster.run(os.getpid).values())

    def kill():
        wait_for(victim.is_symlink, "a slice to start")
        (pid,) = workers & {int(os.readlink(victim))}
        os.kill(pid, signal.SIGKILL)

    killer = threading.Thread(target=kill)
    killer.start()
    sliced = gpuvision.reprocess(
        recording, CHANGES, cluster, out=tmp_path / "out.h5", slice_frames=5, program=program
    )
    killer.join()
    assert int(os.readlink(victim)) not in cluster.run(os.getpid).values()

    single = gpuvision.reprocess(
        recording, CHANGES, cluster, slice_frames=FRAMES, program=BUILD / "gpuvisiond"
    )
    assert sliced.field.attrs["step"] == 12
    assert list(sliced.field["seq"]) == list(single.field["seq"]) == list(range(1, FRAMES))
    assert np.array_equal(sliced.field["status"], single.field["status"])
    assert np.nanmax(single.field["u"]) > 1
    for name in ("u", "v"):
        np.testing.assert_allclose(sliced.field[name], single.field[name], rtol=0, atol=0.001)
    with gpuvision.open_recording(recording) as live:
        assert np.array_equal(sliced.field["time_ns"], live.field["time_ns"][1:])
        np.testing.assert_allclose(sliced.gauges["strain"], live.gauges["strain"][1:], rtol=0, atol=2e-5)


def test_a_recording_begun_after_its_reference_is_measured_against_it(recorder, cluster, tmp_path):
    record_frames(recorder, 1)
    recorder.stop_recording()
    recorder.set({"simulator.shift": [20, 0]})
    recorder.record("later")
    record_frames(recorder, 4)
    recorder.stop_recording()
    program = BUILD / "gpuvisiond"
    sliced = gpuvision.reprocess(tmp_path / "later.h5", {}, cluster, slice_frames=1, program=program)
    with gpuvision.open_recording(tmp_path / "later.h5") as live:
        assert list(sliced.field["seq"]) == list(live.field["seq"]) == [0, 1, 2, 3]
        np.testing.assert_allclose(
            sliced.field["u"][:, 3:-3, 3:-3], live.field["u"][:, 3:-3, 3:-3], atol=0.001
        )


def test_reprocess_refuses_by_name_and_overwrites_nothing(recording, cluster, tmp_path):
    out = tmp_path / "out.h5"
    for settings, name in (
        ({"correlation": {"reference": "previous"}}, "correlation.reference"),
        ({"correlation.reference": "auto"}, "correlation.reference"),
        ({"correlation.on_failure": "stop"}, "correlation.on_failure"),
        ({"correlation.description": "strict-lagrangian"}, "correlation.description"),
        ({"correlation.stepp": 5}, "correlation.stepp"),
    ):
        with pytest.raises(gpuvision.Refused, match=name):
            gpuvision.reprocess(recording, settings, cluster, out=out, program=BUILD / "gpuvisiond")
        assert not out.exists()
    before = recording.read_bytes()
    with pytest.raises(FileExistsError):
        gpuvision.reprocess(recording, {}, cluster, out=recording)
    assert recording.read_bytes() == before
