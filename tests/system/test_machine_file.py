"""A testing machine's export as the source of the force."""

import json

import numpy as np
import pytest
from harness import analyze, run_program, set_options
from photos import QUICK, refusal_of, run_on, save_photos, series_in
from recordings import record

NAMES = ["img_0.png", "img_1.png", "img_2.png"]
PLAIN = "Time (s),Load (N)\n0,0\n1,1000.5\n4,2500.5\n"
# The file, its force's column, and the peak with its time, all as the files' own notes give them.
EXPORTS = [
    ("instron_titleblock.csv", "force_N", 22840, 87.5),
    ("instron_thousands.csv", "force_N", -0.06045, 705.062),
    ("instron_cyclic.csv", "force_N", -52.97507, 59.98),
    ("zwick_french.TRA", "force_N", 2443.02, 33.0437),
    ("zwick_german.txt", "force_N", 86.5222, 382.95),
    ("mts793_german.dat", "force_kN", -942.04083, 270.02832),
    ("mts_testsuite.txt", "force_N", 0.09681036323, 88.97100067),
    ("shimadzu.csv", "force_N", 8341.125, 144.64),
    ("labview_comma.lvm", "force_N", 1.046658, 0.000234375),
    ("matchid_Image.csv", "force_N", 980.8871433, 177467.8452),
    ("davis_load.csv", "force_kN", 2.220392, 234.3487262),
]


