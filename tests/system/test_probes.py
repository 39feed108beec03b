"""Probes, samples, axes and derived quantities, against SciPy and known motion."""

import csv

import numpy as np
import pytest
from harness import analyze, read_table, run_program, set_options
from in_process import ON_BACKEND, gpuvision
from matplotlib.path import Path as Outline
from recordings import dots, record, save_stack, stretched, table
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial.transform import Rotation
from stereo_scenes import Tube, make_rig, save_rig

CORNERS = [[41, 43], [150.5, 39], [141, 121], [52, 117]]
PROBES = [
    {"name": "spot", "point": [130.5, 52.25]},
    {"name": "cut", "line": [[30, 82], [160, 77]]},
    {"name": "=patch, 1", "area": CORNERS},
]
SCALE = {"scale": {"from": [0, 0], "to": [100, 0], "distance": 5}}
GRID = {"correlation.step": 8, "correlation.subset": 21, "strain.measure": "engineering"}
ALL_DERIVED = {"derive.quantities": ["magnitude", "von_mises", "direction", "rate", "increment"]}


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """Stretched by 1% a frame; the last has lost a patch."""
    images = [stretched(0.01 * n, seed=n) for n in range(4)]
    images[3][65:100, 60:100] = 255
    return save_stack(tmp_path_factory.mktemp("stack") / "pull.npy", images)


