"""Pairs through the engine: the simulator, streams, gauges, bumps, the check, recordings and restarts."""

import json

import h5py
import numpy as np
import pytest
from harness import ROOT, analyze, read_table, run_program
from in_process import gpuvision
from recordings import DETECTOR, assert_same_results, record, table, wait_written
from stereo_scenes import Tube, make_rig, rays, save_pairs, save_rig, turn

RIG = make_rig((240, 192))
GAUGES = [
    {"name": "hoop", "from": [50, 96], "to": [190, 96]},
    {"name": "axial", "from": [120, 40], "to": [120, 150]},
]
STEREO = {"stereo.rig": RIG, "axes.frame": "camera", "correlation.step": 12, "gauges": GAUGES}
LOADED = Tube(hoop=0.01, axial=-0.004, degrees=(1, -2, 3), shift=(0.5, -0.3, -2))


class Stream:
    """A daemon that measures the pairs that it is shown."""

    def __init__(self, start_daemon, settings=None, after=None):
        self.daemon = start_daemon({**STEREO, "source.type": "stream", **(settings or {})}, after=after)
        self.fields, self.events = self.daemon.subscribe("field"), self.daemon.subscribe("event")
        self.gauges = self.daemon.subscribe("gauges", endpoint="gauges_endpoint")

    def show(self, pair):
        self.daemon.push(*pair)
        return self.gauges.receive().arrays, self.fields.receive()


def true_ends(tube):
    pixels = np.array([[gauge["from"], gauge["to"]] for gauge in GAUGES], float)
    return tube.moved(Tube().hit(*rays(RIG, 0, pixels[..., 0], pixels[..., 1])))


def true_lengths(tube):
    return np.linalg.norm(np.diff(true_ends(tube), axis=1)[:, 0], axis=-1)


def bumped(*degrees):
    by = turn(*degrees)
    return {**RIG, "rotation": by @ RIG["rotation"], "translation": by @ RIG["translation"]}


def test_the_demonstration_shows_its_known_motion(start_daemon):
    demo = json.loads((ROOT / "config/examples/stereo.json").read_text())
    motion = {"period": 4, "strain": 0.01, "poisson": 0.3, "shift": [2, 0], "lift": 5, "necking": 0}
    settings = {f"simulator.{key}": value for key, value in motion.items()}
    settings |= {"source.autostart": False, "source.fps": 0, "axes.frame": "camera", "correlation.step": 24}
    daemon = start_daemon(
        {**settings, "strain.measure": "engineering"},
        arguments=["--config", ROOT / "config/examples/stereo.json"],
    )
    fields, gauges = daemon.subscribe("field"), daemon.subscribe("gauges", endpoint="gauges_endpoint")
    daemon.ask("start", count=3)
    field, reading = (topic.until(lambda message: message["seq"] == 2).arrays for topic in (fields, gauges))
    ok = field["status"] == 0
    x, y, z, u, w = (field[f"{name}_mm"][ok] for name in "xyzuw")
    camera = demo["stereo"]["rig"]["cameras"][0]
    distance = 400
    pixel = distance / camera["camera_matrix"][0][0]
    radius = pixel * camera["size"][1] / np.radians(60)
    assert ok.sum() > 300 and np.ptp(z) > 2
    assert np.median(abs(np.hypot(y, z - distance - radius) - radius)) < 0.02
    assert np.median(abs(u - 0.01 * x - 2 * pixel)) < 0.002
    assert np.median(w[abs(y) < 5]) == pytest.approx(-5 * pixel, abs=0.003)
    assert [np.nanmedian(field[name]) for name in ("exx", "eyy")] == pytest.approx([0.01, -0.003], abs=5e-5)
    assert reading["strain"] == pytest.approx([0.01, -0.003], abs=1e-4)


