"""From a folder of images and a machine's CSV to a curve, a profile, a movie and a report, in the browser."""
# ruff: noqa: F811

import json
import os
from pathlib import Path

import numpy as np
import pytest
import tensile_rig as rig
from harness import read_table, wait_for
from page import Keys, Page, browser, open_page  # noqa: F401
from PIL import Image
from recordings import stretched
from test_figures import frames_of
from viewing import serve_review

AXIAL, PROBE = (255, 159, 67), (126, 224, 195)


def keep_screenshot(page, name):
    if folder := os.environ.get("GPUVISION_SCREENSHOTS"):
        page.browser.save_screenshot(str(Path(folder, f"{name}.png")))


def settle(page):
    """Until the results are those of the settings on the page."""
    wait_for(lambda: page.find("#save-report").is_enabled(), "the analysis")


def save(page, button, name):
    page.click(button)
    page.wait_text("#saved", name)


def test_a_tensile_test_is_finished_with_clicks(browser, tmp_path):
    folder = rig.save_test(tmp_path)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    browser.execute_cdp_cmd("Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    with serve_review(tmp_path, folder.name) as view:
        browser.get(view.url)
        page = Page(browser)
        page.click("#first")
        page.wait_text("#caption", "img_000")
        assert not page.find("#charts").is_displayed(), "empty charts fold away"

        page.draw("region", (74, 60), (186, 440), drag=True)
        page.draw("scale", (68, 250), (192, 250))
        page.type("#answer", "10", Keys.ENTER)
        page.draw("gauge", (130, 120), (130, 380))
        page.click("#confirm")
        page.draw("line", (105, 90), (105, 410))
        page.choose("#machine-file", tmp_path / "machine.csv")
        page.wait_text("#banners", "source.times")
        page.type("#interval", str(rig.INTERVAL), Keys.TAB)
        page.type("#area", str(rig.AREA), Keys.TAB)
        page.choose("#align", "start")
        page.choose("#quantity", "eyy")
        page.wait_text("#aligned", "load.offset=")
        assert float(page.text("#aligned").split("=")[1].split()[0]) == pytest.approx(rig.LATE, abs=0.05)
        settle(page)

        times = rig.INTERVAL * np.arange(rig.FRAMES)
        peak = rig.stress_at(times).argmax()
        page.click("#peak")
        page.wait_text("#moment", f"{peak} of 24 · {times[peak]:g} s")
        assert float(page.text("#channels li:last-child b").split()[0]) == pytest.approx(
            rig.stress_at(times[peak]), abs=0.3
        )
        assert float(page.text("#gauges b").split()[0]) == pytest.approx(
            100 * rig.strain_at(times[peak]), abs=0.02
        )
        page.wait_text("#probes", "100% measured")
        for chart, colour in (("#stress-chart", AXIAL), ("#profile-chart", PROBE), ("#probe-chart", PROBE)):
            wait_for(lambda chart=chart, colour=colour: page.count(chart, colour) > 100, chart)
        assert page.find("#scene").size["height"] > 2 * page.find("#stress-chart").size["height"]
        assert page.find("#charts").location["x"] >= page.find("#scene").size["width"], (
            "beside a tall specimen"
        )

        page.click("#time-chart")
        wait_for(lambda: 8 <= int(page.text("#moment").split()[0]) <= 13, "the frame under the click")
        page.click("#play")
        page.wait_text("#moment", "24 of 24")
        page.wait_text("#play", "Play")

        save(page, "#save-figure", "specimen 7.png")
        save(page, "#save-movie", "specimen 7.mp4")
        save(page, "#save-report", "specimen 7.html")
        page.click("#save-export")
        save(page, "#export-now", "specimen 7-export")
        page.click("#save-settings")
        page.click("[aria-label='Download specimen 7.html']")
        wait_for(lambda: (tmp_path / "gpuvision.json").exists() and (tmp_path / "specimen 7.html").exists())
        keep_screenshot(page, "review")
        assert browser.get_log("browser") == []
        browser.get("about:blank")

    out = tmp_path / "specimen 7-review"
    tensile = json.loads((out / "specimen 7.json").read_text())["tensile"]
    assert tensile["E_GPa"] == pytest.approx(rig.MODULUS / 1000, rel=0.02)
    assert tensile["Rm_MPa"] == pytest.approx(rig.stress_at(times).max(), abs=0.3)
    report = (tmp_path / "specimen 7.html").read_text()
    assert report == (out / "specimen 7.html").read_text() and "Along “line 1”" in report
    assert "on the deformed image" in report
    assert frames_of(out / "specimen 7.mp4").shape == (rig.FRAMES - 1, 720, 1280, 3)
    Image.open(out / "specimen 7.png").verify()
    profile = read_table(out / "specimen 7-export/series/profiles.csv")
    last = profile[profile["seq"] == rig.FRAMES - 1]
    assert last["y_px"][last["eyy"].argmax()] == pytest.approx(250, abs=10), "the neck"
    assert last["distance_mm"][-1] == pytest.approx(320 * 10 / 124, rel=0.03)
    assert json.loads((tmp_path / "gpuvision.json").read_text())["specimen"]["area"] == rig.AREA
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    assert list((tmp_path / "cache/gpuvision").iterdir()) == []


def test_live_shapes_are_dragged_and_probes_charted(start_daemon, open_page):
    gauge = {"name": "axial", "from": [80, 120], "to": [240, 120]}
    still = {"simulator.width": 320, "simulator.height": 240, "source.fps": 10, "simulator.strain": 0}
    daemon = start_daemon(
        {**still, "simulator.shift": [0, 0], "gauges": [gauge], "correlation.region": [20, 20, 281, 201]}
    )
    page = open_page(daemon)
    page.wait_text("#gauges", "%")
    page.wait_text("#caption", "320 × 240")
    wait_for(lambda: not page.find("#stress-chart").is_displayed(), "the chart without a force to fold")

    page.mouse((240, 120), "pointer_down", (220, 130), (200, 140), "pointer_up")
    wait_for(lambda: daemon.ask("get")["settings"]["gauges"][0]["to"] == pytest.approx([200, 140], abs=1))
    page.mouse((20, 220), "pointer_down", (30, 200), (40, 190), "pointer_up")
    wait_for(
        lambda: (
            daemon.ask("get")["settings"]["correlation"]["region"] == pytest.approx([40, 20, 261, 171], abs=1)
        )
    )

    page.draw("line", (90, 60), (230, 60))
    page.draw("point", (160, 90))
    page.choose("#quantity", "von_mises")
    page.wait_text("#legend-title", "εvM (%)")
    wait_for(lambda: page.text("#probes").count("εvM 0.") == 2 and "100% measured" in page.text("#probes"))
    for chart in ("#probe-chart", "#profile-chart"):
        wait_for(lambda chart=chart: page.count(chart, PROBE) > 30, chart)
    page.click("[data-tab=settings]")
    assert page.find("#usual [id='setting-camera.exposure_us']").is_displayed()
    keep_screenshot(page, "live")


def test_saturation_is_marked_only_in_the_region(start_daemon, open_page, tmp_path):
    image = stretched(0)
    image[:, :30] = 255
    np.save(tmp_path / "a.npy", image)
    daemon = start_daemon({"source.type": "files", "source.path": str(tmp_path), "source.loop": True})
    page = open_page(daemon)
    wait_for(lambda: page.count("#scene", (255, 40, 40)) > 1000, "marks")
    daemon.set({"correlation.region": [40, 10, 140, 140]})
    wait_for(lambda: page.count("#scene", (255, 40, 40)) == 0, "no marks")