@pytest.fixture(scope="module")
def results(stack, tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    done = analyze([stack], out, {**GRID, "source.times": 0.5, "export.formats": ["hdf5"]})
    assert done.returncode == 0, done.stderr
    return out / "results.h5"


def export(results, out, settings, status=0):
    done = run_program("gpuvisiond", "export", results, "--out", out, *set_options(settings))
    assert done.returncode == status, done.stderr
    return done.stderr if status else out


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def interpolator(results, name, row):
    with gpuvision.open_recording(results) as recording:
        x, y = recording.field.coordinates()
        return RegularGridInterpolator((x[0], y[:, 0]), recording.field[name][row].T, bounds_error=False)


def test_probes_read_the_field_and_say_how_much_was_measured(results, tmp_path):
    export(results, tmp_path, {"probes": PROBES, **SCALE})
    history, profiles = rows_of(tmp_path / "series/probes.csv"), read_table(tmp_path / "series/profiles.csv")
    assert [float(row["time_s"]) for row in history] == [0.5, 1, 1.5]
    for index, row in enumerate(history):
        u = interpolator(results, "u", index)
        assert float(row["spot_u_mm"]) == pytest.approx(u(PROBES[0]["point"])[0] / 20, rel=1e-5)
        assert float(row["spot_u_mm"]) == pytest.approx(0.01 * (index + 1) * 34.5 / 20, abs=1e-3)

        line = profiles[profiles["seq"] == index + 1]
        places = np.linspace(*PROBES[1]["line"], len(line))
        np.testing.assert_allclose(line["distance_mm"], np.hypot(*(places - places[0]).T) / 20, atol=1e-5)
        np.testing.assert_allclose(line["u_mm"], u(places) / 20, atol=1e-6)
        assert float(row["cut_measured_u_mm"]) == pytest.approx(np.isfinite(u(places)).mean())

        field = read_table(tmp_path / f"pull_{index + 1:06}.csv")
        inside = field["exx"][Outline(CORNERS).contains_points(np.c_[field["x_px"], field["y_px"]])]
        for name, expected in {
            "mean": np.nanmean,
            "min": np.nanmin,
            "max": np.nanmax,
            "sd": np.nanstd,
        }.items():
            assert float(row[f"'=patch, 1_{name}_exx"]) == pytest.approx(expected(inside), rel=1e-4)
        assert float(row["'=patch, 1_measured_exx"]) == pytest.approx(np.isfinite(inside).mean())
    assert float(history[1]["cut_measured_u_mm"]) == 1 and 0.3 < float(history[2]["cut_measured_u_mm"]) < 0.9


def test_what_lies_off_the_grid_is_not_measured(results, tmp_path):
    probes = [
        {"name": "off", "point": [-5, 80]},
        {"name": "half", "area": [[96, 41], [248, 41], [248, 121], [96, 121]]},
        {"name": "tiny", "area": [[97, 81], [100, 81], [100, 84]]},
    ]
    row = rows_of(export(results, tmp_path, {"probes": probes}) / "series/probes.csv")[0]
    assert (row["off_measured"], row["off_exx"]) == ("0", "nan")
    assert float(row["half_measured_u"]) == pytest.approx(0.55, abs=0.08)
    assert float(row["tiny_mean_exx"]) == pytest.approx(0.01, abs=5e-4)


def test_live_probes_are_those_of_the_recording_and_of_python(start_recorder, stack):
    daemon = start_recorder(
        {"source.type": "files", "source.path": stack, "source.times": 0.5, "probes": PROBES}
    )
    live = daemon.subscribe("probes")
    path = record(daemon, "pull", 4)
    messages = [live.receive() for _ in range(4)]
    assert set(messages[0].arrays) == {"probe_summary", "probe_profile", "probe_places"}
    assert "probe_summary" not in table(path, "field")
    with gpuvision.open_recording(path) as recording:
        stored = recording.probes()
        other = recording.probes([{"name": "a_b", "point": [96, 40]}], SCALE)["a_b"]
    exx = messages[0]["probes"]["quantities"].index("exx")
    for i, probe in enumerate(stored.values()):
        summaries = np.array([message.arrays["probe_summary"][i, exx] for message in messages])
        ours = [getattr(probe, name)["exx"] for name in ("mean", "min", "max", "sd", "measured")]
        np.testing.assert_allclose(np.transpose(ours), summaries, rtol=1e-6, atol=1e-12)
    assert list(stored) == [probe["name"] for probe in PROBES]
    np.testing.assert_allclose(
        stored["cut"].profile["exx"][3], messages[3].arrays["probe_profile"][0, exx], rtol=1e-6
    )
    assert stored["cut"].distance[-1] == pytest.approx(np.hypot(130, 5))
    np.testing.assert_allclose(other.mean["v_mm"], 0.3 * 0.01 * np.arange(4) * 40 / 20, atol=1e-3)
    assert other.time_s.tolist() == [0, 0.5, 1, 1.5]


def correlate(image, settings):
    return gpuvision.correlate(stretched(0, noise=0), image, {**ON_BACKEND, **GRID, **settings})


def test_the_library_gives_probes_by_name():
    probes = correlate(stretched(0.02), {"probes": PROBES}).probes
    assert probes["=patch, 1"].mean["exx"] == pytest.approx(0.02, abs=1e-4)
    np.testing.assert_allclose(
        probes["cut"].profile["u"], 0.02 * (30 + probes["cut"].distance - 96), atol=0.03
    )


def moved_by(matrix, shift):
    """The material at X goes to matrix (X - centre) + centre + shift."""
    y, x = np.indices((160, 192))
    x, y = np.einsum("ij,jyx->iyx", np.linalg.inv(matrix), [x - 96 - shift[0], y - 80 - shift[1]])
    return np.rint(255 * dots(x + 96, y + 80)).astype(np.uint8)


def turn(degrees):
    return Rotation.from_euler("z", degrees, degrees=True).as_matrix()[:2, :2]


STRETCH = turn(30) @ np.diag([1.02, 0.99]) @ turn(-30)


@pytest.mark.parametrize("y_up", [False, True])
def test_axes_turn_displacement_and_strain(y_up):
    axes = {"origin": [96, 80], "x_towards": ([96, 80] + 50 * turn(30)[:, 0]).tolist(), "y_up": y_up}
    field = correlate(moved_by(STRETCH, (0, 0)), {"axes": axes, "derive.quantities": ["direction"]})
    x, y = np.einsum("ij,jyx->iyx", turn(-30), np.array(field.coordinates()) - [[[96]], [[80]]])
    assert np.nanmax(abs(field["u"] - 0.02 * x)) < 0.03
    assert np.nanmax(abs(field["v"] + 0.01 * y * (-1 if y_up else 1))) < 0.03
    means = [np.nanmean(field[name]) for name in ("exx", "eyy", "exy")]
    assert means == pytest.approx([0.02, -0.01, 0], abs=1e-4)
    plain = correlate(moved_by(STRETCH, (0, 0)), {"axes.y_up": y_up, "derive.quantities": ["direction"]})
    assert np.nanmedian(plain["e1_angle"]) == pytest.approx(-30 if y_up else 30, abs=0.2)
    assert np.nanmedian(field["e1_angle"]) == pytest.approx(0, abs=0.2)
    np.testing.assert_array_equal(field["image_v"], -plain["v"] if y_up else plain["v"])


@pytest.mark.parametrize("measure", ["green", "almansi"])
def test_rigid_motion_is_removed(measure):
    settings = {
        "strain.measure": measure,
        "correlation.region": [36, 30, 121, 101],
        "axes.remove_rigid": True,
    }
    still = correlate(moved_by(STRETCH, (0, 0)), settings)
    turned = correlate(moved_by(turn(4) @ STRETCH, (3, -2)), settings)
    assert np.nanmax(abs(turned["image_u"])) > 6 and np.isfinite(turned["u"]).sum() > 100
    for name, limit in (("u", 0.03), ("v", 0.03), ("exy", 1e-4), ("exx", 1e-4)):
        assert abs(np.nanmean(turned[name] - still[name])) < limit
    assert np.nanmax(abs(turned["u"] - still["u"])) < 0.05 and abs(np.nanmean(turned["u"])) < 1e-4


def test_stereo_takes_out_rigid_motion_and_measures_lines_on_the_shape(tmp_path):
    rig = make_rig()
    pairs = Tube().pair(rig, 1), Tube(degrees=(1, -2, 3), shift=(1.5, -0.5, -2)).pair(rig, 1, seed=1)
    settings = {**ON_BACKEND, "stereo.calibration": str(save_rig(tmp_path / "rig.json", rig))}
    plain = gpuvision.correlate(*map(tuple, pairs), settings)
    row, (x, y) = np.isfinite(plain["z_mm"]).sum(1).argmax(), plain.coordinates()
    columns = np.flatnonzero(np.isfinite(plain["z_mm"][row]))[[2, -3]]
    ends = [[int(x[row, column]), int(y[row, column])] for column in columns]
    axes = {"remove_rigid": True, "y_up": True, "origin": ends[0]}
    field = gpuvision.correlate(
        *map(tuple, pairs), {**settings, "axes": axes, "probes": [{"name": "a", "line": ends}]}
    )
    assert np.nanmean(abs(plain["w_mm"])) > 1
    assert max(np.nanmean(abs(field[f"{name}_mm"])) for name in "uvw") < 0.01
    shape = np.stack([plain[f"{name}_mm"] for name in "xyz"], -1)
    ours = np.stack([field[f"{name}_mm"] for name in "xyz"], -1)
    np.testing.assert_allclose(ours, (shape - shape[row, columns[0]]) * [1, -1, -1], atol=1e-4)
    arc = np.linalg.norm(np.diff(shape[row, columns[0] : columns[1] + 1], axis=0), axis=1).sum()
    assert field.probes["a"].distance[-1] == pytest.approx(arc, rel=1e-4)


def test_a_recording_keeps_what_was_measured_whatever_the_axes(stack, results, tmp_path):
    settings = {
        **GRID,
        "axes": {"y_up": True, "origin": [96, 80]},
        "export.formats": ["csv", "hdf5"],
        **SCALE,
    }
    assert analyze([stack], tmp_path / "run", settings).returncode == 0
    np.testing.assert_array_equal(
        table(tmp_path / "run/results.h5", "field")["v"], table(results, "field")["v"]
    )
    export(tmp_path / "run/results.h5", tmp_path / "again", {})
    for folder in ("run", "again"):
        field = read_table(tmp_path / folder / "pull_000002.csv")
        np.testing.assert_allclose(field["y_mm"], (80 - field["y_px"]) / 20, atol=1e-6)
        np.testing.assert_allclose(field["v_mm"], -table(results, "field")["v"][1].ravel() / 20, rtol=1e-5)
    assert "y up" in (tmp_path / "again/analysis.json").read_text()


def test_derived_quantities_follow_their_definitions(stack, results, tmp_path):
    assert (
        analyze([stack], tmp_path / "run", {**GRID, **ALL_DERIVED, **SCALE, "source.times": 0.5}).returncode
        == 0
    )
    for out in (tmp_path / "run", export(results, tmp_path / "out", {**ALL_DERIVED, **SCALE})):
        first, field = (read_table(out / f"pull_00000{n}.csv") for n in (1, 2))
        np.testing.assert_allclose(
            field["u_magnitude_mm"], np.hypot(field["u_px"], field["v_px"]) / 20, rtol=1e-5
        )
        principal = np.array([field["e1"], field["e2"], -field["e1"] - field["e2"]])
        np.testing.assert_allclose(field["von_mises"], np.sqrt(2 / 3 * (principal**2).sum(0)), rtol=1e-5)
        np.testing.assert_allclose(field["exx_rate_1s"], (field["exx"] - first["exx"]) / 0.5, rtol=1e-4)
        np.testing.assert_allclose(field["du_mm"], field["u_mm"] - first["u_mm"], atol=1e-6)
        assert np.nanmean(field["exx_rate_1s"]) == pytest.approx(0.02, abs=2e-4)
        assert np.isnan(first["exx_rate_1s"]).all()
    out = export(results, tmp_path / "since", {**ALL_DERIVED, "derive.since": 1})
    assert np.nanmedian(read_table(out / "pull_000003.csv")["dexx"]) == pytest.approx(0.02, abs=2e-4)


def test_fields_are_sampled_at_a_meshs_nodes(results, tmp_path):
    (tmp_path / "mesh.csv").write_text("Node;X (mm);Y (mm);Z (mm)\n17;1,25;0,5;0\n=A1;-2,1;1;0\n19;40;0;0\n")
    settings = {"export.positions": str(tmp_path / "mesh.csv"), "axes": {"origin": [96, 80], "y_up": True}}
    rows = rows_of(export(results, tmp_path / "out", {**settings, **SCALE}) / "samples/pull_000002.csv")
    assert [(row["position"], row["measured"]) for row in rows] == [("17", "1"), ("'=A1", "1"), ("19", "0")]
    for row, pixel in zip(rows, ([121, 70], [54, 60]), strict=False):
        assert [float(row["x_px"]), float(row["y_px"])] == pytest.approx(pixel)
        assert float(row["v_mm"]) == pytest.approx(-interpolator(results, "v", 1)(pixel)[0] / 20, rel=1e-5)
    assert rows[2]["exx"] == "nan"
    assert "needs a scale" in export(results, tmp_path / "no", settings, 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n50,60\n70,80\n", "say which"),
        ("x [m],y [m]\n0.001,0.002\n0.002,0.002\n", "say which"),
        ("1,50,60\n2,70,80\n", "no column is headed x_mm"),
        ("x_mm,y_px\n1,60\n2,80\n", "different units"),
        ("x_mm,y_mm\n1,2\n2,\n3,4\n", "line 3"),
    ],
)
def test_positions_in_doubt_are_refused(results, tmp_path, text, cause):
    (tmp_path / "mesh.csv").write_text(text)
    assert cause in export(
        results, tmp_path / "no", {"export.positions": str(tmp_path / "mesh.csv"), **SCALE}, 2
    )
    assert not (tmp_path / "no").exists()


