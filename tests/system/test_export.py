"""Export from a run and from a recording, read back with other people's readers."""

import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import analyze, read_table, run_program
from PIL import Image
from recordings import (
    GAUGES,
    MEASURING,
    assert_same_results,
    record,
    save_stack,
    stretched,
    table,
)

SCALE = ["--set", 'scale={"from": [0, 0], "to": [100, 0], "distance": 5}']


def export(path, out, *arguments):
    done = run_program("gvctl", "export", path, "--out", out, *arguments)
    assert done.returncode == 0, done.stderr
    return out


@pytest.fixture
def stack(tmp_path):
    images = [stretched(0.005 * n, seed=n) for n in range(4)]
    images[3][60:100, 60:110] = 255
    return save_stack(tmp_path / "pull.npy", images)


@pytest.fixture
def recording(start_recorder, stack):
    return record(
        start_recorder({"source.type": "files", "source.path": stack, "source.times": 0.5}), "pull", 4
    )


def test_csv_and_hdf5_are_the_same_from_a_run_and_from_its_recording(stack, recording, tmp_path):
    assert analyze([stack], tmp_path / "run", MEASURING, *SCALE).returncode == 0
    out = export(recording, tmp_path / "out", "--format", "csv,hdf5", *SCALE)
    assert_same_results(recording, out / "results.h5")
    stored, ran = (read_table(folder / "pull_000002.csv") for folder in (out, tmp_path / "run"))
    assert stored.dtype.names == ran.dtype.names
    np.testing.assert_allclose(stored["u_px"], ran["u_px"], atol=0.002)
    np.testing.assert_allclose(stored["u_mm"], table(recording, "field")["u"][2].ravel() / 20, rtol=1e-5)
    np.testing.assert_allclose(stored["y_mm"], stored["y_px"] / 20, rtol=1e-6)
    assert "y downwards" in json.loads((out / "analysis.json").read_text())["conventions"]["axes"]
    for folder in (out, tmp_path / "run"):
        series = read_table(folder / "series" / "time_series.csv")
        np.testing.assert_allclose(series["axial_length_mm"], 6.6 * (1 + 0.005 * np.arange(4)), atol=0.001)
        assert series["axial_status"].tolist() == ["ok"] * 4


def test_names_stay_text_in_a_spreadsheet(stack, tmp_path):
    gauges = [{**GAUGES[0], "name": '=SUM(1,"2")'}]
    assert analyze([stack], tmp_path / "out", {**MEASURING, "gauges": gauges}).returncode == 0
    with (tmp_path / "out" / "series" / "time_series.csv").open() as file:
        rows = list(csv.reader(file))
    assert '\'=SUM(1,"2")_strain' in rows[0]
    assert {len(row) for row in rows} == {len(rows[0])}


def test_vtk_reads_the_series_and_failed_points_keep_their_place(recording, tmp_path):
    readers = pytest.importorskip("vtkmodules.vtkIOXML")
    steps = ElementTree.parse(export(recording, tmp_path / "out", "--format", "vtk") / "fields.pvd").findall(
        ".//DataSet"
    )
    field = table(recording, "field")
    assert [float(step.get("timestep")) for step in steps] == [0.5, 1, 1.5]
    reader = readers.vtkXMLStructuredGridReader()
    reader.SetFileName(str(tmp_path / "out" / steps[-1].get("file")))
    reader.Update()
    grid, u, failed = reader.GetOutput(), field["u"][3], field["status"][3].ravel() != 0
    assert grid.GetDimensions() == (u.shape[1], u.shape[0], 1)
    points = np.array([grid.GetPoint(index) for index in range(u.size)])
    assert np.isfinite(points).all() and (field["status"][3] != field["status"][2]).any()
    np.testing.assert_allclose((points[:, 0] - np.nan_to_num(u.ravel()) + 8) % 16, 8, atol=1e-4)
    assert [not grid.IsPointVisible(index) for index in range(u.size)] == failed.tolist()
    for name, column in (("u_px", "u"), ("exx", "exx"), ("status", "status")):
        np.testing.assert_array_equal(
            memoryview(grid.GetPointData().GetArray(name)), field[column][3].ravel()
        )


def test_overlays_show_the_value_in_the_colour_of_the_scale(stack, recording, tmp_path):
    settings = {"export.formats": ["png"], "export.quantity": "u", "export.range": [-0.5, 0.5]}
    assert analyze([stack], tmp_path / "run", {**MEASURING, **settings}).returncode == 0
    export(
        recording, tmp_path / "out", *(f"--set={key}={json.dumps(value)}" for key, value in settings.items())
    )
    for folder in ("run", "out"):
        assert len(list((tmp_path / folder / "overlays").iterdir())) == 3
        picture = np.asarray(Image.open(tmp_path / folder / "overlays" / "pull_000002.png")).astype(int)
        left, right = (picture[240:300, x : x + 20].mean(axis=(0, 1)) for x in (100, 470))
        assert left[2] > left[1] + 40 and right[1] > right[2] + 120, "violet on the left, yellow on the right"
        assert (picture[-25:-15, 16:60].max(axis=2) < 60).all(axis=1).any(), "a scale bar"
    wrong = run_program(
        "gpuvisiond",
        "export",
        recording,
        "--out",
        tmp_path / "no",
        "--format=png",
        "--set=export.quantity=exxx",
    )
    assert wrong.returncode == 2 and "exx" in wrong.stderr


@pytest.mark.parametrize(("limits", "pointed"), [([-50, 50], []), ([-50, 0], [40]), ([0, 50], [-48])])
def test_a_colour_bar_that_clips_ends_in_a_point(recording, tmp_path, limits, pointed):
    export(recording, tmp_path, "--format=png", "--set=export.quantity=u", f"--set=export.range={limits}")
    picture = np.asarray(Image.open(tmp_path / "overlays" / "pull_000002.png"))
    bar = picture[:, 592:610].min(axis=2) < 200
    assert [y for y in (40, -48) if 0 < bar[y].sum() < 9] == pointed and bar[100].all()


def test_export_neither_overwrites_unasked_nor_pretends_to_analyse(recording, tmp_path):
    out = export(recording, tmp_path / "out", "--format", "hdf5")
    assert "--force" in run_program("gpuvisiond", "export", recording, "--out", out).stderr
    export(recording, out, "--format", "hdf5", "--force")
    other = run_program(
        "gpuvisiond", "export", recording, "--out", tmp_path / "no", "--set", "strain.measure=hencky"
    )
    assert other.returncode == 2 and "strain.measure" in other.stderr
    precious = (tmp_path / "pull.h5").rename(tmp_path / "results.h5")
    before = precious.read_bytes()
    assert (
        run_program(
            "gpuvisiond", "export", precious, "--out", tmp_path, "--format=hdf5", "--force"
        ).returncode
        != 0
    )
    assert precious.read_bytes() == before
