"""The live page of `gvctl view`."""
# ruff: noqa: F811

import contextlib
import json
import re
import signal
import threading
import time

import numpy as np
import pytest
from harness import DEADLINE, wait_for
from page import Keys, browser, open_page, selenium  # noqa: F401

SIZE = {"simulator.width": 320, "simulator.height": 240, "source.fps": 10}
STILL = {**SIZE, "simulator.strain": 0, "simulator.shift": [0, 0]}
GAUGE = {"name": "axial", "from": [80, 120], "to": [240, 120]}
LOST, SATURATED = (255, 79, 216), (255, 40, 40)


def wait_setting(daemon, group, key):
    return wait_for(lambda: daemon.ask("get")["settings"][group][key], f"{group}.{key}")


def test_a_test_is_set_up_with_the_mouse(start_daemon, open_page):
    daemon = start_daemon({**STILL, "source.autostart": False})
    page = open_page(daemon)
    page.wait_text("#banners", "Simulated specimen")
    page.click("#snap")
    page.wait_text("#caption", "320 × 240")
    page.click("#start")
    page.wait_text("#state", "Running")

    page.draw("region", (30, 30), (290, 210), drag=True)
    assert wait_setting(daemon, "correlation", "region") == pytest.approx([30, 30, 261, 181], abs=1)
    corners = [(35, 35), (285, 40), (280, 205), (40, 200)]
    page.draw("outline", *corners, corners[0])
    np.testing.assert_allclose(wait_setting(daemon, "correlation", "polygons"), [corners], atol=1)
    page.draw("hole", (160, 80), (180, 80), drag=True)
    rim = np.array(wait_setting(daemon, "correlation", "holes")[0])
    np.testing.assert_allclose(np.hypot(*(rim - (160, 80)).T), 20, atol=1.5)

    name = '<img src=x onerror="document.title=1">'
    page.draw("gauge", (80, 150), (240, 150))
    page.type("#answer", name, Keys.ENTER)
    page.wait_text("#gauges", "%")
    (gauge,) = daemon.ask("get")["settings"]["gauges"]
    assert gauge["name"] == name
    assert gauge["from"] + gauge["to"] == pytest.approx([80, 150, 240, 150], abs=1)
    page.wait_text("#gauges", name)
    assert not page.browser.find_elements("css selector", "aside img")

    page.draw("scale", (60, 180), (260, 180))
    page.type("#answer", "12,5", Keys.ENTER)
    page.wait_text("#question-error", "not a number")
    page.type("#answer", "50", Keys.ENTER)
    page.wait_text("#shapes", "mm/px")
    assert float(page.text("#shapes li:last-child b").split()[0]) == pytest.approx(0.25, rel=0.01)
    wait_for(lambda: page.probe(160, 80).get("not measured") == "masked")
    wait_for(lambda: page.probe(100, 120).get("u", "").endswith(" mm"), "millimetres under the cursor")

    page.click("[aria-label='Remove Hole 1']")
    wait_for(lambda: daemon.ask("get")["settings"]["correlation"]["holes"] == [])


def test_the_overlay_follows_the_specimen_and_shows_what_is_lost(start_daemon, open_page, tmp_path):
    noise = np.fft.fft2(np.random.default_rng(3).normal(size=(240, 320)))
    frequency = np.hypot(*np.meshgrid(np.fft.fftfreq(320), np.fft.fftfreq(240)))
    speckle = np.fft.ifft2(noise * np.exp(-((frequency / 0.15) ** 2))).real
    reference = np.clip(120 + 40 * speckle / speckle.std(), 0, 250).astype(np.uint8)
    moved = np.roll(reference, (6, 12), (0, 1))
    moved[40:100, 200:260] = 255
    for index, frame in enumerate((reference, moved, moved, moved)):
        np.save(tmp_path / f"{index}.npy", frame)
    daemon = start_daemon(
        {"source.type": "files", "source.path": str(tmp_path), "source.fps": 2, "source.autostart": False}
    )
    page = open_page(daemon)
    page.click("#start")
    wait_for(
        lambda: (
            page.text("#caption").startswith("320")
            and page.probe(100, 150).get("u", "").startswith(("11.99", "12.00"))
        )
    )
    assert float(page.probe(100, 150)["v"].split()[0]) == pytest.approx(6, abs=0.01)
    assert "not measured" in page.probe(230, 70)
    wait_for(lambda: page.count("#scene", LOST) > 200, "crosses on the lost points")
    wait_for(lambda: page.count("#scene", SATURATED) > 1000, "marks on the saturated pixels")
    page.wait_text("#saturated", f"{100 * 60 * 60 / 320 / 240:.2f} %")

    # Half way up the scale is the middle of viridis.
    page.choose("#quantity", "u")
    page.type("#range-low", "0")
    page.type("#range-high", "24")
    page.find("#opacity").send_keys(Keys.END)
    wait_for(lambda: page.count("#scene", (33, 145, 140)) > 20000)
    page.wait_text("#legend-title", "u (px)")

    page.draw("gauge", (92, 156), (212, 156))
    page.click("#confirm")
    (gauge,) = wait_for(lambda: daemon.ask("get")["settings"]["gauges"])
    assert gauge["from"] + gauge["to"] == pytest.approx([80, 150, 200, 150], abs=1)


