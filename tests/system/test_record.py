"""Recording: what the file holds, its options, and what it survives."""

import os
import resource
import subprocess

import h5py
import numpy as np
import pytest
from harness import analyze, wait_for
from recordings import (
    DETECTOR,
    GAUGES,
    documents,
    record,
    run_frames,
    save_stack,
    stretched,
    table,
    wait_written,
)


@pytest.mark.sanitize
@pytest.mark.parametrize(("bits", "compress"), [(8, False), (12, True)])
def test_the_file_holds_what_was_published(start_recorder, bits, compress):
    daemon = start_recorder({"simulator.bits": bits})
    subscriber = daemon.subscribe("frame", "field", "gauges")
    path = record(daemon, "test1", 4, compress=compress)
    messages = [subscriber.receive() for _ in range(12)]
    for topic, name in (("frame", DETECTOR), ("field", "field"), ("gauges", "gauges")):
        rows = table(path, name)
        assert rows["seq"].tolist() == [0, 1, 2, 3]
        for message in (each for each in messages if each.topic == topic):
            assert rows["time_ns"][message["seq"]] == int(message["time_ns"])
            for key, array in message.arrays.items():
                np.testing.assert_array_equal(rows[key.replace("image", "data")][message["seq"]], array)
    np.testing.assert_array_equal(table(path, "reference")["data"], table(path, DETECTOR)["data"][:1])
    assert {"start", "reference", "stop"} <= {event["type"] for event in documents(path, "log")}
    assert documents(path, "settings")[0]["settings"] == daemon.ask("get")["settings"]
    with h5py.File(path) as file:
        assert file.attrs["format_version"] == 1
        assert file[DETECTOR].attrs["NX_class"] == "NXdetector"
        assert file["/entry/field/u"].attrs["units"] == "px"
        assert file["/entry/data/data"].compression == ("gzip" if compress else None)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_large_frames_are_compressed_in_bands_without_loss(start_recorder, tmp_path, dtype):
    images = np.random.default_rng(2).integers(100, 116, (3, 701, 803)).astype(dtype)
    files = {"source.type": "files", "source.path": save_stack(tmp_path / "stack.npy", images)}
    with h5py.File(record(start_recorder({**files, "pipeline": []}), "large", 3, compress=True)) as file:
        frames = file[DETECTOR]["data"]
        np.testing.assert_array_equal(frames, images)
        assert frames.chunks[1] < 701 and frames.id.get_storage_size() < 0.7 * images.nbytes


def test_it_can_be_read_while_it_grows(start_recorder):
    daemon = start_recorder({"source.fps": 100, "source.autostart": True})
    path = daemon.ask("record", name="growing")["record"]["path"]
    with h5py.File(path, "r", swmr=True) as file:
        frames = file[DETECTOR]["data"]
        for _ in range(2):
            status = wait_written(daemon, 5)
            frames.refresh()
            assert len(frames) >= status["written"]
            assert frames[status["written"] - 1].std() > 20
    assert status["full_in_s"] == pytest.approx(status["free_bytes"] / status["bytes_per_s"], rel=0.01, abs=1)


@pytest.mark.parametrize("compress", [False, True])
def test_every_counted_frame_survives_kill_9(start_recorder, tmp_path, compress):
    images = [stretched(0.001 * n, seed=n) for n in range(7)]
    stack = save_stack(tmp_path / "stack.npy", images)
    daemon = start_recorder({"source.type": "files", "source.path": stack, "source.loop": True})
    daemon.ask("record", name="killed", options={"compress": compress})
    daemon.ask("start")
    written = wait_written(daemon, 100)["written"]
    daemon.process.kill()
    daemon.process.wait()
    with h5py.File(tmp_path / "killed.h5", "r", swmr=True) as file:
        frames = file[DETECTOR]["data"]
        assert len(frames) >= written
        for row, frame in enumerate(frames):
            np.testing.assert_array_equal(frame, images[row % 7])
        assert len(file["/entry/gauges/strain"]) >= written - 1
        last = file[DETECTOR]["data"].id.get_chunk_info(len(frames) - 1)
    assert analyze([tmp_path / "killed.h5"], tmp_path / "out", {}, "--frames", "90:92").returncode == 0
    os.truncate(tmp_path / "killed.h5", last.byte_offset + 1)
    assert analyze([tmp_path / "killed.h5"], tmp_path / "cut").returncode == 1


def test_a_name_neither_overwrites_nor_escapes(start_recorder, tmp_path):
    folder = tmp_path / "made" / "here"
    daemon = start_recorder({"record.directory": str(folder)})
    for name in ("../out", str(tmp_path / "out"), "a/b", "..", ".", "", "line\nbreak", "x" * 300):
        assert "record.directory" in daemon.refusal("record", name=name)
    assert "configuration" in daemon.refusal("record", name="out", options={"directory": str(tmp_path)})
    assert record(daemon, "Prüfung 1.h5", 2) == str(folder / "Prüfung 1.h5")
    before = (folder / "Prüfung 1.h5").read_bytes()
    (folder / "link.h5").symlink_to(tmp_path / "target")
    for name in ("Prüfung 1", "link"):
        assert "never overwritten" in daemon.refusal("record", name=name)
    assert (folder / "Prüfung 1.h5").read_bytes() == before
    assert [path.name for path in tmp_path.iterdir()] == ["made"]