def test_vtk_has_displacement_as_a_vector(results, tmp_path):
    reader = pytest.importorskip("vtkmodules.vtkIOXML").vtkXMLStructuredGridReader()
    reader.SetFileName(
        str(export(results, tmp_path, {"export.formats": ["vtk"], **SCALE}) / "vtk/pull_000003.vts")
    )
    reader.Update()
    field = table(results, "field")
    expected = (
        np.nan_to_num(np.c_[field["u"][2].ravel(), field["v"][2].ravel(), 0 * field["u"][2].ravel()]) / 20
    )
    np.testing.assert_allclose(
        memoryview(reader.GetOutput().GetPointData().GetVectors()), expected, rtol=1e-6
    )


def test_the_report_charts_the_probes(results, tmp_path):
    probes = [*PROBES[:2], {"name": "<b>patch", "area": CORNERS}]
    done = run_program(
        "gpuvisiond", "report", results, "--out", tmp_path / "r.html", *set_options({"probes": probes})
    )
    assert done.returncode == 0, done.stderr
    section = (tmp_path / "r.html").read_text().split("<h2>Probes</h2>")[1].split("<h2>")[0]
    spot = (
        section.split("<td>spot</td><td>point</td>")[1].split("</tr>")[0].replace("<td>", "").split("</td>")
    )
    assert [float(cell) for cell in spot[:2]] == pytest.approx([1, 3], abs=0.05)
    assert "εxx (%)" in section and "Along “cut”" in section and "<b>" not in section


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"probes": [{"name": "a"}]}, "one of point, line and area"),
        ({"probes": [{"name": "a", "line": [[1, 2], [1, 2]]}]}, "two different points"),
        ({"probes": PROBES[:1] * 2}, "twice"),
        ({"probes": PROBES, "correlation.description": "eulerian"}, "follows the material"),
        ({"axes.x_towards": [1, 2]}, "axes.origin"),
        ({"export.formats": ["png"], "export.quantity": "von_mises"}, "derive.quantities"),
    ],
)
def test_wrong_settings_name_their_cause(stack, tmp_path, settings, cause):
    done = analyze([stack], tmp_path, settings)
    assert done.returncode == 2 and cause in done.stderr
