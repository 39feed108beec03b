"""Shape, displacement and strain from two cameras: `analyze` on pairs, and the library."""

import json

import numpy as np
import pytest
from harness import BACKEND, DEADLINE, Daemon, analyze, read_table, run_program
from in_process import gpuvision
from matplotlib.path import Path as Outline
from PIL import Image
from stereo_scenes import Tube, make_rig, rays, save_pairs, save_rig, turn

RIG = make_rig(skew=3.0)
LOADED = Tube(hoop=0.01, axial=-0.004, degrees=(1, -2, 3), shift=(1.5, -0.5, -2))
CAMERA = {"axes.frame": "camera"}


def vectors(table, names):
    return np.stack([table[f"{name}_mm"] for name in names], -1)


def measure(inputs, out, rig, settings=None):
    done = analyze(inputs, out, {"stereo.calibration": str(rig), **(settings or {})})
    assert done.returncode == 0, done.stderr
    return {path.stem: read_table(path) for path in out.glob("*.csv")}


def plane_of(points):
    centre = points.mean(0)
    return centre, np.linalg.svd(points - centre, full_matrices=False)[2][2]


@pytest.fixture(scope="module")
def pairs():
    return [Tube().pair(RIG, 1), LOADED.pair(RIG, 1, seed=1)]


@pytest.fixture
def folder(tmp_path, pairs):
    return save_pairs(tmp_path / "in", pairs)


@pytest.fixture
def rig(tmp_path):
    return save_rig(tmp_path / "rig.json", RIG)


def test_the_challenge_plate_has_its_shape(shared_data, tmp_path):
    data = shared_data / "stereo/challenge-plate"
    answers = json.loads((data / "answers.json").read_text())
    table = measure([data], tmp_path, data / "calibration.json")["plate_0000_0"]
    pixels, ok = np.c_[table["x_px"], table["y_px"]], table["status"] == "ok"

    def within(polygons):
        return np.any([Outline(polygon).contains_points(pixels) for polygon in polygons], 0)

    base, step = (vectors(table, "xyz")[ok & within(answers[part]["polygons"])] for part in ("base", "step"))
    centre, normal = plane_of(base)
    share, flatness = ok[within([answers["specimen"]])].mean(), ((base - centre) @ normal).std()
    height = abs(((step - centre) @ normal).mean())
    print(f"{share:.1%} measured, flat to {1000 * flatness:.1f} um, step {height:.3f} mm")
    assert abs(vectors(table, "uvw")[ok]).max() < 1e-4
    assert share >= 0.88 and abs(table["epipolar_px"][ok]).max() <= 0.5
    assert flatness <= 0.026 and height == pytest.approx(answers["step"]["height_mm"], abs=0.03)


def test_a_still_plate_shows_no_slips_at_its_steps(shared_data):
    data = shared_data / "stereo/challenge-plate"
    pair = [np.array(Image.open(data / f"plate_0000_{camera}.png")) for camera in (0, 1)]
    settings = {
        "stereo.calibration": str(data / "calibration.json"),
        "correlation.region": [60, 700, 1560, 650],
    }
    with gpuvision.Pipeline({"backend": BACKEND, **settings}) as pipeline:
        pipeline.reference(pair)
        for _ in range(4):
            field = pipeline.process(pair)
            assert (
                field["points_ok"] > 0.85 * field["points_measurable"] and np.nanmax(abs(field["w_mm"])) < 0.2
            )


def test_the_d_specimen_agrees_with_opencorr(shared_data, tmp_path):
    data = shared_data / "stereo/d-specimen"
    settings = {**CAMERA, "correlation.subset": 33, "correlation.step": 9}
    table = measure([data], tmp_path, data / "calibration-opencorr.json", settings)["GT4-0273_0"]
    peer = np.genfromtxt(data / "opencorr-0273.csv", delimiter=",", names=True)
    rows = {place: row for row, place in enumerate(zip(table["x_px"], table["y_px"], strict=True))}
    ours = table[[rows[place] for place in zip(peer["x_px"], peer["y_px"], strict=True)]]
    share = (ours["status"] == "ok").mean()
    medians = 1000 * np.nanmedian(abs(vectors(ours, "uvw") - np.c_[peer["U"], peer["V"], peer["W"]]), 0)
    print(f"{share:.1%} measured, median differences {medians} um")
    assert share >= 0.99 and (medians <= [1, 1, 3]).all()


