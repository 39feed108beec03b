"""Replay: the live numbers again, new questions of old frames, slices, and files that are no recordings."""

import os
import shutil
import subprocess

import h5py
import numpy as np
import pytest
from harness import BACKEND, BUILD, ROOT, analyze, read_table, run_program
from PIL import Image
from recordings import (
    DETECTOR,
    MEASURING,
    assert_same_results,
    record,
    run_frames,
    save_stack,
    stretched,
    table,
    wait_written,
)

VERSION_1 = ROOT / "tests" / "data" / "recording-v1.h5"


def replay(path, out, settings=None, *arguments):
    done = analyze([path], out, {"export.formats": ["hdf5"], **(settings or {})}, *arguments)
    assert done.returncode == 0, done.stderr
    assert "afresh" not in done.stderr
    return out / "results.h5"


@pytest.mark.sanitize
def test_a_recording_begun_in_mid_test_replays_to_the_same_bits(start_recorder, tmp_path):
    daemon = start_recorder({"source.autostart": True, "simulator.strain": 0.08, "simulator.period": 14})
    daemon.wait_status(lambda status: status["frames"]["processed"] > 20)
    daemon.ask("tare", name="across")
    daemon.ask("record", name="eventful")
    for command, arguments in (
        ("tare", {"name": "axial"}),
        ("set", {"settings": {"correlation.interpolation": "bspline5", "strain.measure": "hencky"}}),
        ("reference", {}),
        ("reference", {"arrays": {"image": daemon.ask("snap").arrays["image"]}}),
        ("start", {"count": 10**6}),
    ):
        seen = daemon.status()["frames"]["processed"]
        daemon.wait_status(lambda status, seen=seen: status["frames"]["processed"] > seen + 8)
        daemon.ask(command, **arguments)
    wait_written(daemon, 3)
    path = daemon.ask("record", stop=True)["record"]["path"]
    daemon.ask("stop")
    assert table(path, "gauges")["cycles"][0, 0] > 0
    assert len(set(table(path, "field")["run"])) == 2
    assert_same_results(path, replay(path, tmp_path / "out"))


def test_frames_that_the_live_field_passed_over_are_passed_over_again(start_recorder, tmp_path):
    settings = {"source.fps": 1500, "correlation.step": 2, "correlation.reference": "previous"}
    daemon = start_recorder(settings)
    path = record(daemon, "hurried", 150)
    if BACKEND == "cpu":
        assert len(table(path, "field")["seq"]) < len(table(path, DETECTOR)["seq"])
    assert_same_results(path, replay(path, tmp_path / "same"))
    every = replay(path, tmp_path / "every", {"replay.exact": False, "correlation.step": 16})
    assert table(every, "field")["seq"].tolist() == table(path, DETECTOR)["seq"].tolist()


def test_a_triggered_recording_with_withheld_fields_replays_exactly(start_recorder, tmp_path):
    images = [stretched(0.002 * n, seed=n) for n in range(24)]
    images[20] = np.where(np.arange(192) < 90, images[20], 0).astype(np.uint8)
    files = {"source.type": "files", "source.path": save_stack(tmp_path / "stack.npy", images)}
    region = {"correlation.region": [20, 20, 150, 120], "correlation.on_failure": "skip"}
    path = record(
        start_recorder({**files, **region}), "late", 24, trigger="gauge", trigger_level=0.035, pre_trigger=6
    )
    assert table(path, "field")["seq"].tolist() == [*range(12, 20), 21, 22, 23]
    assert_same_results(path, replay(path, tmp_path / "out"))


def test_the_files_source_replays_exactly_too(start_recorder, tmp_path):
    daemon = start_recorder()
    run_frames(daemon, 9)
    path = record(daemon, "first", 6)
    player = start_recorder({"source.type": "files", "source.path": path})
    fields = player.subscribe("field")
    player.ask("start")
    live = table(path, "field")
    for row in range(6):
        message = fields.receive()
        assert int(message["time_ns"]) == live["time_ns"][row]
        assert message.arrays["u"].tobytes() == live["u"][row].tobytes()


