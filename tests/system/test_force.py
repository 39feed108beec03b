"""--force removes what the run replaces and we wrote, and nothing else."""

import shutil

import pytest
from harness import analyze, run_program
from photos import QUICK, photo, run_on, save_photos
from PIL import Image

EVERYTHING = {"export.formats": ["csv", "hdf5", "vtk", "png"]}


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and not path.name.startswith(".")
    }


@pytest.fixture
def folder(tmp_path):
    return save_photos(tmp_path / "in", ["s_0.png", "s_1.png", "s_2.png"])


@pytest.fixture
def out(folder, tmp_path):
    run_on([folder], tmp_path / "out", EVERYTHING)
    return tmp_path / "out"


def export(out, *arguments):
    return run_program("gpuvisiond", "export", out / "results.h5", "--out", out, "--force", *arguments)


@pytest.mark.sanitize
def test_a_users_files_and_copies_stay_and_stale_results_go(folder, out):
    photo(0).save(out / "overlays" / "figure.png")
    (out / "vtk" / "mesh.vts").write_text("<VTKFile/>")
    shutil.copy(out / "overlays" / "s_2.png", out / "overlays" / "for the paper.png")
    shutil.copy(out / "s_2.csv", out / "best.csv")
    before = contents(out)
    run_on([folder], out, EVERYTHING, "--force", "--frames", "1:2")
    after = contents(out)
    assert before.keys() - after.keys() == {"s_2.csv", "vtk/s_2.vts", "overlays/s_2.png"}
    for name in ("overlays/figure.png", "vtk/mesh.vts", "overlays/for the paper.png", "best.csv"):
        assert after[name] == before[name]
    Image.open(out / "overlays" / "s_1.png").verify()


def test_an_export_beside_its_input_leaves_the_other_formats(out):
    before = contents(out)
    done = export(out)
    assert done.returncode == 0, done.stderr
    after = contents(out)
    assert after.keys() == before.keys()
    assert all(
        after[name] == before[name] for name in before if name.endswith((".h5", ".png", ".vts", ".pvd"))
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--format=csv,hdf5"], "is an input"),
        (["--format=csv,png", "--set=export.quantity=exxx"], "export.quantity"),
        (["--set=strain.window=9"], "give the original images"),
    ],
)
def test_a_refused_export_changes_nothing(out, arguments, cause):
    before = contents(out)
    done = export(out, *arguments)
    assert done.returncode == 2 and cause in done.stderr
    assert contents(out) == before


def test_pictures_that_are_being_analysed_are_not_replaced(out):
    before = contents(out)
    result = analyze([out / "overlays"], out, {**QUICK, **EVERYTHING}, "--force")
    assert result.returncode == 2 and "is an input" in result.stderr
    assert contents(out) == before


@pytest.mark.parametrize(
    "name",
    [
        "analysis.json",
        "series/time_series.csv",
        "fields.pvd",
        "results.h5",
        "vtk/s_1.vts",
        "overlays/s_1.png",
    ],
)
def test_a_users_file_with_one_of_our_names_is_never_replaced(folder, tmp_path, name):
    path = tmp_path / "out" / name
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    result = analyze([folder], tmp_path / "out", {**QUICK, **EVERYTHING}, "--force")
    assert result.returncode == 1 and f"{name} is in the way" in result.stderr
    assert path.read_text() == "mine"
