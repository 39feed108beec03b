"""load.align: the machine's clock set by the start of loading or by the break."""

import re

import numpy as np
import pytest
from harness import analyze, read_table, run_program, set_options
from recordings import GAUGES, save_stack, stretched

LATE, BREAK = 7.3, 15.5


def load_at(seconds):
    """On the frames' clock. The grips' slack gives it a toe, and it yields at 1000 N."""
    return np.interp(seconds, [2.4, 4, 10, BREAK, BREAK + 0.01], [0, 60, 1000, 1200, 0])


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    base = tmp_path_factory.mktemp("results")
    seconds = np.arange(18)
    strains = np.where(seconds <= 10, 6e-6 * load_at(seconds), 0.006 + 0.004 * (seconds - 10))
    images = [stretched(strain, seed=n) for n, strain in enumerate(strains)]
    for broken in images[16:]:
        broken[:, 120:] = 10
    settings = {"pipeline": ["gauges"], "gauges": GAUGES, "source.times": 1, "export.formats": ["hdf5"]}
    assert analyze([save_stack(base / "pull.npy", images)], base, settings).returncode == 0
    return base / "results.h5"


def export(results, folder, how, load=load_at, **more):
    rows = "".join(f"{time:.2f},{load(time - LATE) + 3:.3f}\n" for time in np.arange(0, 30, 0.02))
    (folder / "load.csv").write_text(f"Time (s),Load (N)\n{rows}")
    settings = {"load": {"file": str(folder / "load.csv"), "align": how, **more}}
    options = set_options({f"load.{key}": value for key, value in settings["load"].items()})
    return run_program("gpuvisiond", "export", results, "--out", folder / "out", *options)


@pytest.mark.parametrize(("how", "interval"), [("start", 0.2), ("break", 0.5)])
def test_the_clocks_are_aligned_as_well_as_is_claimed(results, tmp_path, how, interval):
    done = export(results, tmp_path, how)
    assert done.returncode == 0, done.stderr
    offset, within = map(
        float, re.search(r"load.offset=([\d.]+) s, to within about ([\d.]+)", done.stderr).groups()
    )
    assert abs(offset - LATE) <= within <= interval
    series = read_table(tmp_path / "out/series/time_series.csv")
    np.testing.assert_allclose(series["force_N"], load_at(np.arange(18)) + 3, atol=160 * within)


@pytest.mark.parametrize(
    ("how", "load", "more", "cause"),
    [
        ("start", lambda time: 1000.0 * (time > 5), {}, "start of loading is not clear"),
        ("break", lambda time: max(0, 100 - 20 * abs(time - 8)), {}, "never falls suddenly"),
        ("break", load_at, {"offset": 1}, "cannot go with load.offset"),
    ],
)
def test_an_event_that_is_not_clear_is_refused(results, tmp_path, how, load, more, cause):
    done = export(results, tmp_path, how, load, **more)
    assert done.returncode == 2 and cause in done.stderr


def test_analyze_aligns_as_export_does(results, tmp_path):
    assert export(results, tmp_path, "start").returncode == 0
    settings = {"load.file": str(tmp_path / "load.csv"), "load.align": "start", "source.times": 1}
    done = analyze([results.with_name("pull.npy")], tmp_path / "run", {**settings, "gauges": GAUGES})
    assert done.returncode == 0, done.stderr
    ran, exported = (read_table(tmp_path / name / "series/time_series.csv") for name in ("run", "out"))
    np.testing.assert_allclose(ran["force_N"], exported["force_N"])
    bare = analyze([results.with_name("pull.npy")], tmp_path / "no", settings)
    assert bare.returncode == 2 and "needs a gauge" in bare.stderr