@pytest.mark.sanitize
def test_gauges_read_lengths_in_space_and_keep_their_tare(start_daemon):
    stream = Stream(start_daemon)
    reading, _ = stream.show(Tube().pair(RIG, 1))
    assert (
        reading["length_mm"] == pytest.approx(true_lengths(Tube()), abs=0.02)
        and abs(reading["strain"]).max() < 1e-6
    )
    reading, _ = stream.show(Tube(shift=(0, 0, -3)).pair(RIG, 1, 1))
    assert abs(reading["strain"]).max() < 1.5e-4  # one camera reads 0.01
    reading, field = stream.show(LOADED.pair(RIG, 1, 2))
    truth = true_lengths(LOADED) / true_lengths(Tube()) - 1
    assert reading["strain"] == pytest.approx(truth, abs=1.5e-4)
    assert (abs(reading["strain"] - truth) < 4 * reading["uncertainty"]).all() and reading[
        "uncertainty"
    ].max() < 5e-4
    assert reading["ends_mm"] == pytest.approx(true_ends(LOADED), abs=0.06)
    assert reading["opening_mm"] == pytest.approx(true_lengths(LOADED) - true_lengths(Tube()), abs=0.005)

    stream.daemon.ask("tare", name="hoop")
    stream.daemon.set({"correlation.interpolation": "bspline5"})
    assert stream.show(LOADED.pair(RIG, 1, 3))[0]["strain"] == pytest.approx([0, truth[1]], abs=1.5e-4)
    stream.daemon.set({})
    stream.daemon.kill()
    stream = Stream(start_daemon, after=stream.daemon)
    reading, resumed = stream.show(LOADED.pair(RIG, 1, 4))
    assert reading["strain"] == pytest.approx([0, truth[1]], abs=1.5e-4)
    assert np.nanmedian(abs(resumed.arrays["w_mm"] - field.arrays["w_mm"])) < 0.01

    reading, _ = stream.show(LOADED.pair(bumped(0.05, 0, 0)))
    assert np.isnan(reading["strain"]).all() and (reading["status"] != 0).all()


def test_a_fixed_patch_catches_the_bump_that_the_lines_miss(start_daemon):
    stream = Stream(start_daemon)
    stream.show(Tube().pair(RIG, 1))
    yawed = Tube().pair(bumped(0, 0.02, 0), 1, 1)
    _, field = stream.show(yawed)
    assert not field["bumped"] and abs(np.nanmedian(field.arrays["w_mm"])) > 0.2
    stream.daemon.set({"stereo.fixed": [40, 40, 60, 60]})
    _, field = stream.show(Tube().pair(RIG, 1, 2))
    assert not field["bumped"] and np.linalg.norm(field["fixed_mm"]) < 0.005
    _, field = stream.show(yawed)
    assert field["bumped"] and abs(field["fixed_mm"][2]) > 0.2
    assert (
        "the fixed patch has moved 0.5"
        in stream.events.until(lambda event: event["type"] == "bump")["message"]
    )


@pytest.mark.sanitize
def test_a_rig_that_does_not_fit_gives_no_numbers_until_it_is_replaced(start_daemon):
    wrong = {**RIG, "rotation": (turn(0.1, 0, 0) @ RIG["rotation"]).tolist()}
    stream = Stream(start_daemon, {"stereo.rig": wrong})
    for tube in (Tube(), LOADED):
        reading, field = stream.show(tube.pair(RIG, 1))
        assert field["points_ok"] == 0 and not (field.arrays["status"] == 0).any()
        assert np.isnan(field.arrays["w_mm"]).all() and np.isnan(reading["strain"]).all()
    event = stream.events.until(lambda event: event["type"] == "calibration")
    assert event["level"] == "error" and "does not fit these images" in event["message"]
    assert "calibrate again" in stream.daemon.status()["field"]["advice"]
    stream.daemon.set({"stereo.rig": RIG})
    stream.daemon.wait_status(lambda status: "endpoint" in status["source"])
    stream.daemon.feed.close()
    stream.daemon.feed = None
    assert stream.show(Tube().pair(RIG, 1))[1]["points_ok"] > 100


def test_one_cameras_frames_are_no_pair(start_daemon):
    stream = Stream(start_daemon)
    first, second = Tube().pair(RIG)
    stream.daemon.push(first, second[1:])
    stream.daemon.wait_status(lambda status: "differ in size" in status["source"].get("last_refusal", ""))
    stream.daemon.push(first)
    assert "needs pairs of images" in stream.daemon.wait_state("fault")["message"]
    assert stream.show((first, second))[1]["points_ok"] > 100
    assert "two cameras" in stream.daemon.refusal("reference", arrays={"image": first})


def test_the_check_gives_the_noise_floor_in_space(start_daemon):
    still = {"simulator.strain": 0, "simulator.shift": [0, 0], "simulator.lift": 0, "simulator.noise": 3}
    daemon = start_daemon({**STEREO, **still, "source.fps": 0, "source.autostart": False})
    check = daemon.ask("check")["check"]
    fields = daemon.subscribe("field")
    daemon.ask("start", count=2)
    field = fields.until(lambda message: message["seq"] == 1).arrays
    scatter = [1000 * np.nanstd(field[f"{axis}_mm"]) for axis in "uvw"]
    assert (
        check["noise_um"] == pytest.approx(scatter, rel=0.4)
        and check["noise_um"][2] > 2 * check["noise_um"][1]
    )
    assert check["epipolar_px"] < 0.05 and "micrometres in u, v and w" in daemon.gvctl("check").stdout


