"""The time of image files is the test's own, or none."""

import csv
from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from harness import run_program
from photos import GAUGE, photo, refusal_of, run_on, save_photos, series_in, taken_at
from recordings import record, run_frames

NAMES = ["img_0.png", "img_1.png", "img_2.png"]
JPEGS = ["a0.jpg", "a1.jpg", "a2.jpg"]


@pytest.fixture
def folder(tmp_path):
    return save_photos(tmp_path / "in", NAMES)


def times_of(folder, settings=None, *arguments):
    return run_on([folder], folder.parent / "out", settings, "--force", *arguments)[0]["time_s"].tolist()


def table_setting(folder, text):
    (folder / "list.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return {"source.times": str(folder / "list.csv")}


def page_of(results):
    done = run_program("gpuvisiond", "report", results, "--out", results.with_suffix(".html"), "--force")
    assert done.returncode == 0, done.stderr
    return results.with_suffix(".html").read_text()


def steps_in(out):
    return [float(step.get("timestep")) for step in ElementTree.parse(out / "fields.pvd").iter("DataSet")]


def test_without_a_source_of_time_none_is_invented(folder, tmp_path):
    assert np.isnan(times_of(folder, {"export.formats": ["csv", "hdf5", "vtk"]})).all()
    assert steps_in(tmp_path / "out") == [1, 2]
    page = page_of(tmp_path / "out" / "results.h5")
    assert " Hz" not in page and "against Frame" in page and "3 frames, 0 missing" in page
    assert "Time (s)" not in page


@pytest.mark.sanitize
def test_times_and_names_reach_every_output_and_survive_exports(folder, tmp_path):
    everything = {"export.formats": ["csv", "hdf5", "vtk"], "source.times": 2.5}
    assert times_of(folder, everything) == [0, 2.5, 5]
    results = tmp_path / "out" / "results.h5"
    page = page_of(results)
    assert "0.4 Hz" in page and "3 frames in 5 s" in page and "against Time (s)" in page
    for out in (tmp_path / "once", tmp_path / "twice"):
        assert (
            run_program("gpuvisiond", "export", results, "--out", out, "--format=csv,hdf5,vtk").returncode
            == 0
        )
        assert series_in(out)[["frame", "time_s"]].tolist() == [("img_0", 0), ("img_1", 2.5), ("img_2", 5)]
        assert sorted(path.name for path in out.glob("*.csv")) == ["img_1.csv", "img_2.csv"]
        assert steps_in(out) == [2.5, 5]
        results = out / "results.h5"


def test_the_order_of_the_sources_of_time(tmp_path):
    exif = [taken_at(f"2026:01:01 12:00:{second}") for second in (10, 20, 40)]
    folder = save_photos(tmp_path / "in", JPEGS, exif)
    assert times_of(folder, {"source.fps": 4, "source.times": 3}) == [0, 3, 6]
    assert times_of(folder, {"source.fps": 4}) == [0, 10, 30]
    save_photos(folder, JPEGS)
    assert times_of(folder, {"source.fps": 4}) == [0, 0.25, 0.5]
    assert np.isnan(times_of(folder, {"source.fps": 0})).all()


def test_a_slice_and_a_later_reference_keep_the_time_since_the_reference(folder):
    assert times_of(folder, {"source.times": 2}, "--frames", "2:3") == [0, 4]
    assert times_of(folder, {"source.times": 2, "source.reference": "img_1.png"}) == [0, -2, 2]


@pytest.mark.sanitize
@pytest.mark.parametrize("ending", ["jpg", "png", "tif"])
def test_exif_has_fractions_and_zones(tmp_path, ending):
    stamps = [("01:59:59", "29", "+01:00"), ("01:59:59", "790", "+01:00"), ("03:00:01", "04", "+02:00")]
    exif = [taken_at(f"2026:03:29 {time}", *rest) for time, *rest in stamps]
    folder = save_photos(tmp_path / "in", [f"a{n}.{ending}" for n in range(3)], exif)
    assert times_of(folder) == [0, 0.5, 1.75]


def test_a_reference_may_be_a_copy_of_the_first_photo(tmp_path):
    exif = [taken_at(f"2026:01:01 12:00:{second}") for second in (10, 10, 40)]
    assert times_of(save_photos(tmp_path / "in", ["ref.jpg", "a0.jpg", "a1.jpg"], exif)) == [0, 0, 30]


def test_the_pages_of_a_tiff_have_their_own_times(tmp_path):
    (tmp_path / "in").mkdir()
    with tifffile.TiffWriter(tmp_path / "in" / "pages.tif") as pages:
        for number in range(3):
            pages.write(np.asarray(photo(number)), datetime=f"2026:01:01 12:0{number}:00", metadata=None)
    assert times_of(tmp_path / "in") == [0, 60, 120]


@pytest.mark.parametrize(("seconds", "cause"), [((10, 10, 11), "the same"), ((10, 30, 20), "an earlier")])
def test_exif_that_cannot_time_the_frames_is_not_used(tmp_path, seconds, cause):
    folder = save_photos(tmp_path / "in", JPEGS, [taken_at(f"2026:01:01 12:00:{each}") for each in seconds])
    series, log = run_on([folder], tmp_path / "out")
    assert np.isnan(series["time_s"]).all() and cause in log


TABLES = {
    "no headings": "img_0.png,7\nimg_1.png,8.5\nimg_2.png,1207\n",
    "windows": "\ufeffFile;TimeStamp;Force [N]\r\nC:\\a b\\IMG_0.TIF;7,0;1\r\nC:\\a b\\IMG_1.TIF;8,5;2\r\n"
    "C:\\a b\\IMG_2.TIF;1.207,0;3\r\n;;\r\n",
    "two cameras": "Count,Filename_0_1,Filename_0_0,Time_0_1,Time_0_0\n0,cal_1.tif,cal_0.tif,1,1\n"
    "0,x.tif,img_0.tif,5,7\n1,y.tif,img_1.tif,15,8.5\n2,z.tif,img_2.tif,25,1207\n",
    "title and units": "Creep test, 3 May\n\nImage\tExposure time\tTime\n\tms\tms\n"
    "img_0\t9\t0\nimg_1\t9\t1500\nimg_2\t9\t1200000",
    "spaces": "# a note\nname   t_min\nimg_2.png  20\nimg_0.png  0\nimg_1.png  0.025\n",
    "quoted": 'Time,Name\n"7.00","a, b/img_0.png"\n"8.50","img_1.png"\n"1,207.00","img_2.png"\n',
    "midnight": "file,time\nimg_0.png,23:50:00\nimg_1.png,23:50:01.5\nimg_2.png,00:10:00\n",
    "dates": "file,when\nimg_0.png,2026-01-31T23:50:00Z\nimg_1.png,2026-01-31T23:50:01.5Z\n"
    "img_2.png,2026-02-01T01:10:00+01:00\n",
    "american": "file,Date,Time\nimg_0.png,1/31/2026,11:50:00 PM\nimg_1.png,1/31/2026,11:50:01.5 PM\n"
    "img_2.png,2/1/2026,12:10:00 AM\n",
    "since 1970": "file,timestamp\nimg_0.png,1767225600100\nimg_1.png,1767225601600\n"
    "img_2.png,1767226800100\n",
    "latin-1": "Bild;Prüfzeit [µs]\nimg_0.png;0\nimg_1.png;1500000\nimg_2.png;1200000000\n".encode("latin-1"),
}


@pytest.mark.sanitize
@pytest.mark.parametrize("text", TABLES.values(), ids=TABLES)
def test_tables_as_programs_write_them(folder, text):
    assert times_of(folder, table_setting(folder, text)) == [0, 1.5, 1200]


BAD_TABLES = {
    "file,time\nimg_0.png,0\nimg_2.png,2\n": "no time for the image img_1",
    "file,time\nimg_0.png,0\nimg_1.png,\nimg_2.png,2\n": "no time for the image img_1",
    "file,time\nimg_0.png,0\nimg_1.png,soon\nimg_2.png,2\n": 'line 3: "soon"',
    "file,force\nimg_0.png,0\nimg_1.png,1\nimg_2.png,2\n": "no column is headed as a time",
    "img_0.png,0,5\nimg_1.png,1,6\nimg_2.png,2,7\n": "no column is headed as a time",
    "file,time,PC time\nimg_0.png,0,0\nimg_1.png,1,10\nimg_2.png,2,20\n": "different times",
    "file;time\nimg_0.png;1,000\nimg_1.png;1,500\nimg_2.png;2,000\n": "line 2: the comma of 1,000",
    "file,time\nimg_0.png,0\nimg_1.png,1\nimg_2.png,2\nimg_1.png,3\n": "line 5: img_1.png is listed twice",
    "file,time\nimg_0.png,0\nimg_1.png,5\nimg_2.png,2\n": "img_2 was taken before img_1",
    "file,time\nimg_0.png,81234567890\nimg_1.png,81234567891\nimg_2.png,81234567892\n": "has no unit",
    "img_0.png,1/2/26 1:00:00\nimg_1.png,2/2/26 1:00:00\nimg_2.png,3/2/26 1:00:00\n": "day and the month",
    "file,time\nimg_0.png,46033.5\nimg_1.png,46033.5001\nimg_2.png,46033.6\n": "a spreadsheet's date",
    'file,time\n"img_0.png,0\n': "line 2: a quote",
    "file,time\n".encode("utf-16"): "UTF-16",
    "": "no time for the image img_0",
}


@pytest.mark.sanitize
@pytest.mark.parametrize(("text", "cause"), BAD_TABLES.items(), ids=range(len(BAD_TABLES)))
def test_a_table_that_leaves_a_doubt_is_refused(folder, tmp_path, text, cause):
    message = refusal_of([folder], tmp_path / "out", table_setting(folder, text))
    assert "list.csv" in message and cause in message


@pytest.mark.parametrize(
    ("name", "delimiter", "names", "times", "first"),
    [("vicsnap.csv", ",", 2, 4, 7), ("vicsnap.csv", ",", 1, 3, 7), ("matchid_Image.csv", ";", 0, 1, 1)],
)
def test_the_lists_of_real_capture_programs(shared_data, tmp_path, name, delimiter, names, times, first):
    path = shared_data / "after_test" / "exports" / name
    rows = list(csv.reader(path.read_text().splitlines(), delimiter=delimiter))[first : first + 5]
    folder = save_photos(tmp_path / "in", [row[names].split("\\")[-1] for row in rows])
    expected = [float(row[times]) - float(rows[0][times]) for row in rows]
    assert times_of(folder, {"source.times": str(path)}) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("settings", "expected"), [({}, [np.nan] * 5), ({"source.times": 7}, [0, 7, 14, 21, 28])]
)
def test_a_recording_of_files_has_their_time_and_its_replay_too(
    start_recorder, folder, tmp_path, settings, expected
):
    files = {"source.type": "files", "source.path": str(folder), "source.loop": True, "gauges": [GAUGE]}
    path = record(start_recorder({**files, **settings}), "looped", 5)
    assert run_program("gpuvisiond", "export", path, "--out", tmp_path / "stored").returncode == 0
    np.testing.assert_array_equal(series_in(tmp_path / "stored")["time_s"], expected)
    np.testing.assert_array_equal(run_on([path], tmp_path / "again")[0]["time_s"], expected)


def test_a_recording_counts_from_a_reference_that_was_taken_before_it(start_recorder, tmp_path):
    daemon = start_recorder()
    gauges = daemon.subscribe("gauges")
    run_frames(daemon, 1)
    reference_ns = int(gauges.receive()["time_ns"])
    assert (
        run_program("gpuvisiond", "export", record(daemon, "late", 2), "--out", tmp_path / "out").returncode
        == 0
    )
    series = series_in(tmp_path / "out")
    assert series["time_s"] == pytest.approx((series["time_ns"] - reference_ns) / 1e9, abs=1e-9)
