"""What is a frame, which is the reference, and which way is up, in folders as labs keep them."""

import json

import numpy as np
import pytest
from harness import analyze, read_table
from photos import GAUGE, STEP_PX, refusal_of, run_on, save_photos, taken_at
from PIL import Image, ImageOps


def stems(names):
    return [name.rsplit(".", 1)[0] for name in names]


def frames_of(folder, settings=None):
    series, log = run_on([folder], folder.parent / "out", settings)
    return [str(name) for name in series["frame"]], log


def add_plot(folder, name, size=(64, 48)):
    Image.new("RGB", size, "white").save(folder / name)


ORDERS = [
    ["t_0s.png", "t_0.25s.png", "t_0.5s.png", "t_1s.png", "t_1.05s.png", "t_10s.png"],
    ["F0kN.png", "F0p25kN.png", "F0p5kN.png"],
    ["v1.1.png", "v1.2.png", "v1.9.png", "v1.10.png"],
    ["d_2026.1.9.png", "d_2026.1.10.png", "d_2026.10.1.png"],
    ["reference.png", "img_1.png", "img_2.png"],
    ["x_ref.tif", "x_001.tif", "x_002.tif"],
    ["RefImage.png", "DefImage.png"],
    ["Sample3 Reference.tif", "Sample3-000 X0.00.tif", "Sample3-001 X0.10.tif"],
    ["before.png", "after.png"],
    ["shot.png", "shot (2).png", "shot (3).png"],
    ["roi_0.png", "roi_1.png", "roi_2.png"],
    ["plot7_ref.png", "plot7_1.png", "plot7_2.png"],
    ["ref_steel_0.png", "ref_steel_1.png"],
    ["cycle1_0.png", "cycle1_1.png", "cycle1_2.png", "cycle2_0.png", "cycle2_1.png", "cycle2_2.png"],
    ["s_0000_0.png", "s_0001_0.png", "s_0002_0.png"],
]


@pytest.mark.parametrize("names", ORDERS, ids=lambda names: names[0])
def test_the_order_is_what_the_names_mean(tmp_path, names):
    assert frames_of(save_photos(tmp_path / "in", names))[0] == stems(names)
    last = read_table(tmp_path / "out" / f"{stems(names)[-1]}.csv")
    assert np.nanmedian(last["u_px"]) == pytest.approx(STEP_PX * (len(names) - 1), abs=0.02)


def test_a_cameras_count_may_begin_again(tmp_path):
    names = ["DSC_9998.jpg", "DSC_9999.jpg", "DSC_0001.jpg"]
    exif = [taken_at(f"2026:01:01 12:00:0{second}") for second in range(3)]
    assert frames_of(save_photos(tmp_path / "in", names, exif))[0] == stems(names)


@pytest.mark.sanitize
def test_what_is_no_frame_is_passed_over_by_name(tmp_path):
    folder = save_photos(tmp_path / "in", ["s_0.png", "s_1.png", "roi.png", "s-cal-0.png", "s_1_mask.png"])
    for name in ("curve.png", "exx.png", "eyy.png"):
        add_plot(folder, name)
    add_plot(folder, "z.jpg", (30, 30))
    frames, log = frames_of(folder)
    assert frames == ["s_0", "s_1"]
    assert "roi.png" in log and "curve.png" in log and "192 x 160" in log


def test_a_frame_of_another_size_is_still_an_error(tmp_path):
    folder = save_photos(tmp_path / "in", ["s_0.png", "s_1.png", "s_3.png"])
    add_plot(folder, "s_2.png")
    result = analyze([folder], tmp_path / "out")
    assert result.returncode == 1 and "s_2.png: the image is 64 x 48" in result.stderr


DOUBTS = [
    (["p_0000_0.png", "p_0000_1.png", "p_0001_0.png", "p_0001_1.png"], "two cameras", "p_0000_1.png", [1, 3]),
    (["left01.png", "left02.png", "right01.png", "right02.png"], "two cameras", "left01", [0, 1]),
    (["1_cam0.png", "1_cam1.png", "2_cam0.png", "2_cam1.png"], "two cameras", "1_cam0.png", [0, 2]),
    (["a_1.png", "ref_a.png", "ref_b.png"], "may be ref_a.png or ref_b.png", "ref_b.png", [2, 0, 1]),
    (["overview.png", "s_00.png", "s_01.png"], "may be overview.png or s_00.png", "s_00.png", [1, 0, 2]),
    (["s_1.png", "s_2.png", "unloaded.png"], "may be unloaded.png or s_1.png", "s_1.png", [0, 1, 2]),
]


@pytest.mark.sanitize
@pytest.mark.parametrize(
    ("names", "cause", "reference", "order"), DOUBTS, ids=[each[0][0] for each in DOUBTS]
)
def test_a_doubt_is_refused_and_naming_the_reference_settles_it(tmp_path, names, cause, reference, order):
    folder = save_photos(tmp_path / "in", names)
    message = refusal_of([folder], tmp_path / "out")
    assert cause in message and "source.reference" in message
    assert frames_of(folder, {"source.reference": reference})[0] == [stems(names)[place] for place in order]


def test_a_lone_stereo_pair_is_pointed_out(tmp_path):
    assert "two cameras" in frames_of(save_photos(tmp_path / "in", ["p_0000_0.png", "p_0000_1.png"]))[1]