@pytest.mark.sanitize
def test_a_recording_of_pairs_replays_to_the_same_bits(start_recorder, tmp_path):
    rig = save_rig(tmp_path / "rig.json", RIG)
    settings = {**STEREO, "stereo.rig": None, "stereo.calibration": str(rig), "correlation.step": 20}
    daemon = start_recorder(
        {**settings, "source.autostart": True, "simulator.strain": 0.05, "simulator.period": 14}
    )
    daemon.wait_status(lambda status: status["frames"]["processed"] > 10)
    daemon.ask("tare", name="hoop")
    daemon.ask("record", name="pairs")
    assert "stop recording first" in daemon.refusal(
        "set", settings={"stereo.rig": make_rig((240, 192), 1400)}
    )
    for command, arguments in (
        ("set", {"settings": {"stereo.max_epipolar": 0.4}}),
        ("reference", {"arrays": None}),
        ("reference", {}),
    ):
        wait_written(daemon, 12)
        if "arrays" in arguments:
            snap = daemon.ask("snap").arrays
            arguments["arrays"] = {key: snap[key] for key in ("image", "image_1")}
        daemon.ask(command, **arguments)
    wait_written(daemon, 12)
    path = daemon.ask("record", stop=True)["record"]["path"]
    daemon.ask("stop")
    rig.unlink()
    done = analyze([path], tmp_path / "out", {"export.formats": ["hdf5"]})
    assert done.returncode == 0 and "afresh" not in done.stderr, done.stderr
    assert_same_results(path, tmp_path / "out/results.h5")
    assert np.isfinite(table(path, "field")["w_mm"]).mean() > 0.5
    with h5py.File(path) as file:
        assert json.loads(file["entry/reference"].attrs["rig"])["translation"] == pytest.approx(
            RIG["translation"]
        )


def test_a_recording_is_exported_reported_and_read(start_recorder, tmp_path):
    daemon = start_recorder({**STEREO, "simulator.period": 8, "simulator.bits": 12})
    frames = daemon.subscribe("frame")
    path = record(daemon, "pairs", 5)
    sent = frames.receive().arrays
    np.testing.assert_array_equal(table(path, DETECTOR)["data_1"][0], sent["image_1"])
    assert daemon.gvctl("snap", tmp_path / "s.npy").returncode == 0
    cycle = daemon.ask("burst", count=8).arrays
    (phase,) = np.flatnonzero((cycle["images"] == np.load(tmp_path / "s.npy")).all((1, 2)))
    np.testing.assert_array_equal(np.load(tmp_path / "s-camera1.npy"), cycle["images_1"][phase])
    with gpuvision.open_recording(path) as recording:
        np.testing.assert_array_equal(recording.frames_1[0], sent["image_1"])
        np.testing.assert_array_equal(recording.reference_1, sent["image_1"])
        stored = recording.field["w_mm"][4]
    done = run_program(
        "gpuvisiond", "export", path, "--out", tmp_path / "out", "--format", "csv,vtk,png,hdf5"
    )
    assert done.returncode == 0, done.stderr
    np.testing.assert_allclose(
        read_table(tmp_path / "out/pairs_000004.csv")["w_mm"], stored.ravel(), rtol=1e-5
    )
    assert len(list(tmp_path.glob("out/vtk/*.vts"))) == 4 and len(list(tmp_path.glob("out/*/*.png"))) == 4
    done = run_program("gpuvisiond", "report", path, "--out", tmp_path / "report.html")
    assert done.returncode == 0, done.stderr
    page = (tmp_path / "report.html").read_text()
    assert "24.0°" in page and 'alt="w_mm' in page and "in u, v and w" in page
    assert "One camera reads" not in page and "not corrected" not in page


def test_two_cameras_recorded_before_their_calibration_are_measured_after_it(start_recorder, tmp_path):
    daemon = start_recorder({"source.type": "stream", "source.autostart": True, "gauges": []})
    daemon.ask("record", name="raw")
    for depth in (0, 1):
        daemon.push(*Tube(shift=(0, 0, depth)).pair(RIG))
    daemon.wait_status(lambda status: status["frames"]["processed"] == 2)
    path = daemon.ask("record", stop=True)["record"]["path"]
    assert "w_mm" not in table(path, "field")
    done = analyze([path], tmp_path / "out", {"stereo.rig": RIG, "axes.frame": "camera"})
    assert done.returncode == 0, done.stderr
    assert np.nanmedian(read_table(tmp_path / "out/raw_000001.csv")["w_mm"]) == pytest.approx(1, abs=0.003)


