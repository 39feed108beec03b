"""Live calibration, by its command and in the page, and the page's panes for two cameras."""

import contextlib
import json
import threading

import numpy as np
import pytest
from harness import ROOT, wait_for
from page import Page, browser, open_page, selenium  # noqa: F401
from stereo_scenes import Tube, make_rig, save_pairs, save_rig, target_pairs
from viewing import serve_review

RIG = make_rig((640, 480), 1400.0)
# Turned about x, the bottom edge goes away from the cameras; about y, the left edge.
POSES = {
    "the target facing camera 0": ((0, -4, 0), (0, 0, -10)),
    "its bottom edge tilted away": ((25, -8, 5), (-3, 2, 0)),
    "its top edge tilted away": ((-25, -8, -8), (3, 0, 6)),
    "its left edge turned away": ((3, 16, 90), (0, 2, 14)),
    "its right edge turned away": ((-4, -36, 20), (3, -2, -4)),
}
STREAM = {"source.type": "stream", "pipeline": []}


@pytest.fixture(scope="module")
def pairs():
    return list(target_pairs(RIG, POSES.values(), "dots", 10))


@contextlib.contextmanager
def filming(daemon, pair):
    """Pushes what lies in the list that it gives, again and again."""
    shown, done = [pair], threading.Event()

    def push():
        while not done.wait(0.03):
            daemon.push(*shown[0])

    daemon.push(*pair)
    thread = threading.Thread(target=push)
    thread.start()
    try:
        yield shown
    finally:
        done.set()
        thread.join()


def assert_is_the_rig(rig):
    assert rig["translation"] == pytest.approx(RIG["translation"], abs=0.3)
    np.testing.assert_allclose(rig["rotation"], RIG["rotation"], atol=1e-3)


@pytest.mark.sanitize
def test_still_poses_are_kept_once_and_missing_ones_named(start_daemon, pairs):
    daemon = start_daemon(STREAM)
    assert "no calibration has begun" in daemon.refusal("calibrate", action="look")
    assert "inner corners" in daemon.refusal("calibrate", action="begin", target="chessboard", pitch=1)
    missing = daemon.ask("calibrate", action="begin", target="dots", pitch=10)["missing"]
    assert set(POSES) < set(missing)

    def look_until(condition):
        return wait_for(lambda: seen if condition(seen := daemon.ask("calibrate", action="look")) else None)

    with filming(daemon, (pairs[0][0], pairs[0][1] * 0)) as shown:
        seen = [look_until(bool) for _ in range(3)][-1]
        assert len(seen["marks"][0]) > 50 and seen["marks"][1] == [] and seen["poses"] == 0
        for count, (name, pair) in enumerate(zip(POSES, pairs, strict=True), 1):
            shown[0] = pair
            assert not look_until(lambda seen: seen["kept"] or not seen["still"])["kept"]
            seen = look_until(lambda seen: seen["kept"])
            assert seen["poses"] == count and set(POSES) & (set(missing) - set(seen["missing"])) == {name}
            missing = seen["missing"]
            again = daemon.ask("calibrate", action="look")
            assert again["still"] and not again["kept"]
            if count == 2:
                assert "at least 3" in daemon.refusal("calibrate", action="fit")
    assert missing == ["5 more of any kind"]
    assert_is_the_rig(daemon.ask("calibrate", action="fit")["rig"])


def test_the_page_calibrates_and_puts_the_rig_in_use(start_daemon, open_page, pairs, tmp_path):  # noqa: F811
    daemon = start_daemon(STREAM)
    with filming(daemon, pairs[0]) as shown:
        page = open_page(daemon)
        page.browser.execute_cdp_cmd(
            "Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
        )
        page.click("#calibrate")
        page.type("#target-pitch", "10")
        page.click("#target-begin")
        page.wait_text("#target-missing", "left edge turned away")
        for count, pair in enumerate(pairs, 1):
            shown[0] = pair
            page.wait_text("#target-state", f"{count} pose")
        for camera in (1, 2):
            canvas = f"#target-views canvas:nth-child({camera})"
            wait_for(lambda canvas=canvas: page.count(canvas, (63, 207, 142)) > 400, "the marks")
        assert "edge" not in page.text("#target-missing")
        page.click("#target-solve")
        page.wait_text("#target-fit", "baseline 124.")
    page.click("#target-save")
    wait_for((tmp_path / "rig.json").exists)
    assert_is_the_rig(json.loads((tmp_path / "rig.json").read_text()))
    page.click("#target-use")
    assert_is_the_rig(wait_for(lambda: daemon.ask("get")["settings"]["stereo"]["rig"]))


def test_the_page_shows_both_cameras_and_turns_the_surface(start_daemon, open_page):  # noqa: F811
    settings = {
        "simulator.period": 4,
        "simulator.necking": 0,
        "correlation.step": 20,
        "source.autostart": False,
    }
    daemon = start_daemon(settings, arguments=["--config", ROOT / "config/examples/stereo.json"])
    page = open_page(daemon)
    page.find("#camera-1")
    daemon.ask("start", count=3)
    daemon.wait_state("stopped")
    page.click("#snap")
    page.choose("#quantity", "z_mm")
    page.wait_text("#legend-title", "z (mm)")
    wait_for(lambda: page.pixels("#camera-1").std() > 40, "camera 1's speckle")

    def outline():
        """The width and the height of the surface, beside the axes and above the caption."""
        coloured = np.ptp(page.pixels("#surface")[:-16, 64:], axis=2) > 20
        return coloured.any(0).sum(), coloured.any(1).sum()

    wait_for(lambda: min(outline()) > 60, "the surface")
    before = outline()
    drag = selenium.ActionChains(page.browser, duration=0).click_and_hold(page.find("#surface"))
    drag.move_by_offset(-107, -45).release().perform()
    wait_for(lambda: 0 < outline()[0] < before[0] / 3, "the surface, seen along its axis")


def test_a_review_of_pairs_shows_their_surface(browser, tmp_path):  # noqa: F811
    rig = make_rig((240, 192))
    save_pairs(tmp_path / "pairs", [Tube().pair(rig), Tube(hoop=0.01).pair(rig)])
    settings = {"stereo.calibration": str(save_rig(tmp_path / "rig.json", rig))}
    with serve_review(tmp_path, "pairs", settings=settings) as view:
        browser.get(view.url)
        page = Page(browser)
        page.choose("#quantity", "z_mm")
        wait_for(lambda: (np.ptp(page.pixels("#surface"), axis=2) > 40).sum() > 3000, "the surface")
        assert not page.find("#camera-1").is_displayed()
        browser.get("about:blank")