def test_two_series_of_different_sizes_are_a_doubt(tmp_path):
    folder = save_photos(tmp_path / "in", ["s_0.png", "s_1.png"])
    for number in range(3):
        add_plot(folder, f"exx_{number}.png")
    assert "two sets of images" in refusal_of([folder], tmp_path / "out")
    assert frames_of(folder, {"source.reference": str(folder / "s_0.png")})[0] == ["s_0", "s_1"]


def test_a_named_reference_must_exist_and_only_analyze_takes_it_from_elsewhere(start_daemon, tmp_path):
    folder = save_photos(tmp_path / "in", ["s_0.png", "s_1.png"])
    elsewhere = str(save_photos(tmp_path / "other", ["zero.png"]) / "zero.png")
    assert "no image s_9.png" in refusal_of([folder], tmp_path / "out", {"source.reference": "s_9.png"})
    assert frames_of(folder, {"source.reference": elsewhere})[0] == ["zero", "s_0", "s_1"]
    daemon = start_daemon({"source.type": "files", "source.path": str(folder), "pipeline": []})
    assert "no image" in daemon.refusal("set", settings={"source.reference": elsewhere})
    assert "control.folders" in daemon.refusal("set", settings={"source.times": elsewhere})


def test_listed_files_keep_their_order_with_a_warning(tmp_path):
    folder = save_photos(tmp_path / "in", ["s_1.png", "s_ref.png"])
    series, log = run_on(sorted(folder.iterdir()), tmp_path / "out")
    assert series["frame"].tolist() == ["s_1", "s_ref"] and "s_ref is named as the reference" in log


def tagged(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags


@pytest.mark.sanitize
@pytest.mark.parametrize("ending", ["jpg", "tif", "png"])
def test_every_orientation_is_shown_as_a_viewer_shows_it(start_daemon, tmp_path, ending):
    pixels = np.random.default_rng(1).integers(0, 256, (70, 130, 3), np.uint8)
    stored = Image.fromarray(
        {"jpg": pixels[..., 0], "tif": pixels[..., 0].astype(np.uint16) * 200, "png": pixels}[ending]
    )
    stored.save(tmp_path / f"plain.{ending}")
    plain = np.asarray(Image.open(tmp_path / f"plain.{ending}"))
    upright = [plain, plain[:, ::-1], plain[::-1, ::-1], plain[::-1]]
    across = plain.swapaxes(0, 1)
    turned = [across, np.rot90(plain, -1), across[::-1, ::-1], np.rot90(plain)]
    files = {"source.type": "files", "source.path": str(tmp_path), "source.autostart": False, "pipeline": []}
    daemon = start_daemon(files)
    for orientation, expected in enumerate(upright + turned, 1):
        path = tmp_path / f"{orientation}.{ending}"
        stored.save(path, exif=tagged(orientation))
        daemon.set({"source.path": str(path)})
        np.testing.assert_array_equal(daemon.ask("snap").arrays["image"], expected, str(orientation))


@pytest.mark.parametrize("mask_orientation", [1, 6])
def test_a_portrait_photo_and_its_mask(tmp_path, mask_orientation):
    folder = save_photos(tmp_path / "in", ["a0.jpg", "a1.jpg"], [tagged(6)] * 2)
    shown = np.zeros(ImageOps.exif_transpose(Image.open(folder / "a0.jpg")).size[::-1], np.uint8)
    shown[:100] = 255
    mask = Image.fromarray(shown if mask_orientation == 1 else np.rot90(shown))
    mask.save(tmp_path / "mask.tif", exif=tagged(mask_orientation))
    result = analyze([folder], tmp_path / "out", {"correlation.mask": str(tmp_path / "mask.tif")})
    assert result.returncode == 0, result.stderr
    table = read_table(tmp_path / "out" / "a1.csv")
    assert (np.nanmedian(table["u_px"]), np.nanmedian(table["v_px"])) == pytest.approx((0, STEP_PX), abs=0.02)
    assert table["y_px"][table["status"] == "ok"].max() < 100


def test_a_camera_that_changes_its_mind_about_which_way_is_up(tmp_path):
    folder = save_photos(tmp_path / "in", ["a0.jpg", "a1.jpg"], [tagged(1), tagged(8)])
    assert "another orientation" in frames_of(folder)[1]
    assert np.nanmedian(read_table(tmp_path / "out" / "a1.csv")["u_px"]) == pytest.approx(STEP_PX, abs=0.02)


def test_frames_holds_against_a_saved_configuration(tmp_path):
    folder = save_photos(tmp_path / "in", [f"s_{number}.png" for number in range(4)])
    frames_of(folder)
    saved = json.loads((tmp_path / "out" / "analysis.json").read_text())["settings"]
    (tmp_path / "saved.json").write_text(json.dumps(saved))
    series, _ = run_on(
        [folder], tmp_path / "slice", {}, "--config", tmp_path / "saved.json", "--frames", "2:3"
    )
    assert series["frame"].tolist() == ["s_0", "s_2"]
    used = json.loads((tmp_path / "slice" / "analysis.json").read_text())["settings"]
    assert used["correlation"]["reference"] == "first" != saved["correlation"]["reference"]


def test_gauges_are_measured_unless_the_pipeline_leaves_them_out(tmp_path):
    folder = save_photos(tmp_path / "in", ["s_0.png", "s_1.png"])
    assert run_on([folder], tmp_path / "out")[0]["axial_status"].tolist() == ["ok", "ok"]
    result = analyze([folder], tmp_path / "not", {"gauges": [GAUGE], "pipeline": ["correlation"]})
    assert "will not be measured" in result.stderr and not (tmp_path / "not" / "series").exists()