def test_zoom_pan_and_the_sobel_view(start_daemon, open_page):
    page = open_page(start_daemon({**STILL, "pipeline": []}))
    page.wait_text("#caption", "320 × 240")
    fitted, anchor = page.text("#zoom"), page.place(100, 100)
    origin = selenium.common.actions.wheel_input.ScrollOrigin.from_viewport(*anchor)
    selenium.ActionChains(page.browser).scroll_from_origin(origin, 0, -500).perform()
    wait_for(lambda: int(page.text("#zoom")[:-1]) > 2 * int(fitted[:-1]))
    assert page.place(100, 100) == pytest.approx(anchor, abs=2)
    target = page.place(120, 110)
    page.mouse((100, 100), "pointer_down", (120, 110), "pointer_up")
    assert page.place(100, 100) == pytest.approx(target, abs=2)
    page.click("#fit")
    page.wait_text("#zoom", fitted)

    plain = page.pixels("#scene")
    page.click("[data-layer=sobel]")
    wait_for(lambda: abs(page.pixels("#scene") - plain).mean() > 15)
    wait_for(lambda: page.text("#focus")[0].isdigit())


def test_the_settings_form_changes_and_saves_settings(start_daemon, open_page, tmp_path):
    daemon = start_daemon({**STILL, "source.autostart": False})
    page = open_page(daemon)
    page.browser.execute_cdp_cmd(
        "Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    page.click("[data-tab=settings]")
    page.find(".setting")
    assert (
        len(page.browser.find_elements("css selector", ".setting"))
        == len(daemon.ask("describe")["settings"]) - 3
    )
    page.type("#search", "subset")
    page.type("[id='setting-correlation.subset']", "20", Keys.ENTER)
    page.wait_text("#form-error", "must be odd")
    page.type("[id='setting-correlation.subset']", "21")
    page.type("#search", "simulator shift")
    page.type("[id='setting-simulator.shift']", "1.5, -2")
    page.type("#search", "load.channels")
    page.click("[id='setting-load.channels'] button")
    page.type("[id='setting-load.channels'] [placeholder=name]", "force", Keys.TAB, "kN")
    page.click("#apply")
    page.wait_text("#toast", "in force")
    settings = daemon.ask("get")["settings"]
    assert settings["correlation"]["subset"] == 21
    assert settings["simulator"]["shift"] == [1.5, -2]
    assert settings["load"]["channels"] == [{"name": "force", "unit": "kN"}]

    page.click("#save")
    saved = tmp_path / "gpuvision.json"
    wait_for(lambda: saved.exists() and saved.stat().st_size)
    assert json.loads(saved.read_text()) == settings


@contextlib.contextmanager
def feeding_force(daemon):
    done = threading.Event()

    def feed():
        while not done.wait(0.05):
            daemon.ask("samples", samples=[{"values": {"force": 2 + np.sin(time.monotonic())}}])

    feeder = threading.Thread(target=feed)
    feeder.start()
    try:
        yield
    finally:
        done.set()
        feeder.join()


def test_a_test_is_run_charted_and_recorded(start_daemon, open_page, tmp_path):
    load = {"load.channels": [{"name": "force", "unit": "kN"}], "specimen.area": 10}
    daemon = start_daemon({**SIZE, **load, "gauges": [GAUGE], "record.directory": str(tmp_path)})
    events = daemon.subscribe("event")
    page = open_page(daemon)
    with feeding_force(daemon):
        for chart in ("#time-chart", "#stress-chart"):
            wait_for(lambda chart=chart: page.count(chart, (255, 159, 67)) > 100, chart)
        stress = wait_for(
            lambda: re.match(r"[\d.]+(?= MPa)", page.text("#channels li:last-child b")), "a stress"
        )
        assert 100 <= float(stress[0]) <= 300
    for button in ("reference", "tare"):
        page.click(f"#{button}")
        events.until(lambda event, button=button: event["type"] == button)
    page.find("#memory").send_keys("driver")
    daemon.wait_status(lambda status: status["memory"]["mode"] == "driver")

    page.click("#record")
    page.type("#answer", "first pull", Keys.ENTER)
    page.wait_text("#record", "Stop recording")
    daemon.wait_status(lambda status: status["record"]["written"] > 0)
    page.click("#record")
    page.wait_text("#toast", "first pull.h5")
    assert (tmp_path / "first pull.h5").stat().st_size > 320 * 240

    page.click("#check")
    wait_for(lambda: "speckle" in page.text("#findings[open]").lower())
    _, _, subset, _, _, step = page.text("#adopt").split()
    page.click("#adopt")
    wait_for(lambda: wait_setting(daemon, "correlation", "step") == int(step))
    assert subset == wait_setting(daemon, "correlation", "subset") == "auto"
    page.click("#stop")
    daemon.wait_state("stopped")


def test_banners_tell_when_the_daemon_or_the_camera_is_gone(
    start_daemon, camera, start_camera_daemon, open_page
):
    daemon = start_daemon(STILL)
    page = open_page(daemon)
    page.wait_text("#state", "Running")
    daemon.process.send_signal(signal.SIGTERM)
    assert daemon.process.wait(DEADLINE) == 0
    page.wait_text("#banners", "The daemon is gone")
    assert not page.find("#stop").is_enabled()

    camera.power_on(width=200, height=120)
    start_camera_daemon({"control.endpoint": daemon.control, "camera.timeout": 1})
    page.wait_text("#caption", "200 × 120")
    wait_for(lambda: page.text("#banners") == "", "no banner")
    camera.power_off()
    page.wait_text("#banners", "The camera is gone")
