"""`gpuvisiond analyze`, from files to tables."""

import contextlib
import json
import os
import pty
import resource
import subprocess

import numpy as np
import pytest
from harness import BACKEND, BUILD, analyze, read_table, run_program
from scenes import save_images, speckle

OPEN_HOLE = {"correlation.subset": 33, "correlation.step": 2}


@pytest.fixture
def series(tmp_path):
    return save_images(tmp_path / "in", {f"img{n}.png": speckle((0.3 * n, -0.1 * n)) for n in (0, 2, 10)})


def shift_in(path):
    table = read_table(path)
    return np.nanmedian(table["u_px"]), np.nanmedian(table["v_px"])


def tables_in(folder):
    return sorted(path.name for path in folder.glob("*.csv"))


def test_open_hole_agrees_with_opencorr(shared_data, tmp_path):
    published = np.genfromtxt(
        shared_data / "open_hole_pair" / "opencorr_result.csv", delimiter=",", names=True
    )
    published = published[published["ZNCC"] > 0.98]
    found = {}
    for backend in {"cpu", BACKEND}:
        result = analyze(
            [shared_data / "open_hole_pair"], tmp_path / backend, {**OPEN_HOLE, "backend": backend}
        )
        assert result.returncode == 0, result.stderr
        table = np.loadtxt(tmp_path / backend / "oht_cfrp_4.csv", delimiter=",", skiprows=1, usecols=range(4))
        at = {(x, y): (u, v) for x, y, u, v in table.tolist()}
        ours = found[backend] = np.array(
            [at[place] for place in zip(published["x"], published["y"], strict=True)]
        )
        difference = np.hypot(ours[:, 0] - published["u"], ours[:, 1] - published["v"])
        measured, median = np.isfinite(difference).mean(), np.nanmedian(difference)
        print(f"{backend}: {measured:.2%} measured, median difference {median:.4f} px")
        assert measured >= 0.97
        assert median < 0.01
    assert np.nanmax(abs(found["cpu"] - found[BACKEND])) <= 0.001


@pytest.mark.sanitize
def test_tables_and_their_notes(series, tmp_path):
    out = tmp_path / "new" / "out"
    result = analyze(
        [series], out, {"correlation.step": 2, "correlation.holes": [[[80, 60], [110, 60], [95, 90]]]}
    )
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert tables_in(out) == ["img10.csv", "img2.csv"]
    assert shift_in(out / "img2.csv") == pytest.approx((0.6, -0.2), abs=0.01)
    table = read_table(out / "img10.csv")
    assert table.dtype.names[:9] == ("x_px", "y_px", "u_px", "v_px", "zncc", "status", "exx", "eyy", "exy")
    assert (np.diff(table["y_px"] * 1000 + table["x_px"]) > 0).all()
    assert {"ok", "masked"} <= set(table["status"])
    assert np.array_equal(np.isnan(table["u_px"]), table["status"] != "ok")
    assert np.nanmax(abs(table["u_px"] - 3)) < 0.05
    notes = json.loads((out / "analysis.json").read_text())
    assert notes["reference"] == "img0"
    assert (notes["strain_measure"], notes["settings"]["pipeline"]) == ("green", ["correlation", "strain"])


def test_sectors_matches_and_further_outputs(series, tmp_path):
    sectors = [
        {"rectangle": [20, 20, 150, 120], "split": [3, 2]},
        {"centre": [96, 80], "radii": [20, 60], "split": [1, 4]},
        {"outline": [[30, 30], [160, 40], [90, 130]]},
    ]
    settings = {
        "pipeline": ["correlation", "match"],
        "correlation.sectors": sectors,
        "correlation.outputs": ["warp", "iterations"],
    }
    out = tmp_path / "out"
    assert analyze([series], out, settings).returncode == 0
    points = read_table(out / "img10.csv")
    assert np.isnan(points["exx"]).all()
    assert {"ux", "vy", "iterations"} <= set(points.dtype.names)
    table = read_table(out / "sectors" / "img10.csv")
    assert list(table["status"]) == ["ok"] * 11
    assert table["x_after_px"] - table["x_px"] == pytest.approx(3, abs=0.01)
    assert table["outline_after_0_y_px"] - table["outline_before_0_y_px"] == pytest.approx(-1, abs=0.02)
    assert read_table(out / "transforms.csv")["shift_x_px"] == pytest.approx([0.6, 3], abs=0.3)
    assert read_table(out / "matches" / "img10.csv")["inlier"].sum() > 10


def test_an_unreadable_image_is_named_and_the_rest_are_analysed(series, tmp_path):
    (series / "img5.png").write_bytes((series / "img2.png").read_bytes()[:300])
    result = analyze([series], tmp_path / "out")
    assert result.returncode == 1
    assert "img5.png" in result.stderr
    assert tables_in(tmp_path / "out") == ["img10.csv", "img2.csv"]