@pytest.fixture
def folder(tmp_path):
    return save_photos(tmp_path / "in", NAMES)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Three frames, a second apart, with no force."""
    base = tmp_path_factory.mktemp("results")
    run_on([save_photos(base / "in", NAMES)], base, {"source.times": 1, "export.formats": ["csv", "hdf5"]})
    return base / "results.h5"


def load_file(tmp_path, text):
    (tmp_path / "load.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return {"load.file": str(tmp_path / "load.csv")}


def export(results, out, settings, *arguments):
    return run_program("gpuvisiond", "export", results, "--out", out, *set_options(settings), *arguments)


def exported(results, out, settings, *arguments):
    done = export(results, out, settings, *arguments)
    assert done.returncode == 0, done.stderr
    return series_in(out)


@pytest.mark.parametrize(("name", "column", "peak", "time"), EXPORTS)
def test_real_exports_give_their_peaks(results, shared_data, tmp_path, name, column, peak, time):
    settings = {"load.file": str(shared_data / "after_test/exports" / name), "load.offset": time}
    assert exported(results, tmp_path, settings)[column][0] == pytest.approx(peak, rel=1e-6)


def test_volts_are_no_force(results, shared_data, tmp_path):
    done = export(results, tmp_path, {"load.file": str(shared_data / "after_test/exports/vicsnap.csv")})
    assert done.returncode == 2 and "volts" in done.stderr and '14 "force"' in done.stderr


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        (PLAIN, {}),
        (PLAIN.replace("4,", "2,NaN\n4,"), {}),
        (
            "Probe;7\r\n\r\nKraft;Prüfzeit\r\nN;ms\r\n0;0\r\n1.000,5;1000\r\n2.500,5;4000\r\n".encode(
                "latin1"
            ),
            {},
        ),
        ('t,F/N\n0,0\n1,"1,000.5"\n2,\n4,"2,500.5"\nMax,"2,500.5"\n', {}),
        ("Time\tLoad\ns\tN\n0\t0\n1\t1000.5\nLoad\tTime\n9\t2\nTime\tLoad\ns\tN\n4\t2500.5\n", {}),
        ("Time,force_daN\n23:59:59,0\n00:00:00,100.05\n00:00:03,250.05\n", {}),
        (
            "0 7 0\n1 7 1000.5\n4 7 2500.5\n",
            {"load.columns": {"time": 1, "force": 3}, "load.units": {"force": "N"}},
        ),
        ("Time,Load (N),Load 2 (N)\n0,0,1\n1,1000.5,1\n4,2500.5,1\n", {"load.columns": {"force": "load"}}),
    ],
)
def test_one_test_in_many_forms(results, tmp_path, text, settings):
    series = exported(results, tmp_path / "out", {**load_file(tmp_path, text), **settings})
    assert series["force_N"].tolist() == pytest.approx([0, 1000.5, 1500.5])


@pytest.mark.parametrize(
    ("text", "settings", "words"),
    [
        (
            "Time,Load 1 (N),Load 2 (N)\n0,1,2\n1,1,2\n",
            {},
            'column 2 or 3. The columns are 1 "Time", 2 "Load 1',
        ),
        ("Time,Load\n0,1\n1,2\n", {}, "load.units"),
        ("Time,Load [V]\n0,1\n1,2\n", {"load.columns": {"force": 2}}, "no unit of force"),
        (PLAIN, {"load.units": {"force": "kN"}}, "another unit"),
        (PLAIN, {"load.columns": {"force": "Kraft"}}, 'no column "Kraft"'),
        (PLAIN, {"load.columns": {"forse": 2}}, "force"),
        (PLAIN, {"load.offset": 10}, "runs from 0 to 4 s"),
        (PLAIN + "2,5\n", {}, "line 5: the time goes back"),
        (PLAIN + "5,OVER\n6,1\n", {}, 'line 5: "OVER" is no number'),
        (PLAIN.replace("0,0", "#REF!,0"), {}, 'line 2: "#REF!" is no number'),
        (PLAIN + "5,1\n6,1\nERR,2\nERR,3\n", {}, 'line 7: "ERR" is no number'),
        (PLAIN + "5,1,234.5\n", {}, "line 5: 3 cells"),
        ("Load (N)\tTravel (mm)\n1\t2\n3\t4\n", {}, "no column is a time"),
    ],
)
def test_a_doubt_is_refused_with_its_cause(results, tmp_path, text, settings, words):
    done = export(results, tmp_path / "out", {**load_file(tmp_path, text), **settings})
    assert done.returncode == 2 and words in done.stderr, done.stderr


@pytest.mark.sanitize
def test_analyze_keeps_the_force_and_a_later_file_replaces_it(folder, tmp_path):
    settings = {"source.times": 2, "load.offset": 0.5, "specimen.area": 10, "export.formats": ["csv", "hdf5"]}
    series, log = run_on([folder], tmp_path / "out", {**load_file(tmp_path, PLAIN), **settings})
    np.testing.assert_allclose(series["force_N"], [500.25, 1750.5, np.nan])
    np.testing.assert_allclose(series["stress_MPa"], [50.025, 175.05, np.nan])
    assert "no value for 1 of 3 frames" in log

    (tmp_path / "load.csv").unlink()
    results = tmp_path / "out" / "results.h5"
    np.testing.assert_array_equal(exported(results, tmp_path / "kept", {})["force_N"], series["force_N"])
    later = load_file(tmp_path, "Time [s];Force [kN]\n0;0\n8;16\n")
    assert exported(results, tmp_path / "later", later)["stress_MPa"].tolist() == [0, 400, 800]
    done = run_program("gpuvisiond", "report", results, "--out", tmp_path / "a.html", *set_options(later))
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "a.json").read_text())["tensile"]["Rm_MPa"] == 800
    assert "reaches 16 kN, but no frame has more than 8 kN" in (tmp_path / "a.html").read_text()


@pytest.mark.sanitize
def test_an_export_stores_a_stress_that_came_late(results, tmp_path):
    settings = load_file(tmp_path, "Time,Stress (ksi)\n0,0\n2,2\n")
    first = exported(results, tmp_path / "a", settings, "--format=csv,hdf5")
    again = exported(tmp_path / "a" / "results.h5", tmp_path / "b", {})
    assert (
        first["stress_MPa"].tolist()
        == again["stress_MPa"].tolist()
        == pytest.approx([0, 6.894757, 13.789515])
    )


def test_a_field_without_gauges_gets_the_force_too(folder, tmp_path):
    settings = {"gauges": [], "source.times": 1, "export.formats": ["csv", "hdf5"]}
    load = load_file(tmp_path, PLAIN)
    assert run_on([folder], tmp_path / "a", settings | load)[0]["force_N"].tolist() == [0, 1000.5, 1500.5]
    assert analyze([folder], tmp_path / "b", QUICK | settings).returncode == 0
    late = exported(tmp_path / "b" / "results.h5", tmp_path / "c", load)
    assert late["force_N"][-2:].tolist() == [1000.5, 1500.5]


def test_a_live_recording_takes_the_file_beside_its_own_channels(start_recorder, tmp_path):
    daemon = start_recorder({"load.channels": [{"name": "heat", "unit": "K"}], "load.max_gap": 0.01})
    recording = record(daemon, "live", 4)
    load = load_file(tmp_path, "Time (s),Load (kN)\n0,0\n1000,2000\n")
    assert analyze([recording], tmp_path / "a", load).returncode == 0
    for series in (series_in(tmp_path / "a"), exported(recording, tmp_path / "b", load)):
        assert len(series) == 4 and np.isnan(series["heat_K"]).all()
        np.testing.assert_allclose(series["force_kN"], 2 * series["time_s"], atol=1e-8)


def test_listed_images_need_no_clock(folder, tmp_path):
    rows = "".join(f"C:\\lab\\IMG_{n}.tiff;{700 + n};{n / 10};{25 * n + 5}\n" for n in range(3))
    settings = {
        **load_file(tmp_path, "File;TimeStamp;Force [V]; Force [N]\n" + rows),
        "export.formats": ["csv", "hdf5"],
    }
    assert run_on([folder], tmp_path / "out", settings)[0]["force_N"].tolist() == [5, 30, 55]
    again = exported(
        tmp_path / "out" / "results.h5", tmp_path / "again", {"load.file": settings["load.file"]}
    )
    assert again["force_N"].tolist() == [5, 30, 55]


def test_images_without_times_and_a_missing_file_are_refused(folder, tmp_path):
    assert "load.file" in refusal_of([folder], tmp_path / "out", {"load.file": str(tmp_path / "none.csv")})
    done = analyze([folder], tmp_path / "out", {**QUICK, **load_file(tmp_path, PLAIN)})
    assert done.returncode == 2 and "source.times" in done.stderr
