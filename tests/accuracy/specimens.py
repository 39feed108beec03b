"""Scores `gpuvisiond analyze`, with default settings, on rendered specimens whose motion is known exactly."""

import functools
import importlib.util
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from challenge import PROGRAM, read_table
from harness import BACKEND, DATA
from PIL import Image

CASES = DATA.parent / "cases"
SEED = 7  # thresholds were chosen on others
NEAR = 16  # pixels from a crack or an edge


@functools.cache
def renderer():
    """The module that renders the hard specimens."""
    spec = importlib.util.spec_from_file_location("hard_specimens", CASES / "hard_specimens.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@dataclass
class Run:
    fields: list  # a table for each frame after the first
    series: dict  # the gauges' columns, from the reference on
    log: str


def analyze_folder(folder, gauges=(), settings=(), field=True):
    """Gauges are pairs of ends, and are named g0, g1 and so on."""
    ends = [{"name": f"g{i}", "from": list(a), "to": list(b)} for i, (a, b) in enumerate(gauges)]
    stages = ["correlation", "strain"] * field + ["gauges"] * bool(ends)
    settings = [
        f"backend={BACKEND}",
        f"gauges={json.dumps(ends)}",
        f"pipeline={json.dumps(stages)}",
        *settings,
    ]
    with tempfile.TemporaryDirectory() as out:
        command = [PROGRAM, "analyze", folder, "--out", out, *(f"--set={setting}" for setting in settings)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
        series = read_table(Path(out) / "series/time_series.csv") if ends else {}
        return Run([read_table(path) for path in sorted(Path(out).glob("*.csv"))], series, result.stderr)


def analyze_frames(frames, *arguments, **options):
    with tempfile.TemporaryDirectory() as folder:
        for index, frame in enumerate(frames):
            Image.fromarray(frame).save(f"{folder}/f{index:04}.tif")
        return analyze_folder(folder, *arguments, **options)


def is_wrong(error, claim):
    """Reported, off by over 0.1 px, and off by over four times the claim (or the claim is NaN)."""
    return (error > 0.1) & ~(error <= 4 * claim)


def near_a_break(truth, frame, x, y):
    """Points of a rigid specimen that have an edge, or a jump in its motion, within NEAR."""
    own = np.array(truth(frame, x, y))
    near = np.zeros(x.shape, bool)
    for turn in np.exp(2j * np.pi * np.arange(32) / 32):
        near |= ~(abs(np.array(truth(frame, x + NEAR * turn.real, y + NEAR * turn.imag)) - own).max(0) < 1e-9)
    return near & np.isfinite(own[0])


def score_field(table, truth, frame, side):
    x, y = table["x_px"], table["y_px"]
    u, v = truth(frame, x, y)
    errors = np.array([table["u_px"] - u, table["v_px"] - v])
    error, claim = abs(errors).max(0), table["uncertainty_px"]
    in_view = (np.minimum(x + u, y + v) > 22) & (np.maximum(x + u, y + v) < side - 23)
    wrong, near = is_wrong(error, claim), near_a_break(truth, frame, x, y) & in_view
    strain = np.fmax(abs(table["e1"]), abs(table["e2"]))[np.isfinite(u)]
    return {
        "wrong": wrong.sum(),
        "worst": error[wrong].max(initial=0),
        "measured": np.isfinite(error)[in_view].mean(),
        "overstated": np.nanmedian(claim[np.isfinite(u)]) / np.sqrt(np.nanmean(errors**2)),
        "near": (error[near] < 0.05).mean() if near.any() else 1,
        "strain": np.nanmax(strain, initial=0),
    }


def score_gauges(series, gauges, truth, frame):
    ends = np.array(gauges, float)
    moved = ends + np.moveaxis(truth(frame, ends[..., 0], ends[..., 1]), 0, -1)
    before, after = (np.linalg.norm(places[:, 1] - places[:, 0], axis=1) for places in (ends, moved))
    length, claim = (
        np.array([series[f"g{i}_{name}"][frame] for i in range(len(ends))])
        for name in ("length_px", "uncertainty")
    )
    return {
        "wrong_gauges": is_wrong(abs(length - after), claim * before).sum(),
        "gauges": np.isfinite(length).mean(),
    }


def gauges_on(truth):
    """Up to 64, whose ends fall at many distances from whatever crosses the frame."""
    pairs = [((x, y), (x + 140, y + 110)) for x in range(50, 220, 24) for y in range(50, 230, 24)]
    return [pair for pair in pairs if np.isfinite(truth(0, *np.array(pair, float).T)).all()]


def score_run(run, gauges, truth, side):
    """Each figure in its worst frame."""
    rows = [
        score_field(table, truth, frame, side) | score_gauges(run.series, gauges, truth, frame)
        for frame, table in enumerate(run.fields, 1)
    ]
    lowest = {"measured", "near", "gauges"}
    return {name: (np.min if name in lowest else np.max)([row[name] for row in rows]) for name in rows[0]}


def score(frames, truth):
    gauges = gauges_on(truth)
    run = analyze_frames(frames, gauges)
    return score_run(run, gauges, truth, len(frames[0])), run


def window_strain(truth, frame, x, y, window=5, step=10):
    """Green's eyy from a line through the true v of a strain window."""
    offsets = step * (np.arange(window) - window // 2)
    slope = sum(offset * truth(frame, x, y + offset)[1] for offset in offsets) / (offsets**2).sum()
    return slope + slope**2 / 2


def band_strain():
    """Between two pen dots, in each frame of a real video."""
    with tempfile.TemporaryDirectory() as folder:
        video = DATA / "after_test/video/band_crop.mp4"
        subprocess.run(["ffmpeg", "-loglevel", "error", "-i", video, f"{folder}/f%04d.png"], check=True)
        return analyze_folder(folder, [((77.4, 79.9), (93.4, 496.1))], field=False).series["g0_strain"]


def real_neck():
    """In the last frame: the part of the neck's points that are measured, and their highest eyy."""
    last = analyze_folder(DATA / "necking_series").fields[-1]
    neck = (last["x_px"] >= 80) & (last["x_px"] < 290) & (last["y_px"] >= 300) & (last["y_px"] < 420)
    return np.isfinite(last["u_px"][neck]).mean(), np.nanmax(last["eyy"][neck])


def real_crack_misses():
    """How far the opening, by two points of the field and by a gauge, is from what OpenCV's ECC finds."""
    ends = (145, 130), (145, 175)
    run = analyze_folder(DATA / "crack_series", [ends], ["correlation.step=5"])
    upper, lower = (
        np.array([table["v_px"][(table["x_px"] == x) & (table["y_px"] == y)][0] for table in run.fields])
        for x, y in ends
    )
    openings = np.array([abs(lower - upper), run.series["g0_length_px"][1:] - 45])
    return openings - [1.87, 5.49, 7.24, 9.23, 11.34, 12.95]