def test_requests_that_make_no_sense_are_refused(start_recorder, tmp_path):
    daemon = start_recorder({"pipeline": []})
    assert "nothing is being recorded" in daemon.refusal("record", stop=True)
    assert "armed" in daemon.refusal("record", trigger=True)
    assert "one of these" in daemon.refusal("record", name="a", stop=True)
    assert "record.every" in daemon.refusal("record", name="a", options={"evry": 2})
    assert "needs a record.trigger" in daemon.refusal("record", name="a", options={"pre_trigger": 5})
    assert "gauges" in daemon.refusal("record", name="a", options={"trigger": "break"})
    assert "memory" in daemon.refusal(
        "record", name="a", options={"trigger": "manual", "pre_trigger": 10**7, "buffer": 2**20}
    )
    assert not list(tmp_path.iterdir())
    daemon.ask("record", name="a")
    assert "under way" in daemon.refusal("record", name="b")


def test_a_change_of_shape_is_refused_and_others_are_recorded(start_recorder):
    daemon = start_recorder()
    daemon.ask("record", name="changes")
    run_frames(daemon, 2)
    before = daemon.ask("get")
    for change in (
        {"correlation.step": 8},
        {"simulator.width": 200},
        {"simulator.bits": 16},
        {"gauges": GAUGES[:1]},
        {"pipeline": ["correlation", "gauges"]},
        {"load.channels": [{"name": "force"}]},
    ):
        assert "stop recording first" in daemon.refusal("set", settings=change)
    assert daemon.ask("get") == before
    generation = daemon.set({"correlation.min_zncc": 0.9})["generation"]
    run_frames(daemon, 2)
    path = daemon.ask("record", stop=True)["record"]["path"]
    last = documents(path, "settings")[-1]
    assert (last["generation"], last["settings"]["correlation"]["min_zncc"]) == (generation, 0.9)
    assert table(path, "field")["generation"].tolist() == [generation - 1] * 2 + [generation] * 2
    daemon.set({"correlation.step": 8})


def test_results_only_every_nth_and_a_count(start_recorder):
    daemon = start_recorder()
    path = record(daemon, "results", 5, frames=False)
    assert not table(path, DETECTOR)
    assert len(table(path, "field")["seq"]) == daemon.status()["record"]["written"] == 5
    assert len(table(path, "reference")["data"]) == 1
    path = record(daemon, "third", 8, every=3)
    assert table(path, DETECTOR)["seq"].tolist() == [0, 3, 6]
    assert len(table(path, "gauges")["seq"]) == 8
    assert table(path, "state/field")["seq"].tolist() == table(path, "state/gauges")["seq"].tolist() == [0]
    daemon.ask("record", name="counted", options={"count": 6})
    daemon.ask("start")
    path = daemon.wait_status(lambda status: status["record"]["state"] == "idle")["record"]["path"]
    assert table(path, DETECTOR)["seq"].tolist() == table(path, "field")["seq"].tolist() == list(range(6))


def record_triggered(start_recorder, tmp_path, images, **options):
    daemon = start_recorder(
        {"source.type": "files", "source.path": save_stack(tmp_path / "stack.npy", images)}
    )
    assert daemon.ask("record", name="event", options=options)["record"]["state"] == "armed"
    run_frames(daemon, len(images))
    path = daemon.ask("record", stop=True)["record"]["path"]
    fired = [event["trigger_seq"] for event in documents(path, "log") if event["type"] == "record_trigger"]
    kept = table(path, DETECTOR)
    np.testing.assert_array_equal(kept["data"], [images[seq] for seq in kept["seq"]])
    assert table(path, "field")["seq"].tolist() == kept["seq"].tolist()
    np.testing.assert_array_equal(table(path, "reference")["data"], images[:1])
    return fired, kept["seq"].tolist()


@pytest.mark.sanitize
@pytest.mark.parametrize("sign", [1, -1])
def test_a_gauge_threshold_keeps_the_frames_before_it(start_recorder, tmp_path, sign):
    images = [stretched(sign * 0.001 * n) for n in range(30)]
    options = {"trigger_gauge": "axial", "trigger_level": sign * 0.0205, "pre_trigger": 8, "count": 3}
    fired, kept = record_triggered(start_recorder, tmp_path, images, trigger="gauge", **options)
    assert (fired, kept) == ([21], list(range(12, 25)))


@pytest.mark.parametrize(("after", "expected"), [("jump", 15), ("gone", 17)])
def test_a_break_triggers_but_one_dark_frame_does_not(start_recorder, tmp_path, after, expected):
    dark = np.zeros((160, 192), np.uint8)
    images = [stretched(0.001 * n) for n in range(15)] + [stretched(0.04) if after == "jump" else dark] * 5
    images[5] = dark
    fired, kept = record_triggered(start_recorder, tmp_path, images, trigger="break", pre_trigger=4)
    assert fired == [expected]
    assert expected - 8 < kept[0] <= expected - 4 and kept[-1] == 19