def test_the_mask_travels_in_the_recording(start_recorder, tmp_path):
    mask = np.zeros((160, 192), np.uint8)
    mask[:, 20:175] = 255
    mask[60:70, 60:80] = 0
    Image.fromarray(mask).save(tmp_path / "mask.png")
    path = record(start_recorder({"correlation.mask": str(tmp_path / "mask.png")}), "masked", 4)
    (tmp_path / "mask.png").unlink()
    assert_same_results(path, replay(path, tmp_path / "out"))


@pytest.fixture
def ramp(start_recorder, tmp_path):
    """Frame n is stretched by n / 1000. The recording begins at frame 4, long after its reference."""
    stack = save_stack(tmp_path / "stack.npy", [stretched(0.001 * n, seed=n) for n in range(12)])
    daemon = start_recorder({"source.type": "files", "source.path": stack})
    return record(daemon, "ramp", 12, trigger="gauge", trigger_level=0.0025)


def test_new_gauges_and_regions_after_the_test(ramp, tmp_path):
    gauge = {"name": "new", "from": [50, 40], "to": [150, 40]}
    results = replay(ramp, tmp_path / "out", {"gauges": [gauge], "correlation.region": [60, 50, 70, 70]})
    np.testing.assert_allclose(table(results, "gauges")["strain"][:, 0], np.arange(4, 12) / 1000, atol=1e-4)
    assert (table(results, "field")["status"][-1] == 0).sum() <= 25


def test_a_slice_is_measured_against_the_first_reference(ramp, tmp_path):
    done = analyze([ramp], tmp_path / "slice", {}, "--frames", "3:6")
    assert done.returncode == 0, done.stderr
    assert sorted(path.stem for path in (tmp_path / "slice").glob("*.csv")) == [
        f"ramp_00000{n}" for n in (3, 4, 5)
    ]
    for row in (3, 4, 5):
        points = read_table(tmp_path / "slice" / f"ramp_00000{row}.csv")
        np.testing.assert_allclose(points["u_px"], table(ramp, "field")["u"][row].ravel(), atol=0.003)
    beyond = analyze([ramp], tmp_path / "beyond", {}, "--frames", "8:20")
    assert (beyond.returncode, "0:8" in beyond.stderr) == (2, True)


def test_files_that_cannot_be_replayed_are_named(start_recorder, tmp_path):
    good = record(start_recorder(), "good", 3)
    record(start_recorder(), "results", 3, frames=False)
    (tmp_path / "text.h5").write_text("no HDF5")
    h5py.File(tmp_path / "foreign.h5", "w").close()
    for name in ("future", "gutted", "cut"):
        shutil.copy(good, tmp_path / f"{name}.h5")
    with h5py.File(tmp_path / "future.h5", "r+") as file:
        file.attrs["format_version"] = 99
    with h5py.File(tmp_path / "gutted.h5", "r+") as file:
        del file["/entry/field/seq"]
    os.truncate(tmp_path / "cut.h5", os.path.getsize(good) - 60000)
    reasons = {
        "absent": "No such file",
        "text": "not an HDF5 file",
        "foreign": "not a gpuvision recording",
        "future": "version 99",
        "gutted": "damaged",
        "cut": "truncated",
        "results": "no images",
    }
    for name, reason in reasons.items():
        done = analyze([tmp_path / f"{name}.h5"], tmp_path / "out")
        assert done.returncode == 1 and f"{name}.h5" in done.stderr and reason in done.stderr, done.stderr