def test_an_earlier_run_is_replaced_only_when_asked(series, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "load.csv").write_text("t,force\n")
    assert analyze([series], out).returncode == 0
    before = (out / "img2.csv").read_bytes()
    pair = [series / "img0.png", series / "img2.png"]
    refused = analyze(pair, out, {"correlation.step": 5})
    assert (refused.returncode, "--force" in refused.stderr) == (2, True)
    assert analyze(pair, out, {"correlation.region": [900, 0, 9, 9]}, "--force").returncode == 2
    assert (out / "img2.csv").read_bytes() == before
    assert analyze(pair, out, {"correlation.step": 5}, "--force").returncode == 0
    assert (out / "img2.csv").read_bytes() != before
    assert tables_in(out) == ["img2.csv", "load.csv"]


def test_no_file_of_the_users_is_overwritten(series, tmp_path):
    (series / "img2.csv").write_text("t,force\n")
    result = analyze([series], series, {}, "--force")
    assert (result.returncode, "img2.csv" in result.stderr) == (1, True)
    assert (series / "img2.csv").read_text() == "t,force\n"


def test_two_inputs_with_one_stem_both_get_a_table(series, tmp_path):
    other = save_images(tmp_path / "other", {"img2.tif": speckle((1, 1))})
    assert analyze([series, other], tmp_path / "out").returncode == 0
    shifts = sorted(round(shift_in(path)[0], 1) for path in (tmp_path / "out").glob("*.csv"))
    assert shifts == [0.6, 1, 3]


def test_a_full_disk_fails_the_run_and_leaves_no_partial_table(series, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    options = ["--set", "correlation.step=3", "--set", "backend=cpu"]
    result = run_program(
        "gpuvisiond", "analyze", series, "--out", tmp_path / "out", *options, preexec_fn=limit
    )
    assert (result.returncode, "img2.csv" in result.stderr) == (1, True)
    assert tables_in(tmp_path / "out") == []


def test_one_image_is_not_enough(series, tmp_path):
    result = analyze([series / "img0.png"], tmp_path / "out")
    assert (result.returncode, "only one image" in result.stderr) == (2, True)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("policy", "status", "written"),
    [("continue", 0, ["1", "2", "3"]), ("skip", 0, ["1", "3"]), ("stop", 1, ["1", "2"])],
)
def test_the_failure_policy(tmp_path, policy, status, written):
    images = {f"{n}.png": speckle((0.2 * n, 0)) for n in range(4)}
    images["2.png"][60:110, 70:120] = 0
    settings = {"correlation.on_failure": policy, "correlation.region": [30, 30, 130, 100]}
    result = analyze([save_images(tmp_path / "in", images)], tmp_path / "out", settings)
    assert result.returncode == status, result.stderr
    assert tables_in(tmp_path / "out") == [f"{stem}.csv" for stem in written]
    assert ("points failed" in result.stderr) == (policy != "continue")


def test_channels_see_a_pattern_that_luminance_hides(tmp_path):
    def coloured(shift):
        red = speckle(shift).astype(float)
        green = 128 - (red - 128) * 0.299 / 0.587
        noise = np.random.default_rng(int(shift[0])).normal(0, 2, (*red.shape, 3))
        return np.clip(np.stack([red, green, np.full_like(red, 128)], -1) + noise, 0, 255).astype(np.uint8)

    folder = save_images(tmp_path / "in", {"0.png": coloured((0, 0)), "1.png": coloured((1.5, 0.5))})
    for colour in ("luminance", "channels"):
        analyze([folder], tmp_path / colour, {"correlation.colour": colour})
    assert shift_in(tmp_path / "channels" / "1.csv") == pytest.approx((1.5, 0.5), abs=0.02)
    assert (read_table(tmp_path / "luminance" / "1.csv")["status"] == "ok").mean() < 0.1


def test_reference_updates_are_logged(tmp_path):
    def aged(n):
        old, new = (speckle((0.2 * n, 0), seed=seed) - 128.0 for seed in (1, 2))
        return np.clip(128 + old * np.cos(n / 10) + new * np.sin(n / 10), 0, 255).astype(np.uint8)

    folder = save_images(tmp_path / "in", {f"{n}.png": aged(n) for n in range(14)})
    gauge = {"name": "axial", "from": [40, 60], "to": [110, 60]}
    log = analyze(
        [folder], tmp_path / "out", {"pipeline": ["correlation", "gauges"], "gauges": [gauge]}
    ).stderr
    assert "0: taken as the reference" in log
    assert "now the working reference" in log
    assert "now its working reference" in log
    assert shift_in(tmp_path / "out" / "13.csv") == pytest.approx((2.6, 0), abs=0.3)


def test_a_terminal_gets_a_progress_bar(series, tmp_path):
    reader, writer = pty.openpty()
    command = [BUILD / "gpuvisiond", "analyze", series, "--out", tmp_path / "out", "--set", "backend=cpu"]
    shown = b""
    with subprocess.Popen(command, stderr=writer), open(reader, "rb", 0) as terminal:
        os.close(writer)
        with contextlib.suppress(OSError):
            while text := terminal.read(4096):
                shown += text
    assert b"/3 images" in shown
    assert "/3 images" not in analyze([series], tmp_path / "piped").stderr