def test_gvctl_arms_triggers_and_stops(start_recorder, tmp_path):
    daemon = start_recorder({"source.fps": 100, "source.autostart": True})
    assert "armed" in daemon.gvctl("record", "by hand", "--trigger", "manual", "--pre-trigger", "4").stdout
    seen = daemon.status()["frames"]["processed"]
    assert (
        daemon.wait_status(lambda status: status["frames"]["processed"] > seen + 30)["record"]["written"] == 0
    )
    assert daemon.gvctl("record", "--now").returncode == 0
    wait_written(daemon, 5)
    assert str(tmp_path / "by hand.h5") in daemon.gvctl("record", "--stop").stdout
    with h5py.File(tmp_path / "by hand.h5") as file:
        assert file[DETECTOR]["seq"][0] > seen + 20
    assert daemon.gvctl("record", "--stop").returncode == 1
    assert daemon.gvctl("record").returncode == daemon.gvctl("record", "x", "--every", "0").returncode == 2


def assert_gap_is_told(path, status, events):
    assert events.until(lambda event: event["type"] == "record_gap")["cause"] == "full disk"
    gaps, frames = table(path, "gaps"), table(path, DETECTOR)
    ours = (gaps["stream"] == 0) & (gaps["cause"] == 2)
    lost = [
        seq
        for ends in zip(gaps["seq"][ours], gaps["last_seq"][ours] + 1, strict=True)
        for seq in range(*ends)
    ]
    assert len(lost) == gaps["count"][ours].sum() == status["lost_by"]["frames"] > 0
    assert sorted([*lost, *frames["seq"]]) == list(range(len(lost) + status["written"]))
    assert (frames["data"].std(axis=(1, 2)) > 20).all()
    assert "record_gap" in {event["type"] for event in documents(path, "log")}
    return frames["seq"], lost


def test_a_limit_on_file_size_is_a_full_disk(start_recorder):
    daemon = start_recorder()
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (3 << 20, 3 << 20))
    events = daemon.subscribe("event")
    path = record(daemon, "limited", 100)
    assert_gap_is_told(path, daemon.status()["record"], events)


def test_a_full_disk_leaves_a_gap_and_recording_resumes(start_recorder, tmp_path):
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=16m none "$0" && exec "$@"', str(tmp_path)]
    if subprocess.run([*mount, "true"], capture_output=True, check=False).returncode:
        pytest.skip("no small file system can be mounted here")
    daemon = start_recorder({"source.fps": 200, "memory.max_wait": 60}, prefix=mount)
    inside = tmp_path.parent / f"/proc/{daemon.process.pid}/root{tmp_path}"
    (inside / "filler").write_bytes(bytes(13 << 20))
    events = daemon.subscribe("event")
    daemon.ask("record", name="full")
    daemon.ask("start")
    assert daemon.wait_status(lambda status: status["record"]["full"])["record"]["full_in_s"] == 0
    seen = daemon.status()["frames"]["processed"]
    daemon.wait_status(lambda status: status["frames"]["processed"] > seen + 20)
    assert len(table(inside / "full.h5", DETECTOR)["data"]) > 10
    (inside / "filler").unlink()
    wait_for(lambda: table(inside / "full.h5", DETECTOR)["seq"][-1] > seen + 20, "frames after the gap")
    daemon.ask("stop")
    status = daemon.ask("record", stop=True)["record"]
    if not status["dropped"]:
        kept, lost = assert_gap_is_told(inside / "full.h5", status, events)
        assert kept[-1] > lost[0]
    assert status["lost_to"]["full_disk"] > 0


def test_the_end_of_the_daemon_closes_the_file(start_recorder, tmp_path):
    daemon = start_recorder({"source.autostart": True})
    daemon.ask("record", name="ended")
    written = wait_written(daemon, 3)["written"]
    assert daemon.close()
    with h5py.File(tmp_path / "ended.h5") as file:
        assert len(file[DETECTOR]["data"]) == len(file["/entry/field/u"]) >= written


def test_packed_camera_frames_are_stored_as_plain_samples(camera, start_camera_daemon, tmp_path):
    samples = np.random.default_rng(1).integers(0, 4096, (48, 64)).astype(np.uint16)
    first, second = samples[:, 0::2], samples[:, 1::2]
    packed = np.stack([first & 255, first >> 8 | (second & 15) << 4, second >> 4], axis=-1).astype(np.uint8)
    packed.tofile(tmp_path / "frame.raw")
    daemon = start_camera_daemon({"record.directory": str(tmp_path), "pipeline": []})
    daemon.ask("record", name="early")
    camera.power_on(width=64, height=48, format="Mono12p", raw=tmp_path / "frame.raw")
    wait_written(daemon, 2)
    path = daemon.ask("record", stop=True)["record"]["path"]
    assert (table(path, DETECTOR)["data"] == samples).all()
