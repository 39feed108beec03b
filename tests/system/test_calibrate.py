"""`gpuvisiond calibrate`, other programs' calibration files, and lens.file."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import analyze, read_table, run_program
from PIL import Image, ImageDraw
from scipy.spatial.transform import Rotation
from stereo_scenes import Tube, make_rig, photograph, save_pairs, save_rig, target_pairs

RIG = make_rig((640, 480), 1400.0)
TILTS = [
    (0, -12, 0),
    (25, -12, 5),
    (-25, -10, -8),
    (3, 14, 90),
    (-4, -36, 20),
    (20, 8, -30),
    (-20, -30, 175),
    (-18, 5, 45),
]
POSES = [(tilt, (3 * (k % 3 - 1), 2 * (k % 2), 8 * (k % 4) - 10)) for k, tilt in enumerate(TILTS)]
DOTS = ("--target", "dots", "--pitch", 10)


def calibrate(tmp_path, *arguments):
    done = run_program("gpuvisiond", "calibrate", *arguments, "--out", tmp_path / "rig.json")
    assert done.returncode == 0, done.stderr
    return json.loads((tmp_path / "rig.json").read_text()), done.stderr


def refusal(tmp_path, *arguments):
    done = run_program("gpuvisiond", "calibrate", *arguments, "--out", tmp_path / "rig.json")
    assert done.returncode == 2 and not (tmp_path / "rig.json").exists()
    return done.stderr


def misses(rig, truth):
    """The baseline's relative error, and the angle between the two rotations in degrees."""
    between = Rotation.from_matrix(np.array(rig["rotation"]) @ np.transpose(truth["rotation"]))
    baseline = np.linalg.norm(rig["translation"]) / np.linalg.norm(truth["translation"]) - 1
    angle = np.degrees(between.magnitude())
    print(f"baseline {baseline:+.4%}, rotation {angle:.4f} degrees, {rig['rms_px']:.3f} px")
    return abs(baseline), angle


@pytest.fixture(scope="module")
def dots():
    return list(target_pairs(RIG, POSES, "dots", 10))


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("vic3d-d-specimen.xml", "d-specimen/calibration.json"),
        ("dice-d-specimen.xml", "d-specimen/calibration-dice.json"),
        ("vic3d-a.xml", "calibration-files/a.json"),
        ("dice-a-angles.txt", "calibration-files/a.json"),
        ("dice-a-matrix.txt", "calibration-files/a.json"),
        ("a.json", "calibration-files/a.json"),
        ("pyvale-challenge-plate.txt", "challenge-plate/calibration.json"),
        ("opencv-chessboard-stereo.yml", "target-chessboard/calibration.json"),
        ("opencv-chessboard-stereo.xml", "target-chessboard/calibration.json"),
    ],
)
@pytest.mark.sanitize
def test_a_labs_file_gives_its_rig(shared_data, tmp_path, name, answer):
    rig, _ = calibrate(tmp_path, shared_data / "stereo/calibration-files" / name)
    truth = json.loads((shared_data / "stereo" / answer).read_text())
    crops = [(432, 152), (464, 128)] if "pyvale" in name else [(0, 0)] * 2
    for ours, theirs, crop in zip(rig["cameras"], truth["cameras"], crops, strict=True):
        matrix = np.array(theirs["camera_matrix"])
        matrix[:2, 2] += crop
        np.testing.assert_allclose(ours["camera_matrix"], matrix, rtol=1e-8)
        np.testing.assert_allclose(ours["distortion"], theirs["distortion"], rtol=1e-8)
        assert ours.get("size", theirs["size"]) == theirs["size"]
    np.testing.assert_allclose(rig["rotation"], truth["rotation"], atol=1e-5)
    np.testing.assert_allclose(rig["translation"], truth["translation"], rtol=5e-5)