def test_version_1_still_opens(tmp_path):
    """The file was recorded from the simulator: 0.5% strain over 16 frames, under a force for 70 GPa."""
    stored = table(VERSION_1, "gauges")["strain"]
    replayed = replay(VERSION_1, tmp_path / "replay")
    np.testing.assert_allclose(table(replayed, "gauges")["strain"], stored, atol=1e-4)
    assert run_program("gpuvisiond", "export", VERSION_1, "--out", tmp_path / "export").returncode == 0
    series = read_table(tmp_path / "export" / "series" / "time_series.csv")
    np.testing.assert_array_equal(series["axial_strain"].astype(np.float32), stored[:, 0])
    np.testing.assert_allclose(series["stress_MPa"] / 70000, stored[:, 0], atol=2e-4)
    assert run_program("gpuvisiond", "report", VERSION_1, "--out", tmp_path / "report.html").returncode == 0


@pytest.mark.parametrize(
    ("signature", "cause"),
    [(b"EAIB", "checksum"), (b"EAHD", "checksum"), (b"OHDR", "not a gpuvision recording")],
)
def test_a_damaged_recording_is_refused(tmp_path, signature, cause):
    whole = VERSION_1.read_bytes()
    (tmp_path / "damaged.h5").write_bytes(whole.replace(signature, signature.lower()))
    for command in ("analyze", "export", "report"):
        done = run_program("gpuvisiond", command, tmp_path / "damaged.h5", "--out", tmp_path / command)
        assert done.returncode == 1
        assert cause in done.stderr


def peak_memory_of_replay(path, out):
    options = ["--set", f"backend={BACKEND}", "--set", "pipeline=gauges", "--set", "export.formats=csv,hdf5"]
    process = subprocess.Popen([BUILD / "gpuvisiond", "analyze", path, "--out", out, *options])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss << 10


def test_memory_is_flat_over_100000_frames(start_recorder, tmp_path):
    gauge = {"name": "g", "from": [10, 12], "to": [22, 12]}
    tiny = {
        "simulator.width": 32,
        "simulator.height": 24,
        "simulator.shift": [0.3, 0],
        "correlation.subset": 11,
    }
    daemon = start_recorder(
        {**MEASURING, **tiny, "pipeline": ["gauges"], "gauges": [gauge], "cpu.threads": 1}
    )
    short, long = (
        peak_memory_of_replay(record(daemon, f"n{count}", count), tmp_path / str(count))
        for count in (10000, 100000)
    )
    assert len(table(tmp_path / "100000" / "results.h5", "gauges")["seq"]) == 100000
    assert long - short < 4 << 20


@pytest.mark.parametrize(
    "settings",
    [
        {
            "correlation.colour": "channels",
            "correlation.model": "quadratic",
            "correlation.description": "eulerian",
        },
        {
            "correlation.sectors": [{"rectangle": [40, 40, 100, 80], "split": [2, 2]}],
            "correlation.outputs": ["warp", "rotation", "residual", "iterations", "pixels"],
            "correlation.reference": "previous",
            "scale": {"from": [0, 0], "to": [10, 0], "distance": 1},
        },
    ],
)
def test_colour_frames_sectors_and_every_output_replay_and_export(start_recorder, tmp_path, settings):
    images = [np.dstack([stretched(0.004 * n, seed=n + plane) for plane in range(3)]) for n in range(10)]
    files = {"source.type": "files", "source.path": save_stack(tmp_path / "stack.npy", images)}
    path = record(start_recorder({**files, **settings}), "rich", 10, trigger="gauge", trigger_level=0.018)
    np.testing.assert_array_equal(table(path, DETECTOR)["data"], images[6:])
    assert_same_results(path, replay(path, tmp_path / "replay", {"export.formats": ["csv", "hdf5"]}))
    done = run_program("gpuvisiond", "export", path, "--out", tmp_path / "export", "--format=csv,vtk,png")
    assert done.returncode == 0, done.stderr
    tables = [each.relative_to(tmp_path / "replay") for each in (tmp_path / "replay").rglob("rich*.csv")]
    assert len(tables) >= 4
    for name in tables:
        assert (tmp_path / "export" / name).read_text() == (tmp_path / "replay" / name).read_text()
