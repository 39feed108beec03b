"""Measures accuracy on the public DIC Challenge images, through `gpuvisiond analyze`."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from harness import BACKEND, BUILD, DATA
from scipy.interpolate import RegularGridInterpolator

PROGRAM = BUILD / "gpuvisiond"


def analyze(images, **settings):
    """One table for each image after the first. `correlation_step=1` sets correlation.step."""
    options = [f"--set={key.replace('_', '.', 1)}={value}" for key, value in settings.items()]
    with tempfile.TemporaryDirectory() as out:
        command = [PROGRAM, "analyze", *images, "--out", out, f"--set=backend={BACKEND}", *options]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
        return [read_table(Path(out) / f"{image.stem}.csv") for image in images[1:]]


def read_table(path):
    """The columns by name; those of words are NaN."""
    table = np.genfromtxt(path, delimiter=",", names=True, ndmin=1)
    return {name: table[name] for name in table.dtype.names}


def reference_first(folder, pattern="*.tif"):
    return sorted((DATA / folder).glob(pattern), key=lambda path: ("Reference" not in path.name, path.name))


def shift_series(name, **settings):
    """For each frame and axis: the true shift, the mean error, its scatter, and the scatter claimed."""
    images = reference_first(name)
    rows = []
    for frame, (image, table) in enumerate(zip(images[1:], analyze(images, **settings), strict=True), 1):
        named = re.search(r"X([\d.]+) Y([\d.]+)", image.name)
        truth = [float(shift) for shift in named.groups()] if named else [0.05 * frame, -0.05 * frame]
        for measured, shift in zip((table["u_px"], table["v_px"]), truth, strict=True):
            assert np.isfinite(measured).all()
            claimed = np.sqrt(np.mean(table["uncertainty_px"] ** 2))
            rows.append((abs(shift), measured.mean() - shift, measured.std(), claimed))
    return np.rec.fromrecords(rows, names="shift,bias,scatter,claimed")


def rigid_fit(table):
    """Degrees anticlockwise on screen, and each measured point's distance from that rigid motion."""
    before = table["x_px"] + 1j * table["y_px"]
    after = before + table["u_px"] + 1j * table["v_px"]
    ok = np.isfinite(after)
    turn = np.vdot(before[ok] - before[ok].mean(), after[ok] - after[ok].mean())
    turn /= abs(turn)
    expected = after[ok].mean() + turn * (before - before[ok].mean())
    return -np.degrees(np.angle(turn)), expected, turn, abs(after - expected)


def rotation_from_cold(name):
    """The angle found, the part of the points in view that are within 0.1 px, and the worst ok point."""
    folder = DATA / "sample9_rotation"
    (table,) = analyze([folder / "Sample9 Reference.tif", folder / name])
    degrees, expected, turn, miss = rigid_fit(table)
    reach = 15 * (abs(turn.real) + abs(turn.imag)) + 2
    in_view = np.maximum(abs(expected.real - 255.5), abs(expected.imag - 255.5)) <= 255.5 - reach
    return degrees, np.mean(miss[in_view] < 0.1), np.nanmax(miss)


def star(**settings):
    """Along row 250: the period, v, its fitted curve, and the period at which that first reaches 0.45 px."""
    images = reference_first("star2", "*.bmp")
    band = "[0,215,2000,71]"
    (table,) = analyze(images, correlation_subset=17, correlation_step=1, correlation_region=band, **settings)
    row = (table["y_px"] == 250) & np.isfinite(table["v_px"])
    assert row.sum() > 0.95 * (table["y_px"] == 250).sum()
    period, v = 10 + 140 * table["x_px"][row] / 2000, table["v_px"][row]
    curve = np.polynomial.Polynomial.fit(period, v, 12)(period)
    # A gain or a bias would pass for resolution, and so would noise.
    assert abs(curve[period > 120].mean() - 0.5) < 0.03 and (v - curve).std() < 0.05
    return period, v, curve, period[curve >= 0.45].min(initial=np.inf)


def star_trade(**settings):
    """On the whole star, at the usual step: the period where v falls a tenth for good, and u's noise."""
    (table,) = analyze(reference_first("star2", "*.bmp"), **settings)
    row = (table["y_px"] == 250) & np.isfinite(table["v_px"])
    period = 10 + 140 * table["x_px"][row] / 2000
    curve = np.polynomial.Polynomial.fit(period, table["v_px"][row], 12)(period)
    return period[curve < 0.45].max(), np.nanstd(table["u_px"][table["x_px"] > 1000])


def against_dice():
    """For each frame: the part of DICe's points measured, and the deviation of the differences in u and v."""
    images = reference_first("open_hole_sequence", "*.tiff")
    rows = []
    for frame, table in enumerate(analyze(images, correlation_subset=27, correlation_step=5), 1):
        theirs = np.loadtxt(
            DATA / f"open_hole_sequence_dice/DICe_solution_{frame:02}.txt", delimiter=",", skiprows=21
        )
        ours = np.transpose([on_grid(table, name, theirs[:, 0], theirs[:, 1]) for name in ("u_px", "v_px")])
        difference = ours - theirs[:, 2:4]
        rows.append((np.isfinite(difference).mean(), *np.nanstd(difference, axis=0)))
    return np.rec.fromrecords(rows, names="measured,u,v")


def on_grid(table, name, x, y):
    """Bilinear between the grid's points, since DICe's lie at no multiple of a step."""
    axes = np.unique(table["y_px"]), np.unique(table["x_px"])
    return RegularGridInterpolator(axes, table[name].reshape(len(axes[0]), -1))((y, x))


def sine():
    """For each of the three images: x, the column means of u, and the commanded u."""
    images = reference_first("sample14_sine")
    command = np.loadtxt(DATA / "sample14_sine/command.csv", delimiter=",")
    curves = []
    for level, image in enumerate(images[1:]):
        (table,) = analyze([images[0], image])
        x = np.unique(table["x_px"])
        u = table["u_px"].reshape(-1, len(x))
        assert np.isfinite(u).mean() > 0.98
        curves.append((x, np.nanmean(u, axis=0), np.interp(x, command[:, 0], command[:, 1 + 2 * level])))
    return curves