def test_matchids_layout(shared_data, tmp_path):
    rig, _ = calibrate(tmp_path, shared_data / "stereo/calibration-files/matchid-style.caldat")
    np.testing.assert_allclose(
        Rotation.from_matrix(rig["rotation"]).as_rotvec(degrees=True), [0, 15, 0], atol=1e-9
    )
    np.testing.assert_allclose(rig["translation"], [-103.11, 0, 13.57], atol=0.01)
    np.testing.assert_allclose(rig["cameras"][1]["camera_matrix"][0], [4347.826, 0, 770], atol=0.001)


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("dice-a.xml", "", "", "K1R1_K2R2_K3R3"),
        ("opencv-intrinsics.yml", "", "", "no whole rig"),
        ("opencv-left_intrinsics.yml", "flags: 2", "fisheye_model: 1", "fisheye"),
        ("matchid-style.caldat", "Tx [mm]", "Tx [m]", "no number for tx"),
        ("dice-a-matrix.txt", "0.999998", "0.9", "not a rotation"),
        ("dice-a-angles.txt", "130.75", "a word", "no rig.json"),
        ("vic3d-a.xml", "<orientation>", " 0.1<orientation>", "lens model"),
    ],
)
@pytest.mark.sanitize
def test_a_file_that_gives_no_rig_is_refused(shared_data, tmp_path, name, old, new, words):
    (tmp_path / name).write_text(
        (shared_data / "stereo/calibration-files" / name).read_text().replace(old, new)
    )
    message = refusal(tmp_path, tmp_path / name)
    assert name in message and words in message


def test_the_real_dots(shared_data, tmp_path):
    data = shared_data / "stereo/target-dots"
    rig, warnings = calibrate(tmp_path, data, "--target", "dots", "--pitch", 3.5)
    assert [image["marks"] > 60 for image in rig["images"]] == [True] * 8 and rig["rms_px"] <= 0.05
    assert "camera 0's principal point" in warnings and "camera 1's principal point" in rig["weak"]
    assert misses(rig, json.loads((data / "calibration.json").read_text()))[0] < 0.005
    assert rig["angle_deg"] == pytest.approx(27.54, abs=0.3)


def test_the_real_chessboard(shared_data, tmp_path):
    data = shared_data / "stereo/target-chessboard"
    rig, _ = calibrate(tmp_path, data, "--target", "chessboard", "--pitch", 25, "--grid", "9x6")
    assert [image["marks"] for image in rig["images"]] == [54] * 26 and rig["rms_px"] <= 0.215
    baseline, angle = misses(rig, json.loads((data / "calibration.json").read_text()))
    assert baseline < 0.005 and angle < 0.3
    assert "0 of 13" in refusal(
        tmp_path / "none", data, "--target", "chessboard", "--pitch", 25, "--grid", "8x6"
    )


@pytest.mark.parametrize("kind", ["dots", "chessboard"])
def test_a_rendered_rig_comes_back(tmp_path, dots, kind):
    folder = save_pairs(tmp_path / "in", dots if kind == "dots" else target_pairs(RIG, POSES, kind, 8))
    options = DOTS if kind == "dots" else ("--target", kind, "--pitch", 8, "--grid", "7x7")
    rig, warnings = calibrate(tmp_path, folder, *options)
    baseline, angle = misses(rig, RIG)
    assert baseline < 0.0003 and angle < 0.02 and "dropped" not in warnings
    for ours, truth in zip(rig["cameras"], RIG["cameras"], strict=True):
        errors = np.subtract(ours["camera_matrix"], truth["camera_matrix"])[[0, 1, 0, 1], [0, 1, 2, 2]]
        deviations = np.array([ours["uncertainty"][name] for name in ("fx", "fy", "cx", "cy")])
        assert (abs(errors) < 5 * deviations).all() and deviations.max() < 1


