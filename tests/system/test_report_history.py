"""What the report tells of a test that did not run straight through."""

import re
import time

import pytest
from recordings import MEASURING, record, run_frames
from test_report import report
from test_resume import CYCLE, rig  # noqa: F401


def page_of(path):
    report(path, path.with_suffix(".html"))
    return path.with_suffix(".html").read_text()


def cycles_in(page):
    return re.search(r"<tr><td>axial</td>(?:<td>.*?</td>){3}<td>(.*?)</td>", page)[1]


def test_cycles_are_those_of_the_whole_test(rig, tmp_path):  # noqa: F811
    rig.daemon.ask("record", name="cycled")
    rig.show(0, *CYCLE, *CYCLE)
    rig.daemon.ask("reference")
    rig.show(0, *CYCLE)
    rig.daemon.ask("record", stop=True)
    page = page_of(tmp_path / "cycled.h5")
    assert cycles_in(page) == "3; 1 since the last reference"
    assert "about" not in re.search('class="sub".*', page)[0]


def test_a_restart_is_told_at_the_top_and_marks_the_counts(rig, tmp_path):  # noqa: F811
    rig.daemon.ask("record", name="long")
    rig.show(0, *CYCLE, *CYCLE)
    rig.daemon.wait_status(lambda status: status["record"]["written"] == 9)
    rig.settle()
    rig.crash()
    rig.show(*CYCLE)
    rig.daemon.ask("record", stop=True)
    page = page_of(tmp_path / "long.h5")
    assert cycles_in(page) == "at least 3 (the readings have a gap)"
    assert re.search(r"13 frames in [\d.]+ s, about \d+ missing", page)
    assert 'class="warning"' in page[: page.index("<h2>")] and "the daemon was down" in page


def test_stress_is_by_the_cross_section_of_its_time(rig, tmp_path):  # noqa: F811
    def pull():
        rig.daemon.ask("samples", samples=[{"time_ns": str(time.time_ns()), "values": {"force": 100}}])

    rig.daemon.set(
        {"load": {"channels": [{"name": "force", "unit": "N"}], "max_gap": 60}, "specimen.area": 2}
    )
    channels = rig.daemon.subscribe("channels")
    rig.daemon.ask("record", name="area")
    for area in (2, 10):
        rig.daemon.set({"specimen.area": area})
        pull()
        rig.show(0.001 * area)
        pull()
        assert channels.receive().arrays["stress"] == 100 / area
    rig.daemon.ask("record", stop=True)
    page = page_of(tmp_path / "area.h5")
    assert "Greatest stress<b>50 MPa" in page and "specimen.area" in page[: page.index("<h2>")]


def test_the_exposure_is_the_one_in_force(camera, start_camera_daemon, tmp_path):
    camera.power_on(habits="stepped-exposure")
    settings = {"camera.exposure_us": 1234, "record.directory": str(tmp_path), "source.autostart": False}
    daemon = start_camera_daemon({**MEASURING, **settings})
    in_force = daemon.wait_status(lambda status: status["source"]["connected"])["source"]["exposure_us"]
    assert in_force != pytest.approx(1234)
    record(daemon, "steady", 2)
    assert f"<td>{in_force:g} µs</td>" in page_of(tmp_path / "steady.h5")
    daemon.ask("record", name="changed")
    run_frames(daemon, 2)
    daemon.set({"camera.exposure_us": 5000})
    daemon.ask("record", stop=True)
    assert "at the start; changed during the test" in page_of(tmp_path / "changed.h5")