def test_rigid_motion_has_no_bias_and_no_strain(shared_data, tmp_path):
    data = shared_data / "stereo/rendered-rigid"
    answers = json.loads((data / "answers.json").read_text())
    tables = measure([data], tmp_path, data / "calibration.json", CAMERA)
    for frame in ("0001", "0002", "0003"):
        table = tables[f"plate_{frame}_0"]
        table = table[table["status"] == "ok"]
        arms = vectors(table, "xyz") - answers["centre"]
        truth = arms @ np.transpose(answers[frame]["rotation"]) + answers[frame]["translation"] - arms
        bias = 1000 * (vectors(table, "uvw") - truth).mean(0)
        strain = 1e6 * np.array([np.nanmean(table[name]) for name in ("exx", "eyy", "exy")])
        print(f"{frame}: {len(table)} points, bias {bias} um, strain {strain} microstrain")
        assert len(table) > 500 and abs(bias).max() < 0.5 and abs(strain).max() < 10


def test_a_tube_swells_as_it_was_drawn(folder, rig, tmp_path):
    settings = {**CAMERA, "strain.measure": "engineering", "correlation.model": "quadratic"}
    table = measure([folder], tmp_path / "out", rig, settings)["p_01_0"]
    ok = table["status"] == "ok"
    assert (
        ok.mean() > 0.6 and np.isnan(vectors(table, "uvw")[~ok]).all() and np.isnan(table["exx"][~ok]).all()
    )
    table = table[ok]
    shape = Tube().hit(*rays(RIG, 0, table["x_px"] * 1.0, table["y_px"] * 1.0))
    assert np.percentile(abs(vectors(table, "xyz") - shape), 99) < 0.05
    errors = vectors(table, "uvw") - (LOADED.moved(shape) - shape)
    assert abs(errors.mean(0)).max() < 0.001 and errors.std(0).max() < 0.01  # a twentieth of a pixel
    assert (abs(errors[:, 2]) < 5 * table["w_uncertainty_mm"]).mean() > 0.99
    for name, truth in (("exx", 0.01), ("eyy", -0.004), ("exy", 0), ("e1", 0.01), ("e2", -0.004)):
        assert np.nanmean(table[name]) == pytest.approx(truth, abs=2e-5)
        assert np.nanpercentile(abs(table[name] - truth) / table["strain_uncertainty"], 95) < 3
    assert np.nanmedian(table["strain_uncertainty"]) < 3e-4


def test_the_uncertainty_is_that_of_the_noise(rig):
    with gpuvision.Pipeline({"backend": BACKEND, "stereo.calibration": str(rig)}) as pipeline:
        pipeline.reference(Tube().pair(RIG, 4))
        field = pipeline.process(Tube().pair(RIG, 4, seed=1))
    for name, claim in (
        ("u_mm", "uncertainty_mm"),
        ("w_mm", "w_uncertainty_mm"),
        ("exx", "strain_uncertainty"),
    ):
        ratio = np.sqrt(np.nanmean((field[name] / field[claim]) ** 2))
        print(f"{name}: errors are {ratio:.2f} of the claim")
        assert 0.5 < ratio < 1.4


def test_the_specimens_axes_and_the_library_agree_with_the_cameras(folder, rig, pairs, tmp_path):
    table = measure([folder], tmp_path / "out", rig, CAMERA)["p_01_0"]
    field = gpuvision.correlate(*pairs, {"backend": BACKEND, "stereo.calibration": str(rig)})
    shape = vectors(table, "xyz")
    centre, z = plane_of(shape[np.isfinite(shape[:, 0])])
    z *= np.sign(z[2])
    y = np.cross(z, [1, 0, 0]) / np.linalg.norm(np.cross(z, [1, 0, 0]))
    axes = np.array([np.cross(y, z), y, z])
    np.testing.assert_allclose(vectors(field, "xyz").reshape(-1, 3), (shape - centre) @ axes.T, atol=1e-3)
    np.testing.assert_allclose(
        vectors(field, "uvw").reshape(-1, 3), vectors(table, "uvw") @ axes.T, atol=1e-4
    )
    np.testing.assert_allclose([field["origin"], field["z_axis"]], [centre, z], atol=1e-3)
    manual = run_program("gpuvisiond", "manual", "quantities").stdout
    assert [name for name in field.arrays if f"`{name}`" not in manual] == []
    assert field["points_ok"] == (table["status"] == "ok").sum()


def test_the_library_wants_pairs_just_with_a_rig(rig, pairs):
    with pytest.raises(gpuvision.Refused, match="needs a pair"):
        gpuvision.correlate(pairs[0][0], pairs[1][0], {"stereo.calibration": str(rig)})
    with pytest.raises(gpuvision.Refused, match=r"needs stereo\.calibration"):
        gpuvision.correlate(*pairs)
    with pytest.raises(gpuvision.Refused, match="differ in size"):
        gpuvision.correlate((pairs[0][0], pairs[0][1][1:]), pairs[1], {"stereo.calibration": str(rig)})