@pytest.mark.sanitize
def test_bad_pairs_are_dropped_by_name(tmp_path, dots):
    moved = next(target_pairs(RIG, [(TILTS[1], np.add(POSES[1][1], (0, 0.4, 0)))], "dots", 10))
    bad = [
        (dots[1][0], moved[1]),
        (dots[0][0], dots[3][1]),
        (dots[2][0], np.full_like(moved[0], 90)),
        dots[4][:1],
    ]
    rig, warnings = calibrate(tmp_path, save_pairs(tmp_path / "in", [*dots, *bad]), *DOTS)
    assert [f"p_{number:02}_0.png is dropped" in warnings for number in range(12)] == [False] * 8 + [True] * 4
    assert np.less(misses(rig, RIG), (0.0003, 0.02)).all()


def test_poses_that_cannot_fix_the_rig_are_refused(tmp_path, dots):
    slid = target_pairs(RIG, [((10, -12, 0), shift) for _, shift in POSES[:4]], "dots", 10)
    assert "tilt the target" in refusal(tmp_path, save_pairs(tmp_path / "slid", slid), *DOTS)
    assert "at least 3" in refusal(tmp_path, save_pairs(tmp_path / "few", dots[:2]), *DOTS)
    assert "--pitch" in refusal(tmp_path, tmp_path / "few", "--target", "dots")
    assert "--grid" in refusal(tmp_path, tmp_path / "few", "--target", "chessboard", "--pitch", 1)


@pytest.mark.parametrize("kind", ["dots", "chessboard"])
def test_a_printed_target_calibrates(tmp_path, kind):
    options = ("--target", kind, "--pitch", 7.5, "--grid", "8x6")
    assert run_program("gpuvisiond", "calibrate", *options, "--out", tmp_path / "t.svg").returncode == 0
    drawing = ElementTree.parse(tmp_path / "t.svg").getroot()
    width, height = map(int, drawing.get("viewBox").split()[2:])
    page = Image.new("L", (width, height))
    for shape in drawing:
        n = {key: int(value) for key, value in shape.items() if key != "fill"}
        if "r" in n:
            box = [n["cx"] - n["r"], n["cy"] - n["r"], n["cx"] + n["r"], n["cy"] + n["r"]]
            ImageDraw.Draw(page).ellipse(box, shape.get("fill"))
        else:
            page.paste(shape.get("fill"), (n["x"], n["y"], n["x"] + n["width"], n["y"] + n["height"]))
    pairs = photograph(RIG, POSES[:4], np.array(page), float(drawing.get("width").removesuffix("mm")))
    rig, _ = calibrate(tmp_path, save_pairs(tmp_path / "in", pairs), *options)
    assert [image["marks"] for image in rig["images"]] == [48] * 8 and misses(rig, RIG)[0] < 0.002


def test_one_camera_gives_a_lens_file(tmp_path, dots):
    negatives = [[255 - pair[0]] for pair in dots]
    rig, _ = calibrate(tmp_path, save_pairs(tmp_path / "in", negatives, ["shot{}.png"]), *DOTS)
    (camera,) = rig["cameras"]
    np.testing.assert_allclose(camera["camera_matrix"], RIG["cameras"][0]["camera_matrix"], atol=1)
    assert camera["distortion"][0] == pytest.approx(-0.2, abs=0.005)

    frames = [tube.pair(make_rig())[:1] for tube in (Tube(), Tube(shift=(2, 0, 0)))]
    folder = save_pairs(tmp_path / "test", frames, ["f{}.png"])
    ways = {
        "file": {"lens.file": str(tmp_path / "rig.json")},
        "numbers": {"lens.camera_matrix": camera["camera_matrix"], "lens.distortion": camera["distortion"]},
        "none": {},
    }
    for name, settings in ways.items():
        assert analyze([folder], tmp_path / name, settings).returncode == 0
    by_file, by_numbers, plain = (read_table(tmp_path / name / "f1.csv")["u_px"] for name in ways)
    np.testing.assert_array_equal(by_file, by_numbers)
    assert np.nanmax(abs(by_file - plain)) > 0.05
    done = analyze([folder], tmp_path / "two", {"lens.file": str(save_rig(tmp_path / "two.json", RIG))})
    assert done.returncode == 2 and "two cameras" in done.stderr