def test_a_mask_holds_in_both_cameras_and_no_strain_bridges_it(tmp_path):
    folder = save_pairs(tmp_path / "in", [Tube().pair(RIG), LOADED.pair(RIG)])
    mask = np.ones((192, 240), "u1")
    mask[:, 115:125] = 0
    np.save(folder / "mask.npy", mask)
    settings = {
        **STEREO,
        "gauges": [],
        "correlation.mask": str(folder / "mask.npy"),
        "strain.measure": "engineering",
    }
    done = analyze([folder], tmp_path / "out", settings)
    assert done.returncode == 0, done.stderr
    points = read_table(tmp_path / "out/p_01_0.csv")
    assert ((points["status"] == "masked") == (points["x_px"] == 120)).all()
    assert np.nanmedian(points["exx"][abs(points["x_px"] - 120) == 12]) == pytest.approx(0.01, abs=3e-4)


@pytest.mark.sanitize
@pytest.mark.parametrize("present", [0, 1, 3])
def test_a_watched_folder_pairs_its_images_as_they_come(start_daemon, tmp_path, present):
    names = ["p_0_0", "p_0_1", "p_1_1", "p_1_0", "p_2_0", "p_3_0", "p_4_0", "p_3_1", "p_4_1"]
    folder = tmp_path / "in"
    folder.mkdir()

    def write(some):
        for name in some:
            np.save(folder / name, np.full((192, 240), int(name[2] + name[4]), "u1"))

    write(names[:present])
    settings = {"source.type": "files", "source.path": str(folder), "source.watch": True, "pipeline": []}
    daemon = start_daemon({**STEREO, **settings, "source.autostart": False})
    frames = daemon.subscribe("frame")
    daemon.ask("start")
    write(names[present:])
    seen = [frames.receive().arrays for _ in range(4)]
    assert [(pair["image"][0, 0], pair["image_1"][0, 0]) for pair in seen] == [
        (0, 1),
        (10, 11),
        (30, 31),
        (40, 41),
    ]
    assert "p_2_0.npy: it has no partner" in daemon.log()


def test_a_machines_file_joins_pairs_of_files(tmp_path):
    tubes = [Tube(axial=0.002 * n, shift=(0, 0, -0.5 * n)) for n in range(4)]
    folder = save_pairs(tmp_path / "in", [tube.pair(RIG, 0.5, n) for n, tube in enumerate(tubes)])
    (tmp_path / "load.csv").write_text(
        "Time (s),Force (N)\n" + "".join(f"{t / 10},{10 * t}\n" for t in range(41))
    )
    settings = {**STEREO, "source.times": 1, "load.file": str(tmp_path / "load.csv")}
    done = analyze([folder], tmp_path / "out", settings)
    assert done.returncode == 0, done.stderr
    series = read_table(tmp_path / "out/series/time_series.csv")
    assert series["force_N"] == pytest.approx([0, 100, 200, 300])
    assert series["axial_strain"] == pytest.approx([0, 0.002, 0.004, 0.006], abs=1e-4)
    assert series["axial_length_mm"][0] == pytest.approx(true_lengths(Tube())[1], abs=0.02)


def test_the_python_client_takes_and_feeds_pairs(start_daemon):
    with gpuvision.Client(start_daemon(STEREO).control) as client:
        assert client.calibrate("begin", target="chessboard", pitch=2.5, grid=(9, 6))["poses"] == 0
        assert client.calibrate("look")["marks"] == [[], []]
        first, second = client.snap_pair()
        assert first.shape == second.shape == (192, 240) and (first != second).mean() > 0.9
    daemon = start_daemon({**STEREO, "source.type": "stream"})
    pairs = [gpuvision.Pair(*Tube(shift=(0, 0, depth)).pair(RIG)) for depth in (0, 1)]
    with gpuvision.Client(daemon.control) as client:
        assert np.nanmedian(client.process(pairs)["w_mm"], (1, 2)) == pytest.approx([0, 1], abs=0.003)
        client.reference(pairs[1])
        assert np.nanmedian(client.process(pairs[0])["w_mm"]) == pytest.approx(-1, abs=0.003)