@pytest.mark.parametrize(
    ("names", "inputs", "table"),
    [
        (("left{}.png", "right{}.png"), ["."], "left1"),
        (("b/img_{}.png", "a/img_{}.png"), ["b", "a"], "img_1"),
        (("b/top{}.png", "a/low{}.png"), ["b", "a"], "top1"),
        (("s{}_0.png", "s{}_1.png"), ["s0_1.png", "s0_0.png"], "s0_0"),
    ],
)
@pytest.mark.sanitize
def test_pairs_are_found_by_name_or_folder(tmp_path, pairs, rig, names, inputs, table):
    folder = save_pairs(tmp_path / "in", pairs, names)
    tables = measure(
        [folder / name for name in inputs], tmp_path / "out", rig, {**CAMERA, "correlation.step": 20}
    )
    assert list(tables) == [table] and np.nanmin(tables[table]["z_mm"]) == pytest.approx(300, abs=0.1)


def test_paraview_gets_the_deformed_surface(folder, rig, tmp_path):
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOXML import vtkXMLStructuredGridReader

    table = measure([folder], tmp_path / "out", rig, {"export.formats": ["csv", "vtk"]})["p_01_0"]
    reader = vtkXMLStructuredGridReader()
    reader.SetFileName(str(tmp_path / "out/vtk/p_01_0.vts"))
    reader.Update()
    ok, points = table["status"] == "ok", vtk_to_numpy(reader.GetOutput().GetPoints().GetData())
    np.testing.assert_allclose(points[ok], (vectors(table, "xyz") + vectors(table, "uvw"))[ok], atol=1e-3)
    assert ((vtk_to_numpy(reader.GetOutput().GetPointData().GetArray("vtkGhostType")) == 0) == ok).all()


def test_a_bump_is_reported_and_matches_off_their_lines_are_not_ok(tmp_path, pairs, rig):
    def pitched(degrees):
        by = turn(degrees, 0, 0)
        return Tube().pair({**RIG, "rotation": by @ RIG["rotation"], "translation": by @ RIG["translation"]})

    folder = save_pairs(tmp_path / "in", [*pairs, pitched(0.01), pitched(0.05)])
    done = analyze([folder], tmp_path / "out", {"stereo.calibration": str(rig)})
    assert "p_02_0: the matches have moved 0.27 px" in done.stderr and "bumped" in done.stderr
    table = read_table(tmp_path / "out/p_03_0.csv")
    assert not (table["status"] == "ok").any() and np.nanmedian(abs(table["epipolar_px"])) > 1


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"rotation": (turn(0.1, 0, 0) @ RIG["rotation"]).tolist()}, "from their epipolar lines"),
        ({"translation": [-x for x in RIG["translation"]]}, "behind a camera"),
        ({"cameras": make_rig((800, 640))["cameras"]}, "it is for 800x640"),
        ({"cameras": RIG["cameras"][:1]}, "one camera"),
    ],
)
@pytest.mark.sanitize
def test_a_rig_that_does_not_fit_is_refused_by_name(folder, tmp_path, changes, words):
    wrong = save_rig(tmp_path / "wrong.json", {**RIG, **changes})
    done = analyze([folder], tmp_path / "out", {"stereo.calibration": str(wrong)})
    assert done.returncode == 2 and "wrong.json" in done.stderr and words in done.stderr
    assert not (tmp_path / "out").exists()


def test_swapped_cameras_are_refused_even_on_a_symmetric_rig(shared_data, tmp_path):
    data = shared_data / "stereo/rendered-rigid"
    for camera in (0, 1):
        (tmp_path / f"a_{camera}.png").symlink_to(data / f"plate_0000_{1 - camera}.png")
    done = analyze([tmp_path], tmp_path / "out", {"stereo.calibration": str(data / "calibration.json")})
    assert done.returncode == 2 and "swapped" in done.stderr


@pytest.mark.parametrize(
    "setting",
    [
        {"scale.distance": 10, "scale.from": [0, 0], "scale.to": [9, 0]},
        {"stereo.fixed": [0, 0, 5, 5]},
        {"correlation.description": "eulerian"},
        {"source.reference": "p_07_0"},
    ],
)
def test_what_stereo_lacks_is_refused(folder, rig, tmp_path, setting):
    done = analyze([folder], tmp_path / "out", {"stereo.calibration": str(rig), **setting})
    assert done.returncode == 2 and next(iter(setting)) in done.stderr


def test_a_lost_image_never_shifts_the_pairs(folder, rig, tmp_path):
    (folder / "p_00_1.png").unlink()
    done = analyze([folder], tmp_path / "out", {"stereo.calibration": str(rig)})
    assert done.returncode == 2 and "p_00_0.png has no partner" in done.stderr


def test_the_daemon_refuses_a_rig_with_one_camera(runtime, rig):
    settings = {"source.type": "camera", "source.camera": "127.0.0.1", "stereo.calibration": str(rig)}
    daemon = Daemon(runtime, settings)
    try:
        assert daemon.process.wait(DEADLINE) == 2 and "needs pairs of images" in daemon.log()
    finally:
        daemon.close()
